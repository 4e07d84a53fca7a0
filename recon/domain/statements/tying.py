"""Groups the fills and lines of one scope, the finest first."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from operator import attrgetter, itemgetter
from typing import Generic, TypeVar

from recon.domain.fills import Fill, notional, total_qty, widest_window
from recon.domain.groups import AVERAGE_DECIMALS, Group, averages_agree, group_of, one_currency, pair_holds, run_holds
from recon.domain.matching import match
from recon.domain.numbers import same, unit
from recon.domain.statements.scope import Rules, Tied, gathered, without

# A statement by order and price has a line of its own for up to two fills in three.
BY_FILL_SHARE = 0.8

_NEAREST = 8
_TIME = attrgetter("valid_us")

Step = Callable[[list[Fill], list[Fill], Rules], Iterable[Group]]
Item = TypeVar("Item")


class Lookup(Generic[Item]):
    """Finds, among things of about one quantity, the few that are nearest to a price."""

    def __init__(self, items: Iterable[tuple[int, int, Item]], rules: Rules) -> None:
        self._exact_qty = not rules.tolerance.qty
        self._by_qty: dict[Hashable, list[tuple[int, Item]]] = defaultdict(list)
        for qty, price, item in sorted(items, key=itemgetter(1)):
            self._by_qty[self._digits(qty)].append((price, item))

    def take(self, qty: int, price: int, fits: Callable[[Item], bool]) -> Item | None:
        if not (alike := self._by_qty.get(self._digits(qty))):
            return None
        middle = bisect_left(alike, price, key=itemgetter(0))
        around = range(max(0, middle - _NEAREST), min(len(alike), middle + _NEAREST))
        for index in sorted(around, key=lambda index: abs(alike[index][0] - price)):
            if fits(alike[index][1]):
                return alike.pop(index)[1]
        return None

    def _digits(self, qty: int) -> Hashable:
        """Its leading digits, so that float noise does not hide a quantity."""
        return f"{qty:.9e}" if self._exact_qty else None


def tie_scope(firm: list[Fill], lines: list[Fill], rules: Rules) -> tuple[list[Group], Tied]:
    """The pairs that are beyond doubt, which no later step looks at again, and the rest as it ties out."""
    certain: list[Group] = []
    while pairs := _by_fill(firm, lines, rules):
        certain += pairs
        paired = [fill for pair in pairs for fill in pair.fills]
        firm, lines = without(firm, paired), without(lines, paired)
    return certain, tie(firm, lines, rules)


def tie(firm: list[Fill], lines: list[Fill], rules: Rules) -> Tied:
    if not firm or not lines:
        return Tied([], firm, lines)
    if len(lines) == 1 < len(firm) and run_holds(lines[0], firm, rules.tolerance):
        return Tied([Group(firm, lines)], [], [])
    summaries = [_summaries_by(key) for key in (rules.order, rules.order_and_price, rules.price)]
    steps = [_shared_exec_ids, *([_by_time] if rules.timed else [_twins, _near_twins]), *summaries]
    best = _in_steps(Tied([], firm, lines), steps, rules)
    # A line may equal some fill by chance, and strand the fills that it really covers. So try each style first.
    for style in summaries if min(len(firm), len(lines)) > 1 else ():
        if best.left and (begun := _in_steps(Tied([], firm, lines), [style], rules)).groups:
            best = min(best, _in_steps(begun, steps, rules), key=lambda tied: len(tied.left))
    if _is_pool(best.firm, best.lines, rules):
        return Tied([*best.groups, Group(best.firm, best.lines)], [], [])
    return best


def tied_again(tied: Tied, rules: Rules, *, less: Iterable[Fill] = (), more: Sequence[Fill] = ()) -> Tied:
    """Ties what is left once more, without some fills and with some more of the firm's."""
    gone = set(less)
    firm = without(tied.firm, gone)
    again = tie(sorted([*firm, *more], key=_TIME) if more else firm, without(tied.lines, gone), rules)
    return Tied(tied.groups + again.groups, again.firm, again.lines)


class Totals:
    """The sums of some fills and lines, to tell at once whether a change to them could make them agree."""

    def __init__(self, firm: list[Fill], lines: list[Fill], rules: Rules) -> None:
        self.surplus = total_qty(firm) - total_qty(lines)
        self.surplus_notional = notional(firm) - notional(lines)
        self._qty, self._notional, self._tolerance = total_qty(lines), notional(lines), rules.tolerance
        summaries, legs = (max((fill.decimals for fill in side), default=0) for side in sorted((lines, firm), key=len))
        self._rounding = unit(max(summaries, min(legs + 2, AVERAGE_DECIMALS)))

    def agree(self, less: Sequence[Fill] = (), more: Sequence[Fill] = ()) -> bool:
        """Whether they do once the firm has these fewer and these more."""
        qty = self._qty + self.surplus - total_qty(less) + total_qty(more)
        value = self._notional + self.surplus_notional - notional(less) + notional(more)
        if not qty or not self._qty:
            return qty == self._qty
        return same(qty, self._qty, self._tolerance.qty) and averages_agree(
            value // qty, self._notional, self._qty, self._rounding, self._tolerance
        )


