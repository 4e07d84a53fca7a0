"""The matcher: one source's fills of an order against another's.

It cuts the order into stretches at pauses, and a long stretch into pieces: those that tie out, and those after whose
break the sides are in step again. No cut depends on much later fills, so a live order can settle as it goes.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple

import msgspec

from recon.domain import evident, resuming
from recon.domain.fills import Fill, coincide, notional, total_qty, widest_window, window
from recon.domain.grouping import Search
from recon.domain.groups import (
    Group,
    Tolerance,
    burst_holds,
    group_of,
    one_for_one,
    pair_holds,
    run_holds,
    totals_agree,
)
from recon.domain.numbers import same, unit

LONG_STRETCH = 32  # In fills of both sides.
_NEIGHBOURS = 64

Stretch = tuple[list[Fill], list[Fill]]  # The firm's fills and the exchange's.


class Piece(NamedTuple):
    fills: list[Fill]
    groups: list[Group]

    @property
    def is_whole(self) -> bool:
        return sum([len(group.firm) + len(group.exchange) for group in self.groups]) == len(self.fills)


class Earlier(msgspec.Struct, frozen=True):
    """The part of an order that is not being matched again, as far as it bears on the rest."""

    totals: tuple[int, int] = (0, 0)  # Each side's quantity in the stretch that is still open, if they differ.
    groups: list[Group] = []  # Those of the pieces that have a break.
    ungrouped: list[Fill] = []

    @property
    def fills(self) -> list[Fill]:
        return [*(fill for group in self.groups for fill in group.fills), *self.ungrouped]


class NeedsWholeOrder(Exception):
    """What was concluded about the earlier fills may no longer hold."""


NOTHING_EARLIER = Earlier()


def match(fills: list[Fill], tolerance: Tolerance, earlier: Earlier = NOTHING_EARLIER) -> list[Group]:
    """The groups among both sides' fills, which come merged in valid-time order."""
    instruments = _by_instrument(fills)
    if len(instruments) < 2 or any(fill.leg for fill in fills):
        found = [stretch for merged in instruments.values() for stretch in stretches(merged, earlier.totals)]
    else:
        # The order is cut as a whole, or one fill with a wrong symbol or side would shift every later cut.
        found = [part for firm, exchange in stretches(fills) for part in _alike(firm, exchange)]
    cut = [list(pieces(*stretch, tolerance)) for stretch in found]
    groups = [group for of_stretch in cut for piece in of_stretch for group in piece.groups]
    if not (earlier.ungrouped or any(not piece.is_whole for of_stretch in cut for piece in of_stretch[:-1])):
        return groups
    left = ungrouped(fills, groups)
    if not resuming.may_belong_together(earlier.ungrouped + left, tolerance):
        return groups
    if earlier.ungrouped:
        raise NeedsWholeOrder
    uncut = [group for each in found for piece in pieces(*each, tolerance, past_breaks=False) for group in piece.groups]
    return uncut if len(ungrouped(fills, uncut)) < len(left) else groups


def ungrouped(fills: list[Fill], groups: list[Group]) -> list[Fill]:
    grouped = {fill for group in groups for fill in group.fills}
    return [fill for fill in fills if fill not in grouped]


def _by_instrument(fills: list[Fill]) -> dict[tuple[str, str], list[Fill]]:
    by_instrument = defaultdict(list)
    for fill in fills:
        by_instrument[fill.symbol, fill.side].append(fill)
    return by_instrument


def _alike(firm: list[Fill], exchange: list[Fill]) -> list[Stretch]:
    theirs = _by_instrument(exchange)
    return [(ours, theirs[instrument]) for instrument, ours in _by_instrument(firm).items() if instrument in theirs]


def stretches(merged: list[Fill], totals: tuple[int, int] = (0, 0)) -> Iterator[Stretch]:
    """Cuts wherever both sides have traded the same quantity, and no fill's window reaches across the pause."""
    firm: list[Fill] = []
    exchange: list[Fill] = []
    firm_qty, exchange_qty = totals
    previous = merged[0]
    reached_us = previous.valid_us
    starts_us = accumulate([fill.valid_us - fill.slack_us - fill.resolution_us for fill in reversed(merged)], min)
    for fill, reached_back_us in zip(merged, reversed(list(starts_us)), strict=True):
        is_apart = reached_us < fill.valid_us and previous.valid_us < reached_back_us
        if is_apart and (firm or firm_qty) and same(firm_qty, exchange_qty) and not coincide(previous, fill):
            yield firm, exchange
            firm, exchange, firm_qty, exchange_qty = [], [], 0, 0
        if fill.firm:
            firm.append(fill)
            firm_qty += fill.qty
        else:
            exchange.append(fill)
            exchange_qty += fill.qty
        previous = fill
        if (end_us := fill.valid_us + fill.slack_us + fill.resolution_us) > reached_us:
            reached_us = end_us
    if firm and exchange:
        yield firm, exchange


