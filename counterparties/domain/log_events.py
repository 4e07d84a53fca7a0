"""What this package puts on the log. What it does to each exception is among the exceptions' own events."""

from collections.abc import Sequence

from escalation.domain.case_events import KeptFile
from journal.domain.events import LogEvent
from journal.domain.words import counted


def subject_of(counterparty: str) -> str:
    return f"counterparty:{counterparty}"


class CounterpartyEvent(LogEvent, frozen=True, kw_only=True):
    counterparty: str

    def log_subject(self) -> str:
        return subject_of(self.counterparty)


class ContactsSet(CounterpartyEvent, frozen=True, kw_only=True):
    KIND = "counterparty.contacts-set"

    addresses: tuple[str, ...] = ()
    answer_hours: int = 24

    def sentence(self) -> str:
        who = ", ".join(self.addresses) or "nobody"
        return f"Set the contacts of {self.counterparty} to {who}, with {counted(self.answer_hours, 'hour')} to answer."


class BreaksSent(CounterpartyEvent, frozen=True, kw_only=True):
    KIND = "counterparty.breaks-sent"

    case_ids: tuple[int, ...]
    venues: tuple[str, ...]
    to: tuple[str, ...]  # Those whose mail was accepted. There are none if the person sent the workbook themselves.
    message: str
    file: KeptFile

    def log_tags(self) -> Sequence[str]:
        return [f"venue:{venue}" for venue in self.venues]

    def sentence(self) -> str:
        how = f"by e-mail to {', '.join(self.to)}" if self.to else "by other means than Tieout's e-mail"
        return f"Sent {counted(len(self.case_ids), 'break')} to {self.counterparty}, {how}."

    def remarks(self) -> Sequence[str]:
        return [self.message]
