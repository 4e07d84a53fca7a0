"""How each agent's answers have fared, as the log tells it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from operator import attrgetter
from statistics import median
from typing import NamedTuple

from access.domain.roles import GATE
from escalation.domain import case_events as events
from escalation.domain.case_events import CaseEvent, Decided
from escalation.domain.gate.suggestions import Suggestion

OUTCOMES = ("confirmed", "closed_alone", "rejected", "escalated", "failed", "undecided")
_AGREES: dict[str, tuple[type[Decided], ...]] = {
    "suggest-match": (events.Linked, events.Matched),
    "suggest-break": (events.BreakConfirmed, events.WrittenOff),
}
_FAILURES = (events.AnswerRefused, events.AgentFailed, events.AgentTimedOut)
_DECISIONS: tuple[type[CaseEvent], ...] = (*_AGREES["suggest-match"], *_AGREES["suggest-break"], events.OrderRegistered)
_READ: tuple[type[CaseEvent], ...] = (events.Suggested, events.SuggestionRejected, events.Undone, *_FAILURES)
KINDS = [each.KIND for each in (*_READ, *_DECISIONS)]


class Logged(NamedTuple):
    event: CaseEvent
    actor: str
    at: datetime


@dataclass
class Row:
    outcomes: Counter[str] = field(default_factory=Counter)
    waits: list[timedelta] = field(default_factory=list)

    @property
    def time_to_decision(self) -> timedelta | None:
        """The median, from the answer to a person's decision."""
        return timedelta(seconds=median(wait.total_seconds() for wait in self.waits)) if self.waits else None


@dataclass
class _Answer:
    key: tuple[str, str, str]
    at: datetime
    outcome: str
    suggestion: Suggestion | None = None
    wait: timedelta | None = None
    decided: bool = False


class Scorecard:
    """An unknown key and its missing pair are one answer."""

    def __init__(self) -> None:
        self._answers: list[_Answer] = []
        self._latest: dict[int, _Answer] = {}

    def add(self, logged: Iterable[Logged]) -> None:
        for event, actor, at in logged:
            if isinstance(event, events.Unanswered):
                if (agent := event.agent or actor) != GATE.name:
                    self._answers.append(_Answer(_key(agent, event), at, "failed"))
            elif isinstance(event, events.Suggested):
                if not event.part_of:
                    outcome = "escalated" if event.suggestion.action == "escalate" else "undecided"
                    self._answers.append(_Answer(_key(actor, event), at, outcome, event.suggestion))
                    self._latest |= dict.fromkeys(event.suggestion.case_ids, self._answers[-1])
            elif event.id in self._latest:
                _settle(self._latest[event.id], event, actor, at)

    def rows(self) -> dict[tuple[str, str, str], Row]:
        """By agent, class and causes."""
        rows: dict[tuple[str, str, str], Row] = defaultdict(Row)
        for (key, outcome), count in Counter(map(attrgetter("key", "outcome"), self._answers)).items():
            rows[key].outcomes[outcome] = count
        for answer in self._answers:
            if answer.wait is not None:
                rows[answer.key].waits.append(answer.wait)
        return dict(sorted(rows.items()))


def _key(agent: str, event: events.Suggested | events.Unanswered) -> tuple[str, str, str]:
    return agent, event.at_stake.kind, ", ".join(event.causes)


def _settle(answer: _Answer, event: CaseEvent, actor: str, at: datetime) -> None:
    if isinstance(event, events.Undone):
        if answer.outcome in ("confirmed", "closed_alone"):
            answer.outcome = "rejected"
        return
    if answer.decided:
        return
    answer.decided = True
    if actor == GATE.name:
        answer.outcome = "closed_alone"
        return
    answer.wait = at - answer.at
    if answer.outcome == "undecided" and (suggestion := answer.suggestion):
        agrees = isinstance(event, _AGREES[suggestion.action]) and event.decision.key in (None, suggestion.key)
        answer.outcome = "confirmed" if agrees else "rejected"
