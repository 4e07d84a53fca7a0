"""What this package puts on the log."""

from collections.abc import Sequence

from journal.domain.events import LogEvent
from journal.domain.words import counted


class RowEvent(LogEvent, frozen=True, kw_only=True):
    """What became of a quarantined row. Its state is the last word of the kind of its latest event."""

    row: int
    batch: int
    line: int

    def log_subject(self) -> str:
        return f"row:{self.row}"

    def log_tags(self) -> Sequence[str]:
        return [f"batch:{self.batch}"]


class RowCorrected(RowEvent, frozen=True, kw_only=True):
    KIND = "row.corrected"
    correction: int  # The batch that holds the corrected row.
    changed: dict[str, tuple[str, str]]  # By column: before and after.

    def sentence(self) -> str:
        changes = "; ".join(f"{name} from “{before}” to “{after}”" for name, (before, after) in self.changed.items())
        return f"Corrected the quarantined line {self.line} of batch {self.batch}{': ' * bool(changes)}{changes}."


class RowDismissed(RowEvent, frozen=True, kw_only=True):
    KIND = "row.dismissed"
    reason: str

    def sentence(self) -> str:
        return f"Dismissed the quarantined line {self.line} of batch {self.batch}."

    def remarks(self) -> Sequence[str]:
        return [self.reason]


class RowPutBack(RowEvent, frozen=True, kw_only=True):
    """Its correction was withdrawn, or its dismissal was taken back."""

    KIND = "row.quarantined"
    reason: str

    def sentence(self) -> str:
        return f"Put line {self.line} of batch {self.batch} back in quarantine."

    def remarks(self) -> Sequence[str]:
        return [self.reason]


class FeedEvent(LogEvent, frozen=True, kw_only=True):
    outage: int | None = None  # The first release gave it in the subject alone.
    venue: str
    side: str
    source: str

    def log_subject(self) -> str:
        return f"outage:{self.outage}"

    def log_tags(self) -> Sequence[str]:
        return [f"venue:{self.venue}"]


class FeedSilent(FeedEvent, frozen=True, kw_only=True):
    KIND = "feed.silent"
    since: str

    def sentence(self) -> str:
        return f"Found that the {self.venue} {self.side} feed had been silent since {self.since}."


class FeedRecovered(FeedEvent, frozen=True, kw_only=True):
    KIND = "feed.recovered"
    unexplained: int

    def sentence(self) -> str:
        left = counted(self.unexplained, "exception")
        return f"Found the {self.venue} {self.side} feed sending again, with {left} unexplained."
