"""The bounded search for groups in a stretch that pairs alone do not settle."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from operator import attrgetter

from recon.domain.fills import Fill, coincide, gross, notional, total_qty
from recon.domain.groups import BASIS_POINTS, Group, Tolerance, block_holds, group_of, pair_holds
from recon.domain.numbers import same
from recon.domain.runs import Budget, Legs

_BASE_STEPS = 20_000
_STEPS_PER_FILL = 40
_LONGEST_BLOCK = 200
_LONGEST_BACKTRACK = 400
_LONGEST_EXHAUSTIVE = 12
_MOST_SWAPPED = 3


class Search:
    def __init__(self, firm: list[Fill], exchange: list[Fill], tolerance: Tolerance, found: list[Group]) -> None:
        self._tolerance = tolerance
        self._taken = {fill for group in found for fill in group.fills}
        self._firm, self._exchange = self._free(firm), self._free(exchange)
        self._legs = {True: Legs(firm, self._firm, tolerance), False: Legs(exchange, self._exchange, tolerance)}
        self._merged = sorted(self._firm + self._exchange, key=attrgetter("valid_us"))

    def greedy(self) -> list[Group]:
        """Takes each run, and then each many-to-many block, as it is found."""
        groups: list[Group] = []
        for reorder in (False, True):
            if self._taken.issuperset(self._merged):
                return groups
            budget = self._budget()
            for summary in self._merged:
                if summary not in self._taken:
                    run = next(self._legs[not summary.firm].runs(summary, self._taken, budget, reorder), None)
                    if run:
                        groups.append(group_of([summary], run))
                        self._taken.update(run, [summary])
        return groups + list(self._scan_blocks(self._free(self._firm), self._free(self._exchange)))

    def complete(self, with_blocks: bool) -> list[Group] | None:
        """The finest grouping found that leaves nothing over."""
        firm, exchange = self._firm, self._exchange
        slack = gross(firm) // BASIS_POINTS + self._tolerance.average * total_qty(firm)
        if not self._tolerance.qty and not same(notional(firm), notional(exchange), slack):
            return None
        if len(self._merged) <= _LONGEST_BACKTRACK and (groups := self._finest(with_blocks, self._budget(), {})):
            return groups
        if with_blocks and self._is_block(firm, exchange):
            return [Group(firm, exchange)]
        return None

    def _finest(
        self, with_blocks: bool, budget: Budget, known: dict[frozenset[Fill], list[Group] | None]
    ) -> list[Group] | None:
        free = self._free(self._merged)
        if not free:
            return []
        state = frozenset(free)
        if state in known or not budget.spend(1 + len(free) // 8):
            return known.get(state)
        best = None
        for group in self._groups_with(free, with_blocks, budget):
            self._taken.update(group.fills)
            rest = self._finest(with_blocks, budget, known)
            self._taken.difference_update(group.fills)
            if rest is not None and (best is None or len(rest) >= len(best)):
                best = [group, *rest]
                if len(free) > _LONGEST_EXHAUSTIVE:
                    break
        known[state] = best
        return best

    def _groups_with(self, free: list[Fill], with_blocks: bool, budget: Budget) -> Iterator[Group]:
        """Every way found to place the earliest free fill, the smallest groups first."""
        first = free[0]
        own = [fill for fill in free if fill.firm == first.firm]
        others = [fill for fill in free if fill.firm != first.firm]
        tried = set()
        for other in others:
            if (other.qty, other.price) not in tried and pair_holds(first, other, self._tolerance):
                tried.add((other.qty, other.price))
                yield group_of([first], [other])
        for reorder in (False, True):
            for run in self._legs[not first.firm].runs(first, self._taken, budget, reorder):
                yield group_of([first], run)
            for summary in others:
                if summary.qty > first.qty and budget.spend():
                    for run in self._legs[first.firm].runs(summary, self._taken, budget, reorder):
                        if run[0] is first:
                            yield group_of([summary], run)
        if with_blocks and others:
            whole = group_of(own, others)
            yield from self._blocks_from(whole.firm, whole.exchange, budget)
            yield from self._blocks_with_swapped_ends(whole.firm, whole.exchange, budget)

    def _scan_blocks(self, firm: list[Fill], exchange: list[Fill]) -> Iterator[Group]:
        budget, i, j = self._budget(), 0, 0
        while i + 1 < len(firm) and j + 1 < len(exchange) and budget.spend():
            # The first fill of either side may be a real break that belongs to no block.
            for a, b in ((i, j), (i + 1, j), (i, j + 1)):
                ahead = firm[a : a + _LONGEST_BLOCK], exchange[b : b + _LONGEST_BLOCK]
                if block := next(self._blocks_from(*ahead, budget), None):
                    yield block
                    i, j = a + len(block.firm), b + len(block.exchange)
                    break
            else:
                i, j = (i + 1, j) if firm[i].valid_us <= exchange[j].valid_us else (i, j + 1)

    def _blocks_from(self, firm: list[Fill], exchange: list[Fill], budget: Budget) -> Iterator[Group]:
        for i, j in islice(self._agreements(firm, exchange, budget), _LONGEST_EXHAUSTIVE):
            if budget.spend(i + j) and self._is_block(firm[:i], exchange[:j]):
                yield Group(firm[:i], exchange[:j])
            # Past a point of agreement that no reordering can remove, every longer block has an earlier cut.
            if not any(n < len(side) and coincide(side[n - 1], side[n]) for side, n in ((firm, i), (exchange, j))):
                return

    def _blocks_with_swapped_ends(self, firm: list[Fill], exchange: list[Fill], budget: Budget) -> Iterator[Group]:
        """Blocks whose last fill on a side has traded places, within the window, with the first of the next group."""
        if not budget.spend(1 + (len(firm) + len(exchange)) // 8):
            return
        theirs = defaultdict(list)
        for total, length, last in _starts_of(exchange):
            theirs[total].append((length, last))
        for total, i, our_last in _starts_of(firm):
            for j, their_last in theirs.get(total, ()):
                block = Group([*firm[:i], firm[our_last]], [*exchange[:j], exchange[their_last]])
                is_swapped = (our_last, their_last) != (i, j)
                if is_swapped and budget.spend(i + j) and self._is_block(block.firm, block.exchange):
                    yield block

    def _agreements(self, firm: list[Fill], exchange: list[Fill], budget: Budget) -> Iterator[tuple[int, int]]:
        """The lengths at which the two running quantities agree."""
        i = j = firm_qty = exchange_qty = 0
        while budget.spend():
            if firm_qty <= exchange_qty and i < len(firm):
                i, firm_qty = i + 1, firm_qty + firm[i].qty
            elif exchange_qty < firm_qty and j < len(exchange):
                j, exchange_qty = j + 1, exchange_qty + exchange[j].qty
            else:
                return
            if j and same(firm_qty, exchange_qty, self._tolerance.qty):
                yield i, j

    def _is_block(self, firm: list[Fill], exchange: list[Fill]) -> bool:
        return (
            min(len(firm), len(exchange)) > 1
            and block_holds(firm, exchange, self._tolerance)
            and self._legs[True].line.is_consecutive(firm)
            and self._legs[False].line.is_consecutive(exchange)
        )

    def _free(self, fills: list[Fill]) -> list[Fill]:
        return [fill for fill in fills if fill not in self._taken]

    def _budget(self) -> Budget:
        return Budget(_BASE_STEPS + _STEPS_PER_FILL * len(self._merged))


def _starts_of(side: list[Fill]) -> Iterator[tuple[int, int, int]]:
    """Each way to take a side's first fills and then one more: their total, how many first, and which one more."""
    total = 0
    for index, fill in enumerate(side[:_LONGEST_BLOCK]):
        for last in range(index, min(len(side), index + _MOST_SWAPPED + 1)):
            if last == index or coincide(fill, side[last]):
                yield total + side[last].qty, index, last
        total += fill.qty
