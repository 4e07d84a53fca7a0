"""What the journal itself puts on the log."""

from collections.abc import Sequence
from typing import Any

import msgspec

from journal.domain.events import LogEvent
from journal.domain.words import counted

SIGNING_KEY = "signing-key"
# Words for what the readers of trading files put in a batch's details.
_INPUTS = {
    "orders": "the firm's orders",
    "firm": "the firm's fills",
    "exchange": "the venue's fills",
    "clearing": "a clearer's statement",
}
_COUNTED = {"fills": "fill", "orders": "order row", "samples": "clock sample", "quarantined": "quarantined row"}


class PartDigest(msgspec.Struct, frozen=True):
    table: str  # The `LOG_NAME` of its rows.
    columns: list[str]
    first_id: int
    count: int
    sha256: str


class BatchEvent(LogEvent, frozen=True, kw_only=True):
    id: int
    name: str

    def log_subject(self) -> str:
        return f"batch:{self.id}"


class BatchStored(BatchEvent, frozen=True, kw_only=True):
    """The one kind of entry that vouches for bytes outside itself."""

    KIND = "batch.stored"
    format: str
    fingerprint: str
    details: dict[str, Any]
    original_sha256: str
    parts: list[PartDigest]
    tags: tuple[str, ...] = ()

    def log_tags(self) -> Sequence[str]:
        return self.tags

    def sentence(self) -> str:
        counts = [counted(self.details[name], noun) for name, noun in _COUNTED.items() if self.details.get(name)]
        holding = ", ".join(counts) or counted(sum(part.count for part in self.parts), "row")
        what = _INPUTS.get(self.details.get("kind", ""))
        return f"Stored {self.name}{f' as {what}' if what else ''}: {holding}."


class KeyEvent(LogEvent, frozen=True, kw_only=True):
    fingerprint: str  # Of the key that signs checkpoints from now on.

    def log_subject(self) -> str:
        return SIGNING_KEY


class KeyCreated(KeyEvent, frozen=True, kw_only=True):
    KIND = "signing-key.created"

    def sentence(self) -> str:
        return f"Made the key that signs checkpoints. Its fingerprint starts {self.fingerprint:.16}."


class KeyRotated(KeyEvent, frozen=True, kw_only=True):
    KIND = "signing-key.rotated"
    previous: str | None

    def sentence(self) -> str:
        return f"Replaced the key that signs checkpoints. The new fingerprint starts {self.fingerprint:.16}."


class CheckpointsRestarted(KeyEvent, frozen=True, kw_only=True):
    KIND = "checkpoints.restarted"
    reason: str
    finding: str

    def sentence(self) -> str:
        return f"Started the checkpoints again, accepting this finding: {self.finding}"

    def remarks(self) -> Sequence[str]:
        return [self.reason]
