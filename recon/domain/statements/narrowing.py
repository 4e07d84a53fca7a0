"""What remains of a scope is one break. This names as few fills for it as the figures allow, and never guesses."""

from collections import defaultdict
from collections.abc import Hashable
from operator import attrgetter

from recon.domain import causes
from recon.domain.fills import Fill, coincide, notional, total_qty
from recon.domain.findings import Cause
from recon.domain.groups import Group
from recon.domain.numbers import same
from recon.domain.statements.scope import Break, Rules, Tied, gathered, mirrored
from recon.domain.statements.tying import Totals, tied_again

_TIME = attrgetter("valid_us")


def explain(tied: Tied, rules: Rules) -> tuple[Break, list[Group]]:
    """The break, and the groups that hold beside it."""
    if narrowed := narrow(tied, rules):
        return narrowed
    left = sorted(tied.left, key=_TIME)
    why = causes.explain(left, [], rules.tolerance, rules.timed)
    rivals = [rival for side in (tied.firm, tied.lines) for rival in interchangeable(side, tied.groups, rules)]
    return Break(causes=why, named=left + rivals, valued=left, closes=left), tied.groups


def narrow(tied: Tied, rules: Rules) -> tuple[Break, list[Group]] | None:
    """The same, if one side alone has anything left, or if one fill, order or line is the whole difference."""
    if not tied.firm or not tied.lines:
        return _unshown(tied.left, [tied.left], tied.groups, rules), tied.groups
    totals = Totals(tied.firm, tied.lines, rules)
    if not totals.surplus:
        return None
    side = tied.firm if totals.surplus > 0 else tied.lines
    suspects = _suspects(side, totals, rules)
    if suspects and not (rest := tied_again(tied, rules, less=suspects[0])).left:
        return _unshown(suspects[0], suspects, tied.groups, rules), rest.groups
    return _counted_twice(tied, totals, rules) if totals.surplus < 0 else None


def interchangeable(fills: list[Fill], groups: list[Group], rules: Rules) -> list[Fill]:
    """The grouped fills that could as well have been left over in place of these, or of some that one line covers."""
    is_firm, wanted = fills[0].firm, defaultdict(list)
    for parcel in [[fill] for fill in fills] + gathered(fills, rules.order) + gathered(fills, rules.price):
        wanted[_figures(parcel)].append(parcel[0])
    found = []
    for group in groups:
        own, other = (group.firm, group.exchange) if is_firm else (group.exchange, group.firm)
        is_named_by_id = own[0].exec_id is not None and own[0].exec_id == other[0].exec_id
        rivals = wanted.get(_figures(own), ())
        if not is_named_by_id and any(not rules.timed or coincide(rival, other[0]) for rival in rivals):
            found += own
    return found


def _figures(fills: list[Fill]) -> Hashable:
    return total_qty(fills), notional(fills)


def _suspects(side: list[Fill], totals: Totals, rules: Rules) -> list[list[Fill]]:
    """Each fill or order of this side that is as large as the difference and at its price, the nearest first."""
    qty = abs(totals.surplus)
    parcels = [[fill] for fill in side if same(fill.qty, qty)]
    parcels += [order for order in gathered(side, rules.order) if same(total_qty(order), qty)]
    adds = totals.surplus < 0
    fitting = [parcel for parcel in parcels if (totals.agree(more=parcel) if adds else totals.agree(less=parcel))]
    return sorted(fitting, key=lambda parcel: abs(abs(notional(parcel)) - abs(totals.surplus_notional)))


def _unshown(at_fault: list[Fill], suspects: list[list[Fill]], groups: list[Group], rules: Rules) -> Break:
    named = {fill for parcel in suspects for fill in parcel}.union(interchangeable(at_fault, groups, rules))
    cause = Cause.NO_EXCHANGE_FILL if at_fault[0].firm else Cause.NO_FIRM_FILL
    return Break(causes={cause}, named=list(named), valued=at_fault, closes=at_fault)


def _counted_twice(tied: Tied, totals: Totals, rules: Rules) -> tuple[Break, list[Group]] | None:
    """A summary that is too large by exactly one of the firm's fills or orders."""
    if not (suspects := _suspects(tied.firm, totals, rules)):
        return None
    again = [mirrored(fill) for fill in suspects[0]]
    if tied_again(tied, rules, more=[mirrored(line) for line in again]).left:
        return None
    named = list({fill for parcel in suspects for fill in parcel}.union(tied.lines))
    found = Break(causes={Cause.QUANTITY}, named=named, valued=again, closes=tied.left)
    return found, [*tied.groups, Group(tied.firm, tied.lines)]