def pieces(firm: list[Fill], exchange: list[Fill], tolerance: Tolerance, past_breaks: bool = True) -> Iterator[Piece]:
    """Groups a stretch, and cuts a long one."""
    i = j = 0
    if len(firm) + len(exchange) > LONG_STRETCH:
        cutter = _Cutter(firm, exchange, tolerance, past_breaks)
        while cut := cutter.first_piece(i, j):
            piece, i, j = cut
            yield piece
    yield _piece(firm[i:], exchange[j:], tolerance)


class _Cutter:
    def __init__(self, firm: list[Fill], exchange: list[Fill], tolerance: Tolerance, past_breaks: bool) -> None:
        self._firm, self._exchange, self._tolerance, self._past_breaks = firm, exchange, tolerance, past_breaks
        self._ours, self._theirs = (list(accumulate([f.qty for f in side], initial=0)) for side in (firm, exchange))
        self._their_counts = {total: count for count, total in enumerate(self._theirs)}

    def first_piece(self, i: int, j: int) -> tuple[Piece, int, int] | None:
        """After so many fills of each side, and with the counts at its end. Failed attempts are ever further apart.

        It ends where running quantities meet if all before that ties out, or else where the sides have resumed.
        """
        firm, exchange, tolerance = self._firm, self._exchange, self._tolerance
        lead, ends = self._ours[i] - self._theirs[j], (len(firm), len(exchange))
        resumed = resuming.points(firm, exchange, i, j)
        least_whole = least_broken = LONG_STRETCH
        for next_i in range(i + 1, len(firm) + 1):
            next_j = self._their_counts.get(self._ours[next_i] - lead, 0)
            if next_j > j and (size := next_i - i + next_j - j) >= least_whole and (next_i, next_j) != ends:
                if piece := self._whole_piece(i, j, next_i, next_j):
                    return piece, next_i, next_j
                least_whole = 2 * size
            if self._past_breaks and next_i - i > resuming.PAIRS:
                end_j = next(theirs for ours, theirs in resumed if ours == next_i)
                if end_j and (size := next_i - i + end_j - j) >= least_broken and (next_i, end_j) != ends:
                    if not (piece := _piece(firm[i:next_i], exchange[j:end_j], tolerance)).is_whole:
                        return piece, next_i, end_j
                    least_broken = 2 * size
        return None

    def _whole_piece(self, i: int, j: int, next_i: int, next_j: int) -> Piece | None:
        ours, theirs = self._firm[i:next_i], self._exchange[j:next_j]
        # Quantities may meet by chance, and notionals hardly ever do.
        if not totals_agree(ours, theirs, self._tolerance):
            return None
        piece = _piece(ours, theirs, self._tolerance)
        beyond = self._firm[next_i : next_i + _NEIGHBOURS], self._exchange[next_j : next_j + _NEIGHBOURS]
        return piece if piece.is_whole and not _takes_a_twin(piece.groups, *beyond) else None


def _piece(firm: list[Fill], exchange: list[Fill], tolerance: Tolerance) -> Piece:
    return Piece(firm + exchange, _group(firm, exchange, tolerance) if firm and exchange else [])


def _takes_a_twin(groups: list[Group], firm_beyond: list[Fill], exchange_beyond: list[Fill]) -> bool:
    """Whether what looks like a summary has an exact twin just past the cut."""
    for few, many in (group.by_length for group in groups):
        if len(few) == 1 < len(many):
            summary = few[0]
            end_us = summary.valid_us + window(summary, summary)
            for other in exchange_beyond if summary.firm else firm_beyond:
                if other.valid_us > end_us:
                    break
                if (other.qty, other.price) == (summary.qty, summary.price):
                    return True
    return False


def _group(firm: list[Fill], exchange: list[Fill], tolerance: Tolerance) -> list[Group]:
    fewer, more = (firm, exchange) if len(firm) < len(exchange) else (exchange, firm)
    if len(more) == 1:
        return [Group(firm, exchange)] if pair_holds(firm[0], exchange[0], tolerance) else []
    if len(fewer) == 1 and run_holds(fewer[0], more, tolerance):
        return [Group(firm, exchange)]
    apart_us = max(firm[0].valid_us - exchange[-1].valid_us, exchange[0].valid_us - firm[-1].valid_us)
    if apart_us > 0 and apart_us > widest_window(firm + exchange):
        return []  # In every kind of group the two sides' times meet.
    if groups := evident.grouping(firm, exchange, tolerance):
        return groups

    groups = _pairs(firm, exchange, tolerance)
    if len(groups) < len(fewer):
        groups += Search(firm, exchange, tolerance, groups).greedy()
    if Piece(firm + exchange, groups).is_whole:
        return groups
    left = ungrouped(firm, groups), ungrouped(exchange, groups)
    return _regrouped(firm, exchange, groups, left, tolerance) or groups + list(_bursts(*left, tolerance))


