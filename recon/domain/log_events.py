"""What this package puts on the log, and what it reads from others' entries."""

from collections.abc import Sequence
from datetime import date

import msgspec

from journal.domain.events import LogEvent
from journal.domain.log_events import BatchEvent
from journal.domain.words import counted
from recon.domain.settings import Settings


class BatchWithdrawn(BatchEvent, frozen=True, kw_only=True):
    KIND = "batch.withdrawn"
    reason: str

    def sentence(self) -> str:
        return f"Withdrew {self.name}. Its rows stay stored, and no longer count."

    def remarks(self) -> Sequence[str]:
        return [self.reason]


class BatchCompleted(BatchEvent, frozen=True, kw_only=True):
    KIND = "batch.complete"

    def sentence(self) -> str:
        return f"Declared {self.name} complete, which ends its grace."


class StatementRestated(BatchEvent, frozen=True, kw_only=True):
    KIND = "statement.restated"
    replaced_id: int
    replaced_name: str
    venue: str
    dates: list[date]
    # Counts of rows.
    unchanged: int
    changed: int
    removed: int
    added: int

    def log_tags(self) -> Sequence[str]:
        return [f"venue:{self.venue}"]

    def sentence(self) -> str:
        days = str(self.dates[0]) if len(self.dates) == 1 else f"{self.dates[0]} to {self.dates[-1]}"
        rows = (
            f"{self.unchanged:,} unchanged, {self.changed:,} changed, {self.removed:,} taken out, {self.added:,} added"
        )
        return f"Replaced rows of {self.replaced_name} for {days} with those of {self.name}: {rows}."


class RowsOmitted(BatchEvent, frozen=True, kw_only=True):
    """A file repeats some rows of another, and omits others that it is not sure to have taken out."""

    KIND = "statement.omitted"
    other_id: int
    other_name: str
    venues: list[str]
    rows: int
    examples: list[str]
    in_doubt: bool

    def log_tags(self) -> Sequence[str]:
        return [f"venue:{venue}" for venue in self.venues]

    def sentence(self) -> str:
        named = ", ".join(self.examples) + (" and more" if self.rows > len(self.examples) else "")
        found = f"Found that {self.name} repeats part of {self.other_name} and omits {counted(self.rows, 'row')}"
        if self.in_doubt:
            return f"{found} ({named}). The files do not show whether that is an extract or a correction."
        return f"{found} ({named}). Took it for an extract, so what it omits still counts."


class SettingsChanged(LogEvent, frozen=True, kw_only=True):
    KIND = "settings.changed"
    settings: Settings  # The whole new document.
    previous: int
    altered_venues: tuple[str, ...] = ()
    proposal: int | None = None
    proposed_by: str | None = None
    reason: str = ""

    def log_subject(self) -> str:
        return "settings"

    def log_tags(self) -> Sequence[str]:
        return [f"venue:{venue}" for venue in self.altered_venues]

    def sentence(self) -> str:
        return "Put a new version of the settings in force."

    def remarks(self) -> Sequence[str]:
        return [self.reason]


class AccountsPaired(LogEvent, frozen=True, kw_only=True):
    KIND = "accounts.paired"
    source: str
    pairs: dict[str, str]  # Its name for each account, and the firm's.

    def log_subject(self) -> str:
        return "accounts"

    def sentence(self) -> str:
        pairs = ", ".join(f"{theirs} is {ours}" for theirs, ours in self.pairs.items())
        return f"Paired the accounts of source {self.source} with the firm's, by where most fills are: {pairs}."


class AccountsTied(LogEvent, frozen=True, kw_only=True):
    KIND = "accounts.tied"
    source: str
    account: str
    candidates: list[str]

    def log_subject(self) -> str:
        return "accounts"

    def sentence(self) -> str:
        tie = "it fits them equally well" if len(self.candidates) > 1 else "another account fits that equally well"
        return (
            f"Could not tell whether account {self.account} of source {self.source} is the firm's "
            f"{' or '.join(self.candidates)}: {tie}. Say which it is in the source's setting `accounts`."
        )


class ChargeSign(msgspec.Struct, frozen=True):
    venue: str
    side: str
    source: str
    negative: bool


class ChargeSignsLearnt(LogEvent, frozen=True, kw_only=True):
    KIND = "charge-signs.learnt"
    sources: list[ChargeSign]

    def log_subject(self) -> str:
        return "fees"

    def sentence(self) -> str:
        negative = sorted(
            {f"{each.side} source {each.source} at {each.venue}" for each in self.sources if each.negative}
        )
        if negative:
            return f"Found that charges are written as negative by {', '.join(negative)}."
        return (
            f"Found that charges are written as positive at {', '.join(sorted({each.venue for each in self.sources}))}."
        )


class BookingOvertaken(LogEvent, frozen=True, kw_only=True):
    KIND = "adjustment.overtaken"
    decision: int

    def log_subject(self) -> str:
        return "positions"

    def sentence(self) -> str:
        return f"Stopped counting the adjustment of entry {self.decision}: the firm's own positions no longer need it."


class Directive(msgspec.Struct, frozen=True):
    """What a decision tells the fold to do with some fills."""

    kind: str  # A value of Ruling.Kind.
    fill_ids: Sequence[int]
    key: str | None = None  # For a link or an alias.


class Binding(msgspec.Struct, frozen=True):
    """The fields that an event of any kind must have to bind the fold, so that its rulings can be verified."""

    directives: Sequence[Directive] = ()
    revokes: int | None = None  # The entry whose directives no longer hold.
