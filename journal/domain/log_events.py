"""What the journal itself puts on the log."""

from collections.abc import Sequence

from journal.domain.events import LogEvent

SIGNING_KEY = "signing-key"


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
