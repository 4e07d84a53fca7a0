"""The boundary check.

A statement is right when, at each threshold, the deals paid below it are exactly those that came before it was
reached. Take a span that covers the last deal paid below and the first paid above. Everything earlier is paid
below, so the tallies give the exact volume at the span's start, and only the span's deals need to be read.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import accumulate
from typing import NamedTuple

from msgspec.structs import replace

from journal.domain.time import SECOND_US
from journal.errors import Refused
from rebates.domain.exact import exactly
from rebates.domain.periods import NEVER_US
from rebates.domain.tallies import Tally, lots_of, merged
from rebates.domain.terms import Version

WINDOW_US = 600 * SECOND_US


class PostedDeal(NamedTuple):
    """A deal as its latest posting leaves it. These sort into true order."""

    valid_us: int
    deal_id: str
    deal_row: int
    lots: Decimal
    tier: int
    revision: int


class Correction(NamedTuple):
    deal: PostedDeal
    tier: int
    amount: Decimal


class Check(NamedTuple):
    version: Version
    tier: int
    crossing: PostedDeal | None  # The deal that reached the tier, if any has.
    from_us: int
    to_us: int
    deals_read: int
    corrections: list[Correction]


# The deals that stand under one version of a statement, from one time to another, both included.
Read = Callable[[int, int, int], list[PostedDeal]]


@exactly
def check(
    checked: Sequence[Tally], fresh: Sequence[Tally], versions: Mapping[int, Version], read: Read
) -> tuple[list[Check], list[Tally]]:
    """The checks that a statement's fresh tallies call for, and its tallies once their corrections are made."""
    review = _Review(merged([*checked, *fresh]), list(fresh), versions, read)
    checks = [
        review.check(boundary)
        for version in sorted({versions[t.version_id] for t in review.tallies}, key=lambda v: v.effective_us)
        for tier in range(1, len(version.programme.tiers))
        if review.is_in_doubt(boundary := _Boundary(version, tier))
    ]
    return checks, review.tallies


class _Boundary(NamedTuple):
    version: Version
    tier: int

    @property
    def threshold(self) -> Decimal:
        return self.version.programme.tiers[self.tier].from_lots


@dataclass
class _Review:
    tallies: list[Tally]
    fresh: list[Tally]
    versions: Mapping[int, Version]
    read: Read
    # `read` does not yet see the corrections made at earlier boundaries.
    corrected: dict[int, PostedDeal] = field(default_factory=dict)

    def sides(self, tallies: list[Tally], at: _Boundary) -> tuple[list[Tally], list[Tally], list[Tally]]:
        """The tallies under earlier rates, below the boundary, and above it."""
        earlier = [t for t in tallies if self.versions[t.version_id].effective_us < at.version.effective_us]
        own = [tally for tally in tallies if tally.version_id == at.version.id]
        return earlier, [t for t in own if t.tier < at.tier], [t for t in own if t.tier >= at.tier]

    def is_in_doubt(self, at: _Boundary) -> bool:
        earlier, below, above = self.sides(self.tallies, at)
        volume = lots_of([*earlier, *below])
        if not below:
            return bool(above) and volume < at.threshold
        if volume < at.threshold:
            return bool(above)
        fresh_earlier, fresh_below, fresh_above = self.sides(self.fresh, at)
        last_us = max(tally.last_us for tally in below)
        return bool(fresh_earlier or fresh_below) or any(tally.first_us <= last_us for tally in fresh_above)

    def check(self, at: _Boundary) -> Check:
        deals, start, from_us, to_us = self.span_of_crossing(at)
        programme = at.version.programme
        volumes = list(accumulate((deal.lots for deal in deals), initial=start))
        corrections, crossing, last_below_us, first_above_us = [], None, from_us, to_us
        for deal, before, after in zip(deals, volumes, volumes[1:], strict=False):
            tier = programme.tier_at(before)
            if tier != deal.tier:
                step = programme.tiers[tier].per_lot - programme.tiers[deal.tier].per_lot
                corrections.append(Correction(deal, tier, deal.lots * step))
            if before < at.threshold <= after:
                crossing = deal
            if tier < at.tier:
                last_below_us = deal.valid_us
            else:
                first_above_us = min(first_above_us, deal.valid_us)
        self.apply(at.version, corrections)
        earlier, below, above = self.sides(self.tallies, at)
        later = [tally for tally in self.tallies if tally.version_id != at.version.id and tally not in earlier]
        below = [replace(tally, last_us=min(tally.last_us, last_below_us)) for tally in below]
        above = [replace(tally, first_us=max(tally.first_us, first_above_us)) for tally in above]
        self.tallies = [*earlier, *below, *above, *later]
        return Check(at.version, at.tier, crossing, from_us, to_us, len(deals), corrections)

    def span_of_crossing(self, at: _Boundary) -> tuple[list[PostedDeal], Decimal, int, int]:
        """The deals of a span that holds the true crossing, the volume before them, and the span's ends."""
        earlier, below, above = self.sides(self.tallies, at)
        opening, paid_below = lots_of(earlier), lots_of([*earlier, *below])
        closing = paid_below + lots_of(above)
        marks = [max(t.last_us for t in below)] if below else []
        marks += [min(t.first_us for t in above)] if above else []
        from_us, to_us, reach_us = min(marks) - WINDOW_US, max(marks) + WINDOW_US, WINDOW_US
        deals = self.between(at, from_us, to_us)
        start = paid_below - sum(deal.lots for deal in deals if deal.tier < at.tier)
        end = start + sum(deal.lots for deal in deals)
        while reach_us < NEVER_US // 4:
            if start >= at.threshold and start > opening:
                more = self.between(at, from_us - reach_us, from_us - 1)
                from_us, start = from_us - reach_us, start - sum(deal.lots for deal in more)
            elif end < min(at.threshold, closing):
                more = self.between(at, to_us + 1, to_us + reach_us)
                to_us, end = to_us + reach_us, end + sum(deal.lots for deal in more)
            else:
                return sorted(deals), start, from_us, to_us
            deals += more
            reach_us *= 2
        raise Refused("The rebate tallies disagree with the postings: run tieout rebuild.")

    def between(self, at: _Boundary, from_us: int, to_us: int) -> list[PostedDeal]:
        return [self.corrected.get(deal.deal_row, deal) for deal in self.read(at.version.id, from_us, to_us)]

    def apply(self, version: Version, corrections: list[Correction]) -> None:
        moves = []
        for deal, tier, _ in corrections:
            self.corrected[deal.deal_row] = deal._replace(tier=tier, revision=deal.revision + 1)
            moves.append(Tally(version.id, deal.tier, -1, -deal.lots, deal.valid_us, deal.valid_us))
            moves.append(Tally(version.id, tier, 1, deal.lots, deal.valid_us, deal.valid_us))
        self.tallies = merged([*self.tallies, *moves])
        self.fresh += moves
