"""What this package puts on the log: sign-offs, failed verifications and packs."""

from collections.abc import Sequence
from datetime import date, datetime
from decimal import Decimal

import msgspec

from access.domain.proposals import Proposed, Status
from journal.domain.events import LogEvent
from journal.domain.packs import Member
from journal.domain.words import counted, price, words


def day_subject(venue: str, day: date) -> str:
    return f"day:{day}:{venue}"


class Carried(msgspec.Struct, frozen=True):
    """An open exception that a sign-off carries forward. The first release gave only its number and the reason."""

    id: int
    reason: str
    kind: str = ""
    symbol: str = ""
    value: Decimal | None = None
    currency: str | None = None

    def in_words(self) -> str:
        about = f" ({words(self.kind)}, {self.symbol}, {price(self.value)} {self.currency or 'in no currency'})"
        return f"Exception {self.id}{about if self.kind else ''}: “{self.reason}”"


class SignOffRequested(Proposed, frozen=True, kw_only=True):
    """What a supervisor puts forward. It keeps its own span, which a later change of zone does not move."""

    KIND = "sign-off.requested"
    TO_PROPOSE = TO_APPROVE = "sign-off"
    ENDED_BY = {f"sign-off.{status}": status for status in (Status.APPROVED, Status.REJECTED, Status.LAPSED)}

    venue: str
    day: date
    first_us: int
    end_us: int
    covers_seq: int  # It speaks for what was stored up to this entry,
    covers_us: int  # which was made at this time.
    carried: list[Carried]
    nil_sources: list[str]  # Those that the supervisor says had nothing to report.
    note: str

    def log_subject(self) -> str:
        return day_subject(self.venue, self.day)

    def log_tags(self) -> Sequence[str]:
        return [f"venue:{self.venue}"]

    def deed(self) -> str:
        return f"sign off {self.venue} {self.day}"

    def particulars(self) -> Sequence[str]:
        return [*filter(None, [self.note, self._nil_declaration()]), *(each.in_words() for each in self.carried)]

    def sentence(self) -> str:
        carried = f"{counted(len(self.carried), 'exception')} carried forward" if self.carried else "nothing open"
        return f"Put {self.venue} {self.day} forward for sign-off, with {carried}. {self._nil_declaration()}".rstrip()

    def remarks(self) -> Sequence[str]:
        return [self.note]

    def _nil_declaration(self) -> str:
        return f"Declared that {', '.join(self.nil_sources)} had nothing to report." if self.nil_sources else ""


class _EarlierSignOffEvent(LogEvent, frozen=True, kw_only=True):
    """Only read. The first release wrote these, before sign-off shared the second-person workflow."""

    venue: str
    day: date


class SignOffApproved(_EarlierSignOffEvent, frozen=True, kw_only=True):
    KIND = "sign-off.approved"

    requested_by: str
    one_person_desk: bool = False

    def sentence(self) -> str:
        second = "alone, as second approval is off" if self.one_person_desk else f"put forward by {self.requested_by}"
        return f"Approved the sign-off of {self.venue} {self.day}, {second}."


class SignOffRejected(_EarlierSignOffEvent, frozen=True, kw_only=True):
    KIND = "sign-off.rejected"

    requested_by: str
    reason: str

    def sentence(self) -> str:
        return f"Sent back the sign-off of {self.venue} {self.day} that {self.requested_by} put forward."

    def remarks(self) -> Sequence[str]:
        return [self.reason]


class SignOffLapsed(_EarlierSignOffEvent, frozen=True, kw_only=True):
    KIND = "sign-off.lapsed"

    cause: str

    def sentence(self) -> str:
        return f"Voided the sign-off of {self.venue} {self.day} before it was approved. {self.cause}"


class SignOffChanged(_EarlierSignOffEvent, frozen=True, kw_only=True):
    KIND = "sign-off.changed"

    cause: str

    def sentence(self) -> str:
        return f"Marked {self.venue} {self.day} as changed since its sign-off. {self.cause}"


class VerificationFailed(LogEvent, frozen=True, kw_only=True):
    """It is written once a later verification has passed."""

    KIND = "verification.failed"

    at: datetime
    finding: str

    def sentence(self) -> str:
        return (
            f"Found the store whole again. Verification had failed at {self.at:%Y-%m-%d %H:%M:%S} UTC: {self.finding}"
        )


class PackExported(LogEvent, frozen=True, kw_only=True):
    KIND = "pack.exported"

    first_seq: int
    last_seq: int
    first_day: str | None
    last_day: str | None
    members: dict[str, Member]

    def sentence(self) -> str:
        return f"Exported an audit pack of log entries {self.first_seq:,} to {self.last_seq:,}."
