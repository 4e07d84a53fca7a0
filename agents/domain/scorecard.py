"""How each of an agent's answers has fared, as the log tells it."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from access.domain.roles import GATE
from escalation.domain import case_events as events
from escalation.domain.case_events import CaseEvent, Decided


class Outcome(StrEnum):
    CONFIRMED = "confirmed"
    CLOSED_ALONE = "closed_alone"
    REJECTED = "rejected"
    CLOSED_BY_RULE = "closed_by_rule"
    OVERTAKEN = "overtaken"  # New facts or a rival voided it before anybody decided.
    ESCALATED = "escalated"
    FAILED = "failed"
    UNDECIDED = "undecided"


_AGREES: dict[str | None, tuple[type[Decided], ...]] = {
    "suggest-match": (events.Linked, events.Matched),
    "suggest-break": (events.BreakConfirmed, events.WrittenOff),
}
ANSWERS = {each.KIND for each in (events.Suggested, events.AnswerRefused, events.AgentFailed, events.AgentTimedOut)}
SEQUELS = {
    *(each.KIND for each in (events.Linked, events.Matched, events.OrderRegistered, events.WrittenOff)),
    *(each.KIND for each in (events.BreakConfirmed, events.SuggestionRejected, events.Undone)),
    *(each.KIND for each in (events.Resolved, events.Revised, events.SuggestionWithdrawn)),
}


@dataclass(slots=True)
class Answer:
    """An unknown key and its missing pair are one answer. It has the fields of `agents.models.ScoredAnswer`."""

    seq: int
    at: datetime
    agent: str
    kind: str
    causes: str
    outcome: str
    case_ids: list[int]
    action: str | None = None
    key: str | None = None
    is_decided: bool = False
    wait_s: float | None = None


class Scorecard:
    def __init__(self, earlier: list[Answer]) -> None:
        """`earlier` are the answers that the coming events may be about, the oldest first."""
        self.latest = {case_id: answer for answer in earlier for case_id in answer.case_ids}
        self.changed: dict[int, Answer] = {}

    def add(self, event: CaseEvent, seq: int, actor: str, at: datetime) -> None:
        if isinstance(event, events.Unanswered):
            if (agent := event.agent or actor) != GATE.name:
                causes = ", ".join(event.causes)
                self.changed[seq] = Answer(seq, at, agent, event.at_stake.kind, causes, Outcome.FAILED, [])
        elif isinstance(event, events.Suggested):
            if not event.part_of:
                self._add_suggestion(event, seq, actor, at)
        elif answer := self.latest.get(event.id):
            _follow(answer, event, actor, at)
            self.changed[answer.seq] = answer

    def _add_suggestion(self, event: events.Suggested, seq: int, agent: str, at: datetime) -> None:
        said, causes = event.suggestion, ", ".join(event.causes)
        outcome = Outcome.ESCALATED if said.action == "escalate" else Outcome.UNDECIDED
        answer = Answer(seq, at, agent, event.at_stake.kind, causes, outcome, [*said.case_ids], said.action, said.key)
        for case_id in said.case_ids:
            if (replaced := self.latest.get(case_id)) and replaced.outcome == Outcome.UNDECIDED:
                replaced.outcome = Outcome.OVERTAKEN
                self.changed[replaced.seq] = replaced
            self.latest[case_id] = answer
        self.changed[seq] = answer


def _follow(answer: Answer, event: CaseEvent, actor: str, at: datetime) -> None:
    if isinstance(event, events.Undone):
        if answer.outcome in (Outcome.CONFIRMED, Outcome.CLOSED_ALONE):
            answer.outcome = Outcome.REJECTED
    elif isinstance(event, events.Resolved | events.Revised | events.SuggestionWithdrawn):
        if answer.outcome == Outcome.UNDECIDED:
            answer.outcome = Outcome.CLOSED_BY_RULE if isinstance(event, events.Resolved) else Outcome.OVERTAKEN
    elif not answer.is_decided:
        answer.is_decided = True
        if actor == GATE.name:
            answer.outcome = Outcome.CLOSED_ALONE
            return
        answer.wait_s = (at - answer.at).total_seconds()
        if answer.outcome == Outcome.UNDECIDED:
            agrees = isinstance(event, _AGREES[answer.action]) and event.decision.key in (None, answer.key)
            answer.outcome = Outcome.CONFIRMED if agrees else Outcome.REJECTED
