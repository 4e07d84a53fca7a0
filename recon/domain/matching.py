"""The matcher: one source's fills of an order against another's.

It cuts the order into stretches at pauses, and a long stretch into pieces that tie out. No group spans a cut, and
no cut depends on fills that come more than a window after it. That is what lets a live order settle as it goes.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple

from recon.domain import evident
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


def match(fills: list[Fill], tolerance: Tolerance) -> list[Group]:
    """The groups among both sides' fills, which come merged in valid-time order."""
    instruments = _by_instrument(fills)
    if len(instruments) < 2 or any(fill.leg for fill in fills):
        found = [stretch for merged in instruments.values() for stretch in stretches(merged)]
    else:
        # The order is cut as a whole, or one fill with a wrong symbol or side would shift every later cut.
        found = [part for firm, exchange in stretches(fills) for part in _alike(firm, exchange)]
    return [group for stretch in found for piece in pieces(*stretch, tolerance) for group in piece.groups]


def _by_instrument(fills: list[Fill]) -> dict[tuple[str, str], list[Fill]]:
    by_instrument = defaultdict(list)
    for fill in fills:
        by_instrument[fill.symbol, fill.side].append(fill)
    return by_instrument


def _alike(firm: list[Fill], exchange: list[Fill]) -> list[Stretch]:
    theirs = _by_instrument(exchange)
    return [(ours, theirs[instrument]) for instrument, ours in _by_instrument(firm).items() if instrument in theirs]


def stretches(merged: list[Fill]) -> Iterator[Stretch]:
    """Cuts wherever both sides have traded the same quantity, and no fill's window reaches across the pause."""
    firm: list[Fill] = []
    exchange: list[Fill] = []
    firm_qty = exchange_qty = 0
    previous = merged[0]
    reached_us = previous.valid_us
    starts_us = accumulate([fill.valid_us - fill.slack_us - fill.resolution_us for fill in reversed(merged)], min)
    for fill, reached_back_us in zip(merged, reversed(list(starts_us)), strict=True):
        is_apart = reached_us < fill.valid_us and previous.valid_us < reached_back_us
        if is_apart and firm and same(firm_qty, exchange_qty) and not coincide(previous, fill):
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


def pieces(firm: list[Fill], exchange: list[Fill], tolerance: Tolerance) -> Iterator[Piece]:
    """Groups a stretch. A long one is also cut where running quantities meet, if all before that ties out."""
    i = j = 0
    if len(firm) + len(exchange) > LONG_STRETCH:
        least = LONG_STRETCH
        for next_i, next_j in evident.meeting_points(firm, exchange):
            size = next_i - i + next_j - j
            if size < least or (next_i, next_j) == (len(firm), len(exchange)):
                continue
            ours, theirs = firm[i:next_i], exchange[j:next_j]
            beyond = firm[next_i : next_i + _NEIGHBOURS], exchange[next_j : next_j + _NEIGHBOURS]
            # Quantities may meet by chance, and notionals hardly ever do.
            piece = _piece(ours, theirs, tolerance) if totals_agree(ours, theirs, tolerance) else None
            if piece and piece.is_whole and not _takes_a_twin(piece.groups, *beyond):
                yield piece
                i, j, least = next_i, next_j, LONG_STRETCH
            else:
                least = 2 * size  # Which keeps all the attempts together linear.
    yield _piece(firm[i:], exchange[j:], tolerance)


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
    grouped = {fill for group in groups for fill in group.fills}
    if len(grouped) == len(firm) + len(exchange):
        return groups
    left = [fill for fill in firm if fill not in grouped], [fill for fill in exchange if fill not in grouped]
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
    dilutes = one_for_one(firm, exchange) if are_twins else one_for_one(*left) or _differ_in_price(*left, tolerance)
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
