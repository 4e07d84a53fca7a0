"""What this package puts on the log, and what it reads from others' entries."""

from collections.abc import Sequence

import msgspec

from journal.domain.events import LogEvent
from journal.domain.log_events import BatchEvent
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


class Directive(msgspec.Struct, frozen=True):
    """What a decision tells the fold to do with some fills."""

    kind: str  # A value of Ruling.Kind.
    fill_ids: Sequence[int]
    key: str | None = None  # For a link or an alias.


class Binding(msgspec.Struct, frozen=True):
    """The fields that an event of any kind must have to bind the fold, so that its rulings can be verified."""

    directives: Sequence[Directive] = ()
    revokes: int | None = None  # The entry whose directives no longer hold.
