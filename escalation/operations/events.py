"""The one writer of exceptions: each change is an event on the log, and the table is their projection."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import msgspec
from django.db import connection

from escalation.domain import lifecycle
from escalation.domain.case_events import CaseEvent, Raised
from escalation.domain.state import CaseState, Status
from escalation.models import Case
from escalation.queries import history
from journal import bulk, log
from journal.models import Entry

_CASES_AT_ONCE = 20_000
_COLUMNS = bulk.quoted([field.column for field in Case._meta.fields if field.column])
_ROWS = "json_populate_recordset(NULL::escalation_case, %s::json)"
_INSERT = f"INSERT INTO escalation_case SELECT * FROM {_ROWS}"
_UPDATE = f"UPDATE escalation_case c SET ({_COLUMNS}) = ROW(fresh.*) FROM (SELECT {_COLUMNS} FROM {_ROWS}) fresh"


@dataclass(slots=True)
class Change:
    case: Case  # For one that is being raised, an empty instance with its id.
    actor: str
    event: CaseEvent


def record(changes: Sequence[Change]) -> list[Entry]:
    """Logs the events and applies them, to the table and to the instances. Hold their venues' locks."""
    raised = {change.event.id for change in changes if isinstance(change.event, Raised)}
    states = history.stored_states({change.event.id for change in changes} - raised)
    entries = log.record_all((change.actor, change.event) for change in changes)
    for change, entry in zip(changes, entries, strict=True):
        state = states[change.event.id] = lifecycle.apply(
            states.get(change.event.id), change.event, entry.seq, entry.at
        )
        vars(change.case).update(msgspec.structs.asdict(state))
    changed = [state for state in states.values() if state.id not in raised]
    # Closing comes first, as it may make room for another open exception on the same order.
    for status in (Status.RESOLVED, Status.OPEN):
        _write(f"{_UPDATE} WHERE c.id = fresh.id", [state for state in changed if state.status == status])
    _write(_INSERT, [state for state in states.values() if state.id in raised])
    return entries


def rebuild() -> None:
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM escalation_case")
    _write(_INSERT, history.states(history.entries().iterator()).values())


def _write(statement: str, states: Collection[CaseState]) -> None:
    rows = list(map(msgspec.structs.asdict, states))
    with connection.cursor() as cursor:
        for start in range(0, len(rows), _CASES_AT_ONCE):
            cursor.execute(statement, [msgspec.json.encode(rows[start : start + _CASES_AT_ONCE]).decode()])
