"""Scores answers against what is known to be right."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Trial:
    label: str  # What kind of case it was.
    right_action: str
    right_order: str | None
    action: str | None  # None where the agent gave no answer that the gate would show.
    order: str | None

    @property
    def result(self) -> str:
        if self.action == "suggest-match":
            return "right" if (self.right_action, self.right_order) == (self.action, self.order) else "wrong match"
        if self.action == self.right_action:
            return "right"
        return {None: "no answer", "escalate": "escalated"}.get(self.action, "wrong break")


RESULTS = ("right", "escalated", "wrong match", "wrong break", "no answer")


@dataclass
class Marks:
    by_label: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    recoverable: int = 0
    recovered: int = 0

    @property
    def wrong_matches(self) -> int:
        return sum(results["wrong match"] for results in self.by_label.values())

    def __str__(self) -> str:
        share = f" ({self.recovered / self.recoverable:.1%})" if self.recoverable else ""
        return f"{self.recovered:,} of {self.recoverable:,} matches found{share}, {self.wrong_matches:,} wrong"


def mark(trials: Iterable[Trial]) -> Marks:
    marks = Marks()
    for trial in trials:
        marks.by_label[trial.label][trial.result] += 1
        if trial.right_action == "suggest-match":
            marks.recoverable += 1
            marks.recovered += trial.result == "right"
    return marks
