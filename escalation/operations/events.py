"""The one writer of exceptions: each change is an event on the log, and the table is their projection."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter, is_not
from typing import Any

import msgspec
from django.db import connection
from msgspec.structs import asdict, astuple

from escalation.domain import lifecycle
from escalation.domain.case_events import CaseEvent, Raised
from escalation.domain.state import CaseState, Status
from escalation.models import Case
from escalation.queries import history
from journal import bulk, log
from journal.models import Entry

_CASES_AT_ONCE = 20_000
_FIELDS = CaseState.__struct_fields__
_values_of = attrgetter(*_FIELDS)
_ROWS = "json_populate_recordset(NULL::escalation_case, %s::json)"
_INSERT = f"INSERT INTO escalation_case SELECT * FROM {_ROWS}"


@dataclass(slots=True)
class Change:
    case: Case  # For one that is being raised, an empty instance with its id.
    actor: str
    event: CaseEvent


def record(changes: Sequence[Change], *, are_current: bool = False) -> list[Entry]:
    """Logs the events and applies them, to the table and to the instances. Hold their venues' locks.

    With `are_current`, the instances have been read or confirmed under those locks, so they are not read again.
    """
    raised = {change.event.id for change in changes if isinstance(change.event, Raised)}
    known = {change.event.id: change.case for change in changes if change.event.id not in raised}
    if are_current:
        before = {case.id: CaseState(**dict(zip(_FIELDS, _values_of(case), strict=True))) for case in known.values()}
    else:
        before = history.stored_states(known)
    states = dict(before)
    entries = log.record_all((change.actor, change.event) for change in changes)
    for change, entry in zip(changes, entries, strict=True):
        state = states[change.event.id] = lifecycle.apply(
            states.get(change.event.id), change.event, entry.seq, entry.at
        )
        vars(change.case).update(asdict(state))
    # Closing comes first, as it may make room for another open exception on the same order.
    for status in (Status.RESOLVED, Status.OPEN):
        if ids := [case_id for case_id in before if states[case_id].status == status]:
            _update([before[case_id] for case_id in ids], [states[case_id] for case_id in ids])
    _write(_INSERT, [asdict(state) for state in states.values() if state.id in raised])
    return entries


def rebuild() -> None:
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM escalation_case")
    _write(_INSERT, list(map(asdict, history.states(history.entries().iterator()).values())))


def _update(before: list[CaseState], after: list[CaseState]) -> None:
    """Sends only the columns that an event has set, which are few. Every event sets the version."""
    old, new = (zip(*map(astuple, states), strict=True) for states in (before, after))
    changed = {name: now for name, was, now in zip(_FIELDS, old, new, strict=True) if any(map(is_not, was, now))}
    changed["id"] = tuple(state.id for state in after)
    columns = bulk.quoted(list(changed))
    _write(
        f"UPDATE escalation_case c SET ({columns}) = ROW(fresh.*) FROM (SELECT {columns} FROM {_ROWS}) fresh "
        "WHERE c.id = fresh.id",
        [dict(zip(changed, row, strict=True)) for row in zip(*changed.values(), strict=True)],
    )


def _write(statement: str, rows: list[dict[str, Any]]) -> None:
    with connection.cursor() as cursor:
        for start in range(0, len(rows), _CASES_AT_ONCE):
            cursor.execute(statement, [msgspec.json.encode(rows[start : start + _CASES_AT_ONCE]).decode()])
