"""What this package puts on the log. Each event is about the batch that holds its rows."""

from collections.abc import Sequence

import msgspec

from access.domain.proposals import Proposed
from journal.domain.events import LogEvent
from journal.domain.words import counted
from rebates.domain.terms import Cause, Membership, Version

TAG = "rebates"
_NAMES_SHOWN = 3


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + f" and {more:,} more" * (more > 0)


class RebateEvent(LogEvent, frozen=True, kw_only=True):
    batch: int | None = None  # The first release gave it in the subject alone.

    def log_subject(self) -> str:
        return f"batch:{self.batch}"

    def log_tags(self) -> Sequence[str]:
        return [TAG]


class Change(msgspec.Struct, frozen=True):
    name: str
    effective_from: str | None  # None if it holds from the beginning.


class TermsChanged(RebateEvent, frozen=True, kw_only=True):
    changes: Sequence[Change]

    def names(self) -> str:
        return _listed([change.name for change in self.changes])


class ProgrammeChanged(TermsChanged, frozen=True, kw_only=True):
    KIND = "rebates.programme-changed"

    def sentence(self) -> str:
        return f"Changed the terms of rebate programme {self.names()}."


class PartnersChanged(TermsChanged, frozen=True, kw_only=True):
    KIND = "rebates.partners-changed"

    def sentence(self) -> str:
        return f"Changed the terms of partner {self.names()}."


class ProposedFile(msgspec.Struct, frozen=True, kw_only=True):
    batch: int
    # Each with its line.
    versions: Sequence[tuple[int, Version]]
    memberships: Sequence[tuple[int, Membership]]


class CorrectionProposed(Proposed, frozen=True, kw_only=True):
    """A change of terms that alters what deals have earned."""

    KIND = "rebates.correction-proposed"
    TO_PROPOSE = TO_APPROVE = "manage-rebates"
    files: Sequence[ProposedFile]
    effect: Sequence[str]  # As it stood when it was proposed.

    def records(self) -> list[Version | Membership]:
        versions = [version for file in self.files for _, version in file.versions]
        return [*versions, *(member for file in self.files for _, member in file.memberships)]

    def log_subject(self) -> str:
        return f"batch:{self.files[0].batch}"

    def log_tags(self) -> Sequence[str]:
        return [TAG]

    def deed(self) -> str:
        return f"correct the rebate terms of {_listed([record.name for record in self.records()])}"

    def particulars(self) -> Sequence[str]:
        return self.effect


class PeriodClosed(RebateEvent, frozen=True, kw_only=True):
    KIND = "rebates.period-closed"
    programme: str
    period: str
    currency: str
    totals: dict[str, str]  # By partner.
    carried_forward: dict[str, str] = {}

    def sentence(self) -> str:
        return f"Closed {self.period} for the rebate programme {self.programme}."


class Decided(RebateEvent, frozen=True, kw_only=True):
    reason: str

    def remarks(self) -> Sequence[str]:
        return [self.reason]


class HoldsDismissed(Decided, frozen=True, kw_only=True):
    KIND = "rebates.holds-dismissed"
    rows: Sequence[int]

    def sentence(self) -> str:
        return f"Dismissed {counted(len(self.rows), 'held deal row')}."


class HoldsRestored(Decided, frozen=True, kw_only=True):
    KIND = "rebates.holds-restored"
    rows: Sequence[int]

    def sentence(self) -> str:
        return f"Restored {counted(len(self.rows), 'dismissed deal row')}."


class DealAccepted(Decided, frozen=True, kw_only=True):
    KIND = "rebates.deal-replaced"
    deal_id: str
    held_row: int
    cause: str = Cause.CONFLICT

    def sentence(self) -> str:
        if self.cause != Cause.CONFLICT:
            return f"Let the {self.cause} deal {self.deal_id} accrue."
        return f"Replaced deal {self.deal_id} with the row that conflicted with it."


class ChangeDecided(Decided, frozen=True, kw_only=True):
    """A change to what a closed statement earns."""

    partner: str
    programme: str
    period: str
    amount: str
    currency: str
    paid_in: str | None


class ChangeApproved(ChangeDecided, frozen=True, kw_only=True):
    KIND = "rebates.change-approved"

    def sentence(self) -> str:
        statement = f"{self.partner}'s closed {self.period}"
        return f"Approved {self.amount} {self.currency} on {statement}, to be paid in {self.paid_in}."


class ChangeDeclined(ChangeDecided, frozen=True, kw_only=True):
    KIND = "rebates.change-declined"

    def sentence(self) -> str:
        return f"Declined a change of {self.amount} {self.currency} to {self.partner}'s closed {self.period}."
