import threading
from datetime import date, timedelta
from typing import Any

from agents.domain import scorecard
from escalation.domain.case_events import CASE_EVENTS
from escalation.queries import agent_turns as gate
from journal import queries
from journal.models import Entry

DAYS = 30
MOST_ENTRIES = 50_000


class _Reader:
    """Follows the log from one request to the next, so that each pays only for the entries since."""

    _day: date
    _card: scorecard.Scorecard
    _count: int
    _last: Entry | None

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._start_again(date.min)

    def rows(self) -> dict[tuple[str, str, str], scorecard.Row]:
        with self._lock:
            now = queries.now()
            same_log = self._last is None or Entry.objects.filter(seq=self._last.seq, hash=self._last.hash).exists()
            if now.date() != self._day or self._count > 2 * MOST_ENTRIES or not same_log:
                self._start_again(now.date())
            since = self._last.seq if self._last else queries.seq_at(now - timedelta(days=DAYS))
            found = Entry.objects.filter(kind__in=scorecard.KINDS, seq__gt=since)
            entries = list(found.order_by("-seq").defer("subject")[:MOST_ENTRIES])[::-1]
            if len(entries) == MOST_ENTRIES:
                self._start_again(now.date())
            self._card.add(scorecard.Logged(e.read(CASE_EVENTS), e.actor, e.at) for e in entries)
            if entries:
                self._last, self._count = entries[-1], self._count + len(entries)
            return self._card.rows()

    def _start_again(self, day: date) -> None:
        self._day, self._card, self._count = day, scorecard.Scorecard(), 0
        self._last = None


_reader = _Reader()


def rows() -> list[dict[str, Any]]:
    """Of the last days, or of the latest entries where there are more than can be read at once."""
    return [
        {
            "agent": agent,
            "kind": kind,
            "causes": causes,
            **{outcome: row.outcomes[outcome] for outcome in scorecard.OUTCOMES},
            "time_to_decision": row.time_to_decision,
        }
        for (agent, kind, causes), row in _reader.rows().items()
    ]


def autonomy() -> dict[str, Any]:
    """The switch, and how much of each limit has been used today."""
    leash, switched = gate.leash(queries.now()), gate.last_switch()
    return {
        "stopped": leash.stopped,
        "switched_by": switched and switched.actor,
        "switched_at": switched and switched.at,
        "agents": gate.agents_in_turn(leash.policy),
        "limits": [
            {"currency": name, "limit": each.unilateral, "cap": each.daily_cap, "used": leash.spent_today.get(name, 0)}
            for name, each in leash.policy.thresholds.items()
            if each.unilateral
        ],
    }
