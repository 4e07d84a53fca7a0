"""What this package puts on the log. Each event is about the batch that holds its rows."""

from collections.abc import Sequence

import msgspec

from journal.domain.events import LogEvent
from journal.domain.words import counted

TAG = "rebates"
_NAMES_SHOWN = 3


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
        more = len(self.changes) - _NAMES_SHOWN
        return ", ".join(change.name for change in self.changes[:_NAMES_SHOWN]) + f" and {more:,} more" * (more > 0)


class ProgrammeChanged(TermsChanged, frozen=True, kw_only=True):
    KIND = "rebates.programme-changed"

    def sentence(self) -> str:
        return f"Changed the terms of rebate programme {self.names()}."


class PartnersChanged(TermsChanged, frozen=True, kw_only=True):
    KIND = "rebates.partners-changed"

    def sentence(self) -> str:
        return f"Changed the terms of partner {self.names()}."


class PeriodClosed(RebateEvent, frozen=True, kw_only=True):
    KIND = "rebates.period-closed"
    programme: str
    period: str
    currency: str
    totals: dict[str, str]  # By partner.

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


class DealReplaced(Decided, frozen=True, kw_only=True):
    KIND = "rebates.deal-replaced"
    deal_id: str
    held_row: int

    def sentence(self) -> str:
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