def _in_steps(tied: Tied, steps: Sequence[Step], rules: Rules) -> Tied:
    groups, firm, lines = list(tied.groups), tied.firm, tied.lines
    for step in steps:
        if firm and lines and (found := list(step(firm, lines, rules))):
            groups += found
            firm = without(firm, (fill for group in found for fill in group.firm))
            lines = without(lines, (line for group in found for line in group.exchange))
    return Tied(groups, firm, lines)


def _by_fill(firm: list[Fill], lines: list[Fill], rules: Rules) -> list[Group]:
    """The pairs of each quantity and price that both sides have equally often, if nearly all rows are in one.

    That shows the statement to be by fill, so no pair is there by chance.
    """
    enough = BY_FILL_SHARE * max(len(firm), len(lines))
    if min(len(firm), len(lines)) <= enough:
        return []
    tied = _in_steps(Tied([], firm, lines), [_shared_exec_ids, _twins], rules)
    uneven = {(fill.qty, fill.price) for fill in tied.left}
    pairs = [pair for pair in tied.groups if (pair.firm[0].qty, pair.firm[0].price) not in uneven]
    return pairs if len(pairs) > enough else []


def _pairs_by(key: Callable[[Fill], Hashable], firm: list[Fill], lines: list[Fill], rules: Rules) -> Iterator[Group]:
    alike: dict[Hashable, deque[Fill]] = defaultdict(deque)
    for line in lines:
        alike[key(line)].append(line)
    for fill in firm:
        if (twins := alike.get(key(fill))) and pair_holds(fill, twins[0], rules.tolerance):
            yield Group([fill], [twins.popleft()])


def _shared_exec_ids(firm: list[Fill], lines: list[Fill], rules: Rules) -> Iterator[Group]:
    # Both sides may number their rows from 1, so an id alone proves nothing: it only says which twin is meant.
    return _pairs_by(attrgetter("exec_id", "qty", "price"), firm, [line for line in lines if line.exec_id], rules)


def _twins(firm: list[Fill], lines: list[Fill], rules: Rules) -> Iterator[Group]:
    return _pairs_by(attrgetter("qty", "price"), firm, lines, rules)


def _near_twins(firm: list[Fill], lines: list[Fill], rules: Rules) -> Iterator[Group]:
    """Pairs that need float noise or a source's rounding to agree."""
    (fewer, more), tolerance = sorted((firm, lines), key=len), rules.tolerance
    lookup = Lookup(((fill.qty, fill.price, fill) for fill in more), rules)
    for one in fewer:
        if twin := lookup.take(one.qty, one.price, partial(pair_holds, one, tolerance=tolerance)):
            yield group_of([one], [twin])


def _by_time(firm: list[Fill], lines: list[Fill], rules: Rules) -> list[Group]:
    return match(sorted(firm + lines, key=_TIME), rules.tolerance)


def _summaries_by(key: Callable[[Fill], Hashable]) -> Step:
    """One row of either side for all of the other's that share a key."""

    def step(firm: list[Fill], lines: list[Fill], rules: Rules) -> Iterator[Group]:
        taken: set[Fill] = set()
        for legs, summaries in ((firm, lines), (lines, firm)):
            if runs := gathered(without(legs, taken), key):
                lookup = Lookup(((one.qty, one.price, one) for one in without(summaries, taken)), rules)
                for run in runs:
                    qty, fits = total_qty(run), partial(run_holds, legs=run, tolerance=rules.tolerance)
                    if summary := lookup.take(qty, notional(run) // qty, fits):
                        taken.update(run, [summary])
                        yield group_of([summary], run)

    return step


def _is_pool(firm: list[Fill], lines: list[Fill], rules: Rules) -> bool:
    """Whether all that remains is the same trading, cut differently."""
    if not firm or not lines or _correspond(firm, lines, rules):
        return False
    summaries, legs = sorted((lines, firm), key=len)
    if len(summaries) == 1:
        return run_holds(summaries[0], legs, rules.tolerance)
    reach_us, times = widest_window(firm + lines), [leg.valid_us for leg in legs]
    first_us, last_us = min(times) - reach_us, max(times) + reach_us
    return (
        one_currency(firm + lines)
        and all(first_us <= summary.valid_us <= last_us for summary in summaries)
        and Totals(firm, lines, rules).agree()
    )


def _correspond(firm: list[Fill], lines: list[Fill], rules: Rules) -> bool:
    """Whether the lines are one for each fill, or for each order. Pooling those would let two errors cancel out."""
    quantities = sorted(line.qty for line in lines)

    def are(others: Iterable[int]) -> bool:
        ours = sorted(others)
        return len(ours) == len(quantities) and all(map(same, ours, quantities))

    if are(fill.qty for fill in firm):
        return True
    if len({line.price for line in lines}) == 1:
        return False  # A clearer may give each order the day's average price.
    by_order: dict[Hashable, int] = defaultdict(int)
    for fill in firm:
        by_order[rules.order(fill) or fill] += fill.qty
    return are(by_order.values())