def _regrouped(
    firm: list[Fill], exchange: list[Fill], groups: list[Group], left: Stretch, tolerance: Tolerance
) -> list[Group] | None:
    """A grouping that leaves nothing over, since a chance group may have stranded its neighbours."""
    if not same(total_qty(firm), total_qty(exchange), tolerance.qty):
        return None
    firm_left, exchange_left = (sorted((fill.qty, fill.price) for fill in side) for side in left)
    are_twins = firm_left == exchange_left
    # Where what is left looks like plain errors of price or time, pooling would only dilute the errors.
    if are_twins:
        dilutes = one_for_one(firm, exchange)
    else:
        is_mispriced = _differ_in_price(*left, tolerance) and not _took_the_rest(groups, firm, exchange, tolerance)
        dilutes = one_for_one(*left) or is_mispriced
    found = Search(firm, exchange, tolerance, []).complete(with_blocks=not dilutes)
    if found and are_twins and _is_absorbed(left, found, len(groups)):
        return None
    return found


def _differ_in_price(firm: list[Fill], exchange: list[Fill], tolerance: Tolerance) -> bool:
    """Whether the averages are a whole unit of the last decimal apart, which rounding cannot explain."""
    if not firm or not exchange:
        return False
    leeway = max(unit(max(fill.decimals for fill in firm + exchange)) - 1, tolerance.average)
    return not same(notional(firm), notional(exchange), leeway * total_qty(exchange))


def _took_the_rest(groups: list[Group], firm: list[Fill], exchange: list[Fill], tolerance: Tolerance) -> bool:
    """Whether the stretch agrees in total, and a group took for rounding just what the fills that are left lack."""
    return totals_agree(firm, exchange, tolerance) and not all(
        totals_agree(group.firm, group.exchange, tolerance) for group in groups
    )


def _is_absorbed(twins: Stretch, found: list[Group], groups_before: int) -> bool:
    """Whether twins that are apart in time were got rid of by making runs out of what had tied out more finely."""
    return len(found) < groups_before + len(twins[0]) and all(group.shape != "many-to-many" for group in found)


def _bursts(firm: list[Fill], exchange: list[Fill], tolerance: Tolerance) -> Iterator[Group]:
    """Among fills that are in no other group, those that lie within one window and agree in total."""
    if min(len(firm), len(exchange)) < 2:
        return
    clusters: list[list[Fill]] = []
    for fill in sorted(firm + exchange, key=attrgetter("valid_us")):
        if not clusters or not coincide(clusters[-1][-1], fill):
            clusters.append([])
        clusters[-1].append(fill)
    for cluster in clusters:
        group = Group([fill for fill in cluster if fill.firm], [fill for fill in cluster if not fill.firm])
        if burst_holds(group.firm, group.exchange, tolerance):
            yield group


def _pairs(firm: list[Fill], exchange: list[Fill], tolerance: Tolerance) -> list[Group]:
    """Exact pairs first, then those that need float noise or a source's rounding to agree."""
    reach_us = widest_window(firm + exchange)
    alike: dict[tuple[int, int], deque[Fill]] = defaultdict(deque)
    for fill in exchange:
        alike[fill.qty, fill.price].append(fill)
    exact = [(fill, _take_partner(fill, alike.get((fill.qty, fill.price)), reach_us, tolerance)) for fill in firm]
    pairs = [(fill, partner) for fill, partner in exact if partner]
    if len(pairs) < min(len(firm), len(exchange)):
        if len(exchange) - len(pairs) > _NEIGHBOURS:
            pairs += _noisy_pairs(firm, exchange, {fill for pair in pairs for fill in pair}, reach_us, tolerance)
        paired = {fill for pair in pairs for fill in pair}
        others = deque(fill for fill in exchange if fill not in paired)
        near = [(fill, _take_partner(fill, others, reach_us, tolerance)) for fill in firm if fill not in paired]
        pairs += [(fill, partner) for fill, partner in near if partner]
    return [group_of([fill], [partner]) for fill, partner in pairs]


def _noisy_pairs(
    firm: list[Fill], exchange: list[Fill], paired: set[Fill], reach_us: int, tolerance: Tolerance
) -> list[tuple[Fill, Fill]]:
    """Finds twins by their leading digits, since in a large burst a twin need not be among the nearest fills."""

    def digits(fill: Fill) -> str:
        return f"{fill.qty:.9e} {fill.price:.9e}"

    alike: dict[str, deque[Fill]] = defaultdict(deque)
    for fill in exchange:
        if fill not in paired:
            alike[digits(fill)].append(fill)
    free = (fill for fill in firm if fill not in paired)
    found = ((fill, _take_partner(fill, alike.get(digits(fill)), reach_us, tolerance)) for fill in free)
    return [(fill, partner) for fill, partner in found if partner]


def _take_partner(fill: Fill, candidates: deque[Fill] | None, reach_us: int, tolerance: Tolerance) -> Fill | None:
    """The earliest that fits, which leaves the most for later fills."""
    while candidates and candidates[0].valid_us < fill.valid_us - reach_us:
        candidates.popleft()
    if not candidates:
        return None
    for index in range(min(len(candidates), _NEIGHBOURS)):
        candidate = candidates[index]
        if candidate.valid_us > fill.valid_us + reach_us:
            break
        if pair_holds(fill, candidate, tolerance):
            del candidates[index]
            return candidate
    return None
