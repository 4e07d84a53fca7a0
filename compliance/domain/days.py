"""A venue's trading day, and its sign-off as the log tells it."""

from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta
from typing import Any, Literal
from zoneinfo import ZoneInfo

import msgspec

from journal.domain.chain import Event
from journal.domain.time import to_us
from recon.domain.settings import EXCHANGE, FIRM, VenueSettings
from recon.domain.sources import Venue

REQUESTED, APPROVED, REJECTED = "sign-off.requested", "sign-off.approved", "sign-off.rejected"
LAPSED, CHANGED = "sign-off.lapsed", "sign-off.changed"

Status = Literal["open", "awaiting-approval", "signed-off", "changed"]


class Carried(msgspec.Struct, frozen=True):
    id: int
    reason: str


class Request(msgspec.Struct, frozen=True, kw_only=True):
    """What a supervisor puts forward. It keeps its own span, which a later change of zone does not move."""

    venue: str
    day: date
    first_us: int
    end_us: int
    covers_seq: int  # It speaks for what was stored up to this entry,
    covers_us: int  # which was made at this time.
    carried: list[Carried]
    nil_sources: list[str]  # Those that the supervisor says had nothing to report.
    note: str


class SignOff(msgspec.Struct, kw_only=True):
    venue: str
    day: date
    status: Status = "open"
    version: int = 0  # The sequence number of its last event.
    request: Request | None = None
    requested_by: str | None = None
    approved_by: str | None = None
    approved_at: datetime | None = None


class Feed(msgspec.Struct, frozen=True):
    label: str
    state: Literal["in", "missing", "live"]  # A live source is not in until the day is over.


def subject(venue: str, day: date) -> str:
    return f"day:{day}:{venue}"


def span_us(day: date, venue: VenueSettings) -> tuple[int, int]:
    """The day's first microsecond, and the next day's."""
    last_date = day + timedelta(days=1) if venue.end_of_day == time(0) else day
    first, end = (
        to_us(datetime.combine(last_date - timedelta(days=back), venue.end_of_day, ZoneInfo(venue.timezone)))
        for back in (1, 0)
    )
    return first, end


def told_by(venue: str, day: date, events: Iterable[tuple[int, datetime, str, str, dict[str, Any]]]) -> SignOff:
    """Folds a day's log entries, each given as seq, time, kind, actor and body."""
    state = before = SignOff(venue=venue, day=day)
    for seq, at, kind, actor, body in events:
        if kind == REQUESTED:
            before, request = state, msgspec.convert(body, Request)
            state = SignOff(venue=venue, day=day, status="awaiting-approval", request=request, requested_by=actor)
        elif kind == APPROVED:
            state.status, state.approved_by, state.approved_at = "signed-off", actor, at
        elif kind == CHANGED:
            state.status = "changed"
        else:
            state = before
        state.version = seq
    return state


def feeds(venue: Venue, day: date, now_us: int) -> Iterator[Feed]:
    """Each source that has reported on the day or was due. A side with no such source is itself missing."""
    is_over = span_us(day, venue.settings)[1] <= now_us
    for is_firm, side in ((True, FIRM), (False, EXCHANGE)):
        due = [source for source in venue.sources(is_firm) if source.answers_for(day)]
        if not due:
            yield Feed(side, "missing")
        for source in due:
            label = f"{side} ({source.name})"
            if source.live and not is_over:
                yield Feed(label, "live")
            else:
                yield Feed(label, "in" if day in source.reported else "missing")


def event(kind: str, actor: str, venue: str, day: date, body: dict[str, Any]) -> Event:
    body = {**body, "venue": venue, "day": day.isoformat()}
    return Event(kind=kind, actor=actor, subject=subject(venue, day), tags=[f"venue:{venue}"], body=body)
