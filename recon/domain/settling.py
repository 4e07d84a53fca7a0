"""Which of a live order's open fills can leave its tail, because no fill that is yet to come could change them.

Those are the pieces that the matcher cuts off well before either side's latest fill. One with a break is kept beside
the tail, since its exception is worked out afresh in each round. If only one side reports, its fills all just wait.
"""

from collections.abc import Iterable, Iterator, Mapping, Set
from itertools import takewhile
from operator import attrgetter
from typing import NamedTuple

from journal.domain.time import SECOND_US
from recon.domain import matching, resuming, terms
from recon.domain.fills import Fill, reach, total_qty
from recon.domain.findings import Finding, FindingClass
from recon.domain.groups import Tolerance
from recon.domain.matching import Earlier, Piece
from recon.domain.numbers import same
from recon.domain.sources import Venue

# How far out of order a feed's fills may come before a whole book has to be folded for one of them.
DISORDER_US = SECOND_US // 4

Choice = tuple[set[Fill], Earlier]  # The fills that settle, and what is then kept of all that have.


class Amiss(NamedTuple):
    """The ids of fills that have not simply matched."""

    waiting: set[int]
    broken: set[int]
    in_excess: set[int]

    @classmethod
    def of(cls, findings: Iterable[Finding], unmatched_ids: Iterable[int]) -> "Amiss":
        broken: set[int] = set()
        in_excess: set[int] = set()
        for finding in findings:
            (in_excess if finding.kind == FindingClass.OVER_FILL else broken).update(fill.id for fill in finding.fills)
        return cls(set(unmatched_ids) - broken, broken, in_excess)


def choose(
    fills: list[Fill],
    records: Set[tuple[bool, str]],
    closures: Mapping[int, int],
    earlier: Earlier,
    amiss: Amiss,
    venue: Venue,
) -> Choice:
    """`records` are the sides and sources of all of the order's fills, settled or not."""
    matched = [fill for fill in fills if fill.id not in closures]
    latest = {(fill.firm, fill.source): fill for fill in matched}
    sources = dict(latest.keys())
    if len(sources) != len(records) or latest.keys() != records or len({(f.symbol, f.side) for f in matched}) > 1:
        return set(), earlier
    horizon_us = min(fill.valid_us - reach(fill) for fill in latest.values()) - DISORDER_US
    if len(records) == 1:
        chosen, kept = set() if closures else _one_sides(fills, amiss, horizon_us), earlier
    else:
        tolerance = venue.pairings[sources[True], sources[False]]
        # Beside a further source, a fill may be named by an exception and still be waiting for that one.
        unsettled = amiss.waiting | amiss.in_excess | (amiss.broken if len(venue.pairings) > 1 else set())
        chosen, kept = _final_pieces(matched, earlier, tolerance, unsettled, amiss.broken, horizon_us)
        firsts = {fill.firm: fill for fill in reversed(matched) if fill not in chosen}
        # A settled fill's window must not bridge a pause that the open ones would be cut at.
        if not chosen or end_us(chosen) > end_us(firsts.values()):
            return set(), earlier
        closed = [fill for fill in fills if fill.id in closures and fill.valid_us < firsts[fill.firm].valid_us]
        chosen.update(fill for fill in closed if end_us([fill]) < horizon_us)
        if not amiss.in_excess.isdisjoint(fill.id for fill in chosen):
            return set(), earlier
    return (chosen, kept) if _can_forget(chosen.difference(kept.fills), earlier.fills + fills) else (set(), earlier)


def end_us(fills: Iterable[Fill]) -> int:
    return max([fill.valid_us + reach(fill) for fill in fills])


def _one_sides(fills: list[Fill], amiss: Amiss, horizon_us: int) -> set[Fill]:
    if any(fill.id in amiss.broken or fill.id in amiss.in_excess for fill in fills):
        return set()
    return set(takewhile(lambda fill: end_us([fill]) < horizon_us, fills))


def _final_pieces(
    fills: list[Fill], earlier: Earlier, tolerance: Tolerance, unsettled: Set[int], broken: Set[int], horizon_us: int
) -> Choice:
    chosen: list[Fill] = []
    groups, left = earlier.groups, earlier.ungrouped
    (ours, theirs), owed_qty = earlier.totals, 0
    count, kept, group_count = 0, earlier, 0
    for piece, ends_stretch in _pieces(fills, earlier, tolerance):
        if end_us(piece.fills) >= horizon_us or not unsettled.isdisjoint([fill.id for fill in piece.fills]):
            break
        chosen += piece.fills
        group_count += len(piece.groups)
        firm_qty, exchange_qty = (
            total_qty(fill for fill in piece.fills if fill.firm == side) for side in (True, False)
        )
        ours, theirs = (0, 0) if ends_stretch else (ours + firm_qty, theirs + exchange_qty)
        # Until the exchange has made up what a piece lacks, their quantities could yet meet within it.
        owed_qty = 0 if ends_stretch else max(0, owed_qty - exchange_qty, firm_qty - exchange_qty)
        if not (piece.is_whole and broken.isdisjoint([fill.id for fill in piece.fills])):
            groups, left = groups + piece.groups, left + matching.ungrouped(piece.fills, piece.groups)
        # A tariff's minimum applies to an order's only group, so the first does not settle alone.
        if not owed_qty and group_count > 1:
            count, kept = len(chosen), Earlier((0, 0) if same(ours, theirs) else (ours, theirs), groups, left)
    if resuming.may_belong_together(kept.ungrouped, tolerance):
        return set(), earlier
    return set(chosen[:count]), kept


def _pieces(fills: list[Fill], earlier: Earlier, tolerance: Tolerance) -> Iterator[tuple[Piece, bool]]:
    """Each with whether it is the last of its stretch."""
    for firm, exchange in matching.stretches(fills, earlier.totals):
        left = len(firm) + len(exchange)
        for piece in matching.pieces(firm, exchange, tolerance):
            left -= len(piece.fills)
            if piece.fills:
                yield piece, not left


def _can_forget(settled: set[Fill], fills: list[Fill]) -> bool:
    """A conflicting duplicate is explained by the fill whose exec id it has, and crossed terms by a twin's."""
    others = ((fill.firm, fill.exec_id or "") for fill in fills if fill not in settled)
    shares_an_id = not {(fill.firm, fill.exec_id) for fill in settled}.isdisjoint(others)
    return not shares_an_id and not terms.may_swap_across(sorted(fills, key=attrgetter("valid_us")), settled)
