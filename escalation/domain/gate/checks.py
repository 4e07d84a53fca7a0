"""Checks an answer against the case file alone. Nothing that the agent says is taken on trust."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

import msgspec

from escalation.domain.gate import aliases, corporate_actions, encodings
from escalation.domain.gate.case_file import CaseFile
from escalation.domain.gate.position_file import PositionFile
from escalation.domain.gate.proposals import Proposal, Reading
from journal.errors import Refused
from recon.domain import terms
from recon.domain.fills import Fill, gross, notional, total_qty
from recon.domain.findings import Cause, in_order, worth_of
from recon.domain.groups import Group, one_currency
from recon.domain.numbers import plain, same

_WIDEST_ROUNDING = 200  # Half a cent in a dollar.


@dataclass(frozen=True)
class Verdict:
    """A proposal that may be shown to a person."""

    proposal: Proposal
    files: Sequence[CaseFile]  # The exceptions that one decision would settle.
    order: CaseFile | None = None  # For a match.
    readings: Sequence[Reading] = ()
    doubt: str | None = None  # Why the readings fall short of proof.

    @property
    def verified(self) -> bool:
        return bool(self.readings) and self.doubt is None


def check(file: CaseFile, answer: object) -> Verdict:
    """Raises Refused, with the reason, for an answer that is not fit to be shown."""
    proposal = _parsed(answer)
    if proposal.action not in file.actions:
        raise Refused(f"{proposal.action} is not open to this exception: only {' or '.join(file.actions)}.")
    if not set(proposal.alternatives) <= {other.id for other in file.related}:
        raise Refused("It names an alternative that is not in the case file.")
    cited = set(proposal.fill_ids)
    within = [other for other in _within_reach(file, proposal) if not cited.isdisjoint(other.fill_ids)]
    if strangers := cited.difference(*(other.fill_ids for other in within)):
        raise Refused(f"It cites fill {min(strangers)}, which is not in question here.")
    if proposal.action == "escalate":
        return Verdict(proposal, [file])
    if file.position and proposal.action == "suggest-match":
        return _adjustment(file, file.position, proposal)
    if file not in within and not file.position:
        raise Refused("It cites none of this exception's fills.")
    if proposal.action == "suggest-break":
        if proposal.position is None or proposal.cash is None:
            raise Refused("A break must state the position and cash at stake.")
        _check_figures(proposal, file.worth.position, file.worth.cash)
        return Verdict(proposal, [file])
    return _match(proposal, within, [fill for other in within for fill in other.fills if fill.id in cited])


def _adjustment(file: CaseFile, position: PositionFile, proposal: Proposal) -> Verdict:
    if (fit := corporate_actions.fit(position)) is None:
        raise Refused("The figures fit no split, change of symbol or expiry.")
    files = sorted([file, *(other for other in file.related if other.id == fit.partner_id)], key=lambda each: each.id)
    return Verdict(proposal, files, file, [fit.reading], "the figures fit, but only its announcement can prove it")


def _parsed(answer: object) -> Proposal:
    # A Proposal is checked like anything else, since making one checks nothing.
    try:
        data = msgspec.to_builtins(answer) if isinstance(answer, Proposal) else answer
        proposal = msgspec.convert(data, Proposal)
    except (msgspec.ValidationError, TypeError, UnicodeError) as error:
        raise Refused(f"It is not a proposal: {printable(str(error))[:200]}") from None
    if not all(figure is None or figure.is_finite() for figure in (proposal.position, proposal.cash)):
        raise Refused("It is not a proposal: position and cash must be numbers.")
    return msgspec.structs.replace(proposal, reason=printable(proposal.reason))


def printable(text: str) -> str:
    return text if text.isprintable() else "".join(each if each.isprintable() else " " for each in text)


def _within_reach(file: CaseFile, proposal: Proposal) -> list[CaseFile]:
    if proposal.action == "suggest-break":
        return [file]
    cited_orders = [order for order in file.candidates if not order.fill_ids.isdisjoint(proposal.fill_ids)]
    siblings = [stray for order in cited_orders for stray in order.candidates] if file.is_stray else []
    return list(dict.fromkeys([file, *file.related, *siblings]))


def _match(proposal: Proposal, files: list[CaseFile], cited: list[Fill]) -> Verdict:
    strays = [file for file in files if file.is_stray]
    orders = [file for file in files if not file.is_stray]
    if not strays and (len(orders) > 1 or orders[0].on_statement):
        return _match_across(proposal, orders, cited)
    if len(orders) != 1:
        raise Refused("A match of an unknown key must cite the unpaired fills of exactly one order.")
    (order,) = orders
    if not all(stray.fill_ids <= set(proposal.fill_ids) for stray in strays):
        raise Refused("A match must cite every fill of an unknown key.")
    whole_case = order.fill_ids <= set(proposal.fill_ids)
    worth = worth_of(cited, order.book.symbol, order.book.currency)
    if strays:
        if any(stray.worth.symbol != order.worth.symbol for stray in strays):
            return _match_under_another_name(proposal, order, strays, cited)
        fit = aliases.fit(order, strays)
        if fit is None or fit.partners != order.fill_ids.intersection(proposal.fill_ids):
            raise Refused("The cited fills do not tie out when their order is folded again with them.")
        _check_figures(proposal, worth.position, worth.cash)
        doubt = aliases.doubt(order, strays) or (None if fit.whole else "something else is wrong with the order")
        reading = Reading("alias", f"with these fills added, the matcher ties out {order.book.client_order_id}")
        return Verdict(proposal, [*strays, order], order, [reading], doubt)
    _check_figures(proposal, worth.position, worth.cash)
    if whole_case and (readings := encodings.explain(order)):
        return Verdict(proposal, [order], order, readings, encodings.doubt(order, readings))
    if not _add_up(cited):
        raise Refused("The cited fills do not add up: the two sides differ in quantity, price, side or currency.")
    if differing := _terms_that_differ(order, cited):
        raise Refused(f"The cited fills differ in {' and '.join(differing)}, which no reading of them explains.")
    return Verdict(proposal, [order], order, doubt="no named rule explains the difference")


def _match_under_another_name(
    proposal: Proposal, order: CaseFile, strays: list[CaseFile], cited: list[Fill]
) -> Verdict:
    """Only a person can say that two symbols are one instrument. All else must tie out."""
    renamed = [
        replace(stray, fills=[msgspec.structs.replace(fill, symbol=order.worth.symbol) for fill in stray.fills])
        for stray in strays
    ]
    fit = aliases.fit(order, renamed)
    if fit is None or fit.partners != order.fill_ids.intersection(proposal.fill_ids):
        raise Refused("The cited fills do not tie out, even if their symbols are one instrument.")
    worth = worth_of(cited, order.book.symbol, order.book.currency)
    _check_figures(proposal, worth.position, worth.cash)
    return Verdict(proposal, [*strays, order], order, doubt="no named rule says that the symbols are one instrument")


def _check_figures(proposal: Proposal, position: Decimal, cash: Decimal) -> None:
    if proposal.position not in (None, position) or proposal.cash not in (None, cash):
        raise Refused(f"Its arithmetic is wrong: the position is {plain(position)} and the cash {plain(cash)}.")


def _match_across(proposal: Proposal, files: list[CaseFile], cited: list[Fill]) -> Verdict:
    """Fills of several orders, accounts or days. No rule can prove it, so it always goes to a person."""
    ours, theirs = [fill for fill in cited if fill.firm], [fill for fill in cited if not fill.firm]
    worth = worth_of(cited, files[0].book.symbol, files[0].book.currency)
    _check_figures(proposal, worth.position, worth.cash)
    if not (ours and theirs and len({fill.side for fill in cited}) == 1 and one_currency(cited)) or not (
        same(total_qty(ours), total_qty(theirs))
        and same(notional(ours), notional(theirs), gross(ours) // _WIDEST_ROUNDING)
    ):
        raise Refused("The cited fills do not add up: the two sides differ in quantity, price, side or currency.")
    if differing := [cause for file in files for cause in _terms_that_differ(file, cited)]:
        raise Refused(f"The cited fills differ in {differing[0]}, which no reading of them explains.")
    return Verdict(proposal, files, files[0], doubt="no named rule joins these fills")


def _terms_that_differ(order: CaseFile, fills: list[Fill]) -> list[Cause]:
    group = Group([fill for fill in fills if fill.firm], [fill for fill in fills if not fill.firm])
    found = {cause for each in terms.at_venue([group], order.book.venue) for cause in each.causes}
    return in_order(found.union(terms.CAUSES.intersection(order.causes)))


def _add_up(fills: list[Fill]) -> bool:
    signed = [(fill.qty if fill.firm else -fill.qty, fill.price) for fill in fills]
    return (
        len({fill.side for fill in fills}) == 1
        and one_currency(fills)
        and not any(fill.orphan for fill in fills)
        and sum(qty for qty, _ in signed) == 0 == sum(qty * price for qty, price in signed)
    )
