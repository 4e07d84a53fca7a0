"""A venue's trading day, and where its sign-off stands."""

from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum
from typing import Literal

import msgspec

from access.domain.proposals import Proposal, Status
from compliance.domain.differences import Difference
from compliance.domain.log_events import Carried, SignOffRequested
from recon.domain.settings import EXCHANGE, FIRM
from recon.domain.sources import Venue, day_span_us

Request = Proposal[SignOffRequested]


class DayStatus(StrEnum):
    OPEN = "open"
    AWAITING_APPROVAL = "awaiting-approval"
    SIGNED_OFF = "signed-off"
    CHANGED = "changed"  # Since it was signed off.


@dataclass(frozen=True)
class SignOff:
    venue: str
    day: date
    status: DayStatus = DayStatus.OPEN
    request: Request | None = None  # The one that awaits approval, or else the last that was approved.
    differences: Sequence[Difference] = ()  # Between the day now and what was signed.
    overtaken: Request | None = None  # Nobody has answered it, but the day has changed since it was put forward.

    @property
    def version(self) -> int:
        return self.request.id if self.request else 0

    @property
    def carried(self) -> list[Carried]:
        return self.request.content.carried if self.request else []

    @property
    def requested_by(self) -> str | None:
        return self.request.proposed_by if self.request else None

    @property
    def approved_by(self) -> str | None:
        return self.request.decided_by if self.request else None

    @property
    def approved_at(self) -> datetime | None:
        return self.request.decided_at if self.request else None


class Feed(msgspec.Struct, frozen=True):
    label: str
    state: Literal["in", "missing", "live"]  # A live source is not in until the day is over.


def standing(
    venue: str, day: date, requests: Sequence[Request], compare: Callable[[SignOffRequested], list[Difference]]
) -> SignOff:
    """`requests` are all that were made for the day, newest first."""
    pending = next((request for request in requests if request.is_pending), None)
    if pending and not compare(pending.content):
        return SignOff(venue, day, DayStatus.AWAITING_APPROVAL, pending)
    signed = next((request for request in requests if request.status is Status.APPROVED), None)
    if signed is None:
        return SignOff(venue, day, overtaken=pending)
    differences = compare(signed.content)
    return SignOff(venue, day, DayStatus.CHANGED if differences else DayStatus.SIGNED_OFF, signed, differences, pending)


@dataclass(frozen=True)
class Clearing:
    """What clearers have to do with one venue's day."""

    is_clearer: bool = False  # The "venue" is itself a clearer, whose statement is tied to fills at other venues.
    reported: Set[str] = frozenset()  # The clearers whose statement of the day is in.
    awaited: Set[str] = frozenset()  # Those for whose statement this venue's fills wait.


def feeds(venue: Venue, day: date, now_us: int, clearing: Clearing) -> Iterator[Feed]:
    """Each source that has reported on the day or was due. A side with no such source is itself missing."""
    if clearing.is_clearer:
        yield Feed(f"statement ({venue.name})", "in" if venue.name in clearing.reported else "missing")
        return
    is_over = day_span_us(day, venue.settings)[1] <= now_us
    for is_firm, side in ((True, FIRM), (False, EXCHANGE)):
        due = [source for source in venue.sources(is_firm) if source.answers_for(day)]
        # A venue that has never sent a record of its own is known through the clearers alone.
        if not is_firm and not venue.sources(is_firm) and (clearing.reported or clearing.awaited):
            yield from (Feed(f"statement ({name})", "in") for name in sorted(clearing.reported - clearing.awaited))
        elif not due:
            yield Feed(side, "missing")
        for source in due:
            label = f"{side} ({source.name})"
            if source.live and not is_over:
                yield Feed(label, "live")
            else:
                yield Feed(label, "in" if day in source.reported else "missing")
    yield from (Feed(f"statement ({name})", "missing") for name in sorted(clearing.awaited))
