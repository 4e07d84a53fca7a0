"""Which venues' days a quarantined row may belong to. Where it is not sure, it holds up all that it could be."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import UTC, datetime

from journal.domain.time import DAY_US, to_us

Span = tuple[int, int]  # The first and last microsecond.


@dataclass(frozen=True)
class UnreadRow:
    venues: Set[str]  # Empty if it could be of any.
    spans: Sequence[Span]

    def may_be_of(self, venue: str, first_us: int, end_us: int) -> bool:
        is_within = any(first < end_us and last >= first_us for first, last in self.spans)
        return is_within and (not self.venues or venue in self.venues)


@dataclass(frozen=True)
class Neighbours:
    """What the rest of a row's file or request says."""

    venues: Set[str]
    spans: Sequence[Span]
    received_us: int
    is_live: bool


def placed(cells: Mapping[str, str], neighbours: Neighbours, known_venues: Set[str]) -> UnreadRow:
    """Its own cells come first. A venue that nothing else has named may be a misspelling of any."""
    venue = cells.get("venue", "").strip()
    venues = {venue} if venue in known_venues else set() if venue else neighbours.venues
    if own := _span_of(cells.get("time", "")):
        return UnreadRow(venues, [own])
    if neighbours.is_live:
        return UnreadRow(venues, [(neighbours.received_us - DAY_US, neighbours.received_us)])
    return UnreadRow(venues, neighbours.spans or [(0, neighbours.received_us)])


def _span_of(time: str) -> Span | None:
    try:
        moment = datetime.fromisoformat(time.strip())
    except ValueError:
        return None
    if not 1970 < moment.year < 2100:
        return None
    if moment.tzinfo:
        return to_us(moment), to_us(moment)
    # No zone is more than 14 hours from UTC, and a bare date stands for the whole of its day.
    at_us, slack_us = to_us(moment.replace(tzinfo=UTC)), DAY_US * 14 // 24
    return at_us - slack_us, at_us + slack_us + (DAY_US if len(time.strip()) <= len("YYYY-MM-DD") else 0)
