"""How each agent's answers have fared, as the log tells it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from operator import attrgetter
from statistics import median
from typing import Any, NamedTuple

from access.domain.roles import GATE

OUTCOMES = ("confirmed", "closed_alone", "rejected", "escalated", "failed", "undecided")
FAILURES = ("proposal-refused", "agent-failed", "agent-timed-out")
_AGREES = {"suggest-match": ("linked", "matched"), "suggest-break": ("break-confirmed", "written-off")}
_DECISIONS = (*_AGREES["suggest-match"], *_AGREES["suggest-break"], "order-registered")
VERBS = ("suggested", "suggestion-rejected", "undone", *FAILURES, *_DECISIONS)


class Event(NamedTuple):
    verb: str
    actor: str
    at: datetime
    body: dict[str, Any]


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
    suggestion: dict[str, Any] = field(default_factory=dict)
    wait: timedelta | None = None
    decided: bool = False


class Scorecard:
    """An unknown key and its missing pair are one answer."""

    def __init__(self) -> None:
        self._answers: list[_Answer] = []
        self._latest: dict[int, _Answer] = {}

    def add(self, events: Iterable[Event]) -> None:
        for verb, actor, at, body in events:
            if verb in FAILURES or (verb == "suggested" and "part_of" not in body):
                answer = _answer(verb, actor, at, body)
                if answer.key[0] != GATE.name:
                    self._answers.append(answer)
                    self._latest |= dict.fromkeys(answer.suggestion.get("case_ids", ()), answer)
            elif verb != "suggested" and body["id"] in self._latest:
                _settle(self._latest[body["id"]], verb, actor, at, body)

    def rows(self) -> dict[tuple[str, str, str], Row]:
        """By agent, class and causes."""
        rows: dict[tuple[str, str, str], Row] = defaultdict(Row)
        for (key, outcome), count in Counter(map(attrgetter("key", "outcome"), self._answers)).items():
            rows[key].outcomes[outcome] = count
        for answer in self._answers:
            if answer.wait is not None:
                rows[answer.key].waits.append(answer.wait)
        return dict(sorted(rows.items()))


def _answer(verb: str, actor: str, at: datetime, body: dict[str, Any]) -> _Answer:
    key = (body.get("agent", actor), body["at_stake"]["kind"], ", ".join(body["causes"]))
    if verb in FAILURES:
        return _Answer(key, at, "failed")
    suggestion = body["set"]["suggestion"]
    kept = {name: suggestion[name] for name in ("action", "key", "case_ids") if name in suggestion}
    return _Answer(key, at, "escalated" if suggestion["action"] == "escalate" else "undecided", kept)


def _settle(answer: _Answer, verb: str, actor: str, at: datetime, body: dict[str, Any]) -> None:
    if verb == "undone":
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
    if answer.outcome == "undecided":
        same_order = body.get("decision", {}).get("key") in (None, answer.suggestion.get("key"))
        answer.outcome = "confirmed" if same_order and verb in _AGREES[answer.suggestion["action"]] else "rejected"
