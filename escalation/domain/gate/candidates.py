"""Introduces exceptions to the others that they may have to do with.

The work for each unknown key is bounded. Where more are near than that allows, it keeps those that its ids point to
and those that its figures fit, and all concerned are marked `is_crowded`.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from escalation.domain.gate.case_file import LEG_REACH_US, STATEMENT_REACH_US, CaseFile
from escalation.domain.gate.id_index import IdIndex
from journal.domain.time import SECOND_US
from recon.domain.fills import notional, total_qty
from recon.domain.findings import FindingClass
from recon.domain.groups import Tolerance

MOST_KEPT = 24
MOST_RIVALS = 6  # Each costs a fold.
MOST_SCANNED = 5_000
# How far from the rest of its group a leg is looked for, if it makes up only part of what is lacking.
_PART_US = 120 * SECOND_US
# An average may be a basis point out.
_PRICE_SLACK = 2e-4
_NEAREST_PRICES = 5

Mask = NDArray[np.bool_]


def relate(files: Iterable[CaseFile]) -> None:
    """Introduces each unknown key to the exceptions of its symbol near its time."""
    by_symbol = defaultdict(list)
    for file in files:
        if file.fills and file.kind != FindingClass.OVER_FILL and not file.on_statement:
            by_symbol[file.venue, file.worth.symbol].append(file)
    for of_symbol in by_symbol.values():
        if len(of_symbol) > 1 and any(file.is_stray for file in of_symbol):
            _Timeline(of_symbol).relate()


def relate_on_statements(files: Iterable[CaseFile]) -> None:
    """Introduces each trade that one side lacks to those of the same side and quantity that the other lacks."""
    alike = defaultdict(list)
    for file in sorted(files, key=lambda file: (file.worth.price, file.id)):
        if file.on_statement and len(file.lanes) == 1:
            alike[file.venue, file.worth.position, file.fills[0].firm].append(file)
    for (venue, position, firm), own in alike.items():
        others = alike.get((venue, -position, not firm), [])
        for file in own:
            middle = bisect_left(others, file.worth.price, key=lambda other: other.worth.price)
            near = others[max(0, middle - _NEAREST_PRICES) : middle + _NEAREST_PRICES]
            file.counterparts = file.related = [other for other in near if file.overlaps(other, STATEMENT_REACH_US)]


def introduce(file: CaseFile, other: CaseFile) -> None:
    """For an exception that an agent has found by itself."""
    if other is not file and other not in file.related:
        file.related, other.related = [*file.related, other], [*other.related, file]
        file.found_by_agent = [*file.found_by_agent, other]


class _Timeline:
    """One symbol's exceptions in order of time, with their figures in columns."""

    def __init__(self, files: list[CaseFile]) -> None:
        self.files = files = sorted(files, key=lambda file: (file.span[0], file.id))
        self.start, self.end = np.array([file.span for file in files]).T.copy()
        self.latest_end = np.maximum.accumulate(self.end)
        self.is_stray = np.array([file.is_stray for file in files])
        self.firm = np.array([file.fills[0].firm for file in files])
        self.two_sided = np.array([len(file.lanes) > 1 for file in files])
        self.mixed = np.array([len({firm for firm, _ in file.lanes}) > 1 for file in files])
        # Floats only choose whom to look at. The matcher decides.
        self.surplus = np.array([float(file.surplus) for file in files])
        self.lowest = np.array([float(min(fill.price for fill in file.fills)) for file in files])
        self.highest = np.array([float(max(fill.price for fill in file.fills)) for file in files])
        self.average = np.array([notional(file.fills) / (total_qty(file.fills) or 1) for file in files])
        self.is_strict = list(files[0].book.venue.pairings.values()) == [Tolerance()]
        self.is_crowded = np.zeros(len(files), bool)

    def relate(self) -> None:
        strays: list[int] = np.flatnonzero(self.is_stray).tolist()
        pairs = {(min(at, other), max(at, other)) for at in strays for other in self._kept(at)}
        for earlier, later in sorted(pairs):
            self.files[earlier].related.append(self.files[later])
            self.files[later].related.append(self.files[earlier])
        for at in np.flatnonzero(self.is_crowded):
            self.files[at].is_crowded = True

    def _kept(self, at: int) -> list[int]:
        first = int(np.searchsorted(self.latest_end, self.start[at] - LEG_REACH_US))
        last = int(np.searchsorted(self.start, self.end[at] + LEG_REACH_US, side="right"))
        near = slice(max(first, at - MOST_SCANNED // 2), min(last, at + MOST_SCANNED // 2))
        gap_us = self._gap_us(at, near)
        concerned = self._concerned(at, near, gap_us)
        if (near.start, near.stop) == (first, last) and concerned.sum() <= MOST_KEPT:
            return list(np.flatnonzero(concerned) + near.start)
        is_blind = (near.start > first and self.latest_end[near.start - 1] >= self.start[at]) or (
            near.stop < last and self.start[near.stop] <= self.end[at]
        )
        overlapping = np.flatnonzero(concerned & (gap_us <= 0)) + near.start
        # Figures alone say nothing while some exception of the same moment has not been looked at.
        kept = [*self._by_ids(at), *([] if is_blind else self._by_figures(at, overlapping))]
        self.is_crowded[at] = True
        self.is_crowded[near] |= concerned
        self.is_crowded[first : near.start] = self.is_crowded[near.stop : last] = True
        return kept

    def _concerned(self, at: int, near: slice | NDArray[np.intp], gap_us: NDArray[np.int64]) -> Mask:
        mine, theirs = self.surplus[at], self.surplus[near]
        # The legs of a summary need not be near it. Those with no id are an exception each, so each is only a part.
        for_order = (gap_us <= 0) | ((mine == -theirs) & (gap_us <= LEG_REACH_US))
        if self.files[at].book.unknown_id is None:
            for_order |= (mine * theirs < 0) & (abs(mine) < abs(theirs)) & (gap_us <= _PART_US)
        # Fills of one side are never each other's pair, however many of them are near.
        is_opposite = self.firm[near] != self.firm[at]
        is_stray = self.is_stray[near]
        return (is_stray & (gap_us <= 0) & is_opposite) | (~is_stray & for_order & (is_opposite | self.mixed[near]))

    def _gap_us(self, at: int, near: slice | NDArray[np.intp]) -> NDArray[np.int64]:
        return np.maximum(self.start[near] - self.end[at], self.start[at] - self.end[near])

    def _by_ids(self, at: int) -> list[int]:
        found = np.array([self._places[order] for order in dict.fromkeys(self._ids.alike(self.files[at]))], np.intp)
        return list(found[self._concerned(at, found, self._gap_us(at, found))][:MOST_KEPT]) if len(found) else []

    def _by_figures(self, at: int, places: NDArray[np.intp]) -> list[int]:
        """All that the stray could complete. If even those are too many, the ones that it would complete whole."""
        slack = abs(self.average[at]) * _PRICE_SLACK
        could_fit = places
        if self.is_strict:
            prices_meet = (self.lowest[places] - slack <= self.highest[at]) & (
                self.lowest[at] <= self.highest[places] + slack
            )
            has_room = -self.surplus[places] * np.sign(self.surplus[at]) >= abs(self.surplus[at]) * (1 - 1e-9)
            could_fit = places[self.two_sided[places] | (prices_meet & has_room)]
        if len(could_fit) <= MOST_RIVALS:
            return list(could_fit)
        apart = abs(self.average[could_fit] - self.average[at])
        is_whole = (self.surplus[could_fit] == -self.surplus[at]) & (apart <= slack)
        whole = could_fit[is_whole]
        return list(whole[np.lexsort((abs(whole - at), apart[is_whole]))][:MOST_RIVALS])

    @cached_property
    def _ids(self) -> IdIndex:
        return IdIndex(file for file in self.files if not file.is_stray)

    @cached_property
    def _places(self) -> dict[CaseFile, int]:
        return {file: at for at, file in enumerate(self.files)}
