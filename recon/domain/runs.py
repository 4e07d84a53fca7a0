"""The bounded search for the legs that one fill summarises."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Set
from itertools import accumulate
from typing import Any

from recon.domain.fills import Fill, coincide, widest_window, window
from recon.domain.groups import Tolerance, run_holds
from recon.domain.numbers import NOISE

_STEPS_PER_SUMMARY = 3_000


class Budget:
    """Counts steps, not seconds, so that a search stops at the same point on every machine."""

    def __init__(self, steps: int) -> None:
        self.steps = steps

    def spend(self, steps: int = 1) -> bool:
        self.steps -= steps
        return self.steps > 0


class Line:
    """The fills among which a run must be consecutive, and those of them that it may use."""

    def __init__(self, everyone: list[Fill], free: list[Fill]) -> None:
        self.free = free
        self._times = [fill.valid_us for fill in free]
        self._all_times = self._times if len(free) == len(everyone) else [fill.valid_us for fill in everyone]
        sizes = [fill.qty for fill in free]
        self._sums = list(accumulate(sizes, initial=0))
        self._smallest = min(sizes)
        self._slack_us = max([fill.slack_us for fill in free])
        self._resolution_us = max([fill.resolution_us for fill in free])
        self._has_ties: bool | None = None

    def could_make(self, qty: int, slack: int) -> bool:
        return len(self.free) > 1 and 2 * self._smallest - slack <= qty <= self._sums[-1] + slack

    def is_consecutive(self, run: list[Fill]) -> bool:
        """No other fill is known to lie inside it. Those within the window of either end might lie outside."""
        reach_us = widest_window(run)
        after_us, before_us = run[0].valid_us + reach_us, run[-1].valid_us - reach_us
        inside = bisect_left(self._all_times, before_us) - bisect_right(self._all_times, after_us)
        return inside <= sum(after_us < fill.valid_us < before_us for fill in run)

    def in_order(self, summary: Fill, slack: int, taken: Set[Fill], budget: Budget) -> Iterator[list[Fill]]:
        """Runs of the right quantity as the timestamps have them, first those that start or end with the summary."""
        stamped_inside = []
        for start in self._starts(summary, slack, fringes=0):
            if not budget.spend():
                return
            end = bisect_left(self._sums, self._sums[start] + summary.qty - slack, start)
            if end - start < 2 or end > len(self.free) or self._sums[end] - self._sums[start] > summary.qty + slack:
                continue
            first, last = self.free[start], self.free[end - 1]
            if first in taken or last in taken:
                continue
            if coincide(summary, first) or coincide(summary, last):
                yield self.free[start:end]
            else:
                stamped_inside.append((start, end))
        for start, end in stamped_inside:
            yield self.free[start:end]

    def reordered(self, summary: Fill, slack: int, taken: Set[Fill], budget: Budget) -> Iterator[list[Fill]]:
        """Runs that leave out fills near either end, whose true order the window does not settle."""
        free, sums, steps = self.free, self._sums, Budget(_STEPS_PER_SUMMARY)
        if self._has_ties is None:
            self._has_ties = any(map(coincide, free, free[1:]))
        if not self._has_ties:
            return
        for start in self._starts(summary, slack, fringes=1):
            if not budget.spend():
                return
            first = free[start]
            if first in taken:
                continue
            # The next index, the quantity still wanted, the index at which the run must stop, and the run, linked.
            stack: list[tuple[int, int, int, Any]] = [(start + 1, summary.qty - first.qty, len(free), (first, None))]
            while stack:
                if not (steps.spend() and budget.spend()):
                    return
                index, wanted, stop, linked = stack.pop()
                if abs(wanted) <= slack and linked[1]:
                    yield _unlinked(linked)
                elif index < stop and slack < wanted <= sums[stop] - sums[index] + slack:
                    fill, stop_without = free[index], stop
                    if not coincide(first, fill):
                        stop_without = min(stop, bisect_right(self._times, fill.valid_us + window(fill, fill)))
                    if fill in taken:
                        stack.append((index + 1, wanted, stop, linked))
                    else:
                        stack.append((index + 1, wanted, stop_without, linked))
                        stack.append((index + 1, wanted - fill.qty, stop, (fill, linked)))

    def _starts(self, summary: Fill, slack: int, fringes: int) -> range:
        """Where a run could start whose span, widened by the window, holds the summary's time."""
        reach_us = max(self._slack_us, summary.slack_us) + max(self._resolution_us, summary.resolution_us)
        times = self._times
        if times[-1] < summary.valid_us - reach_us:
            return range(0)
        earliest_end = bisect_left(times, summary.valid_us - reach_us * (1 + fringes))
        # A run ends with that fill or a later one, or else, when fringes may be left out, with any in their place.
        reached = self._sums[earliest_end + 1 - fringes]
        earliest = min(earliest_end, bisect_left(self._sums, reached - summary.qty - slack))
        if fringes:
            # The fill before may be one that is left out, with the run's first leg just before that.
            earliest = bisect_left(times, times[max(earliest - 1, 0)] - reach_us)
        return range(earliest, bisect_right(times, summary.valid_us + reach_us))


def _unlinked(linked: Any) -> list[Fill]:
    run = []
    while linked:
        fill, linked = linked
        run.append(fill)
    return run[::-1]


class Legs:
    """One side of a stretch, searched for runs."""

    def __init__(self, everyone: list[Fill], free: list[Fill], tolerance: Tolerance) -> None:
        self._everyone = everyone
        self._tolerance = tolerance
        self.line = Line(everyone, free)
        self._by_price: tuple[list[int], list[Line]] | None = None

    def runs(self, summary: Fill, taken: Set[Fill], budget: Budget, reorder: bool) -> Iterator[list[Fill]]:
        slack = max(self._tolerance.qty, summary.qty // NOISE)
        for line in self._lines_for(summary, slack):
            for run in (line.reordered if reorder else line.in_order)(summary, slack, taken, budget):
                if not budget.spend(len(run)):
                    return
                if taken.isdisjoint(run) and run_holds(summary, run, self._tolerance) and line.is_consecutive(run):
                    yield run

    def _lines_for(self, summary: Fill, slack: int) -> Iterator[Line]:
        """All of the side's fills, and then those at the summary's own price."""
        if not self.line.could_make(summary.qty, slack):
            return
        yield self.line
        prices, lines = self._by_price = self._by_price or self._lines_by_price()
        price, leeway = summary.price, max(self._tolerance.average, abs(summary.price) // NOISE)
        for line in lines[bisect_left(prices, price - leeway) : bisect_right(prices, price + leeway)]:
            if line.could_make(summary.qty, slack):
                yield line

    def _lines_by_price(self) -> tuple[list[int], list[Line]]:
        if len({fill.price for fill in self.line.free}) == len(self.line.free):
            return [], []
        everyone: dict[int, list[Fill]] = defaultdict(list)
        free: dict[int, list[Fill]] = defaultdict(list)
        for fills, by_price in ((self._everyone, everyone), (self.line.free, free)):
            for fill in fills:
                by_price[fill.price].append(fill)
        prices = sorted(price for price, fills in free.items() if len(fills) > 1) if len(everyone) > 1 else []
        return prices, [Line(everyone[price], free[price]) for price in prices]
