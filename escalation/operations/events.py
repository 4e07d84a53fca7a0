"""The one writer of exceptions: each change is an event on the log, and the table is their projection."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from operator import is_not
from typing import Any

import msgspec
from django.contrib.postgres.fields import ArrayField
from django.db import connection
from msgspec.structs import asdict, astuple

from escalation.domain import lifecycle
from escalation.domain.case_events import CaseEvent, Raised
from escalation.domain.state import CaseState, Status
from escalation.models import Case
from escalation.queries import history
from journal import bulk, literals, log

Act = tuple[str, CaseEvent]  # Who, and what.

_CASES_AT_ONCE = 5_000
_FIELDS = CaseState.__struct_fields__
_COLUMNS = {field.name: field for field in Case._meta.fields}
_LITERALS: dict[str, Any] = {
    **{name: literals.array for name, field in _COLUMNS.items() if isinstance(field, ArrayField)},
    **dict.fromkeys(history.JSON_FIELDS, literals.json),
}


@dataclass(slots=True)
class Change:
    case: Case
    actor: str
    event: CaseEvent


def record(changes: Sequence[Change]) -> list[log.Written]:
    """As `append`, and it brings the instances up to date."""
    entries, states = _append([(change.actor, change.event) for change in changes], None)
    for change, state in zip(changes, states, strict=True):
        vars(change.case).update(asdict(state))
    return entries


def append(acts: Sequence[Act], current: Mapping[int, CaseState] | None = None) -> list[CaseState]:
    """Logs the events and applies them to the table. It gives each one's exception as it leaves it.

    Hold their venues' locks. Exceptions that are `current` have been read or confirmed under those locks.
    """
    return _append(acts, current)[1]


def _append(acts: Sequence[Act], current: Mapping[int, CaseState] | None) -> tuple[list[log.Written], list[CaseState]]:
    ids = [event.id for _, event in acts]
    raised = [event.id for _, event in acts if isinstance(event, Raised)]
    known = set(ids).difference(raised)
    before = history.stored_states(known) if current is None else {case_id: current[case_id] for case_id in known}
    latest, states = dict(before), []
    entries = log.append(acts)
    for case_id, (_, event), entry in zip(ids, acts, entries, strict=True):
        latest[case_id] = state = lifecycle.apply(latest.get(case_id), event, entry.seq, entry.at)
        states.append(state)
    # Closing comes first, as it may make room for another open exception on the same order.
    for status in (Status.RESOLVED, Status.OPEN):
        for some in _portions([case_id for case_id in sorted(known) if latest[case_id].status == status]):
            _update([before[case_id] for case_id in some], [latest[case_id] for case_id in some])
    for some in _portions(raised):
        _insert([latest[case_id] for case_id in some])
    return entries, states


def rebuild() -> None:
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM escalation_case")
    for states in history.every_state():
        _insert(list(states.values()))


def _portions(case_ids: list[int]) -> list[list[int]]:
    return [case_ids[start : start + _CASES_AT_ONCE] for start in range(0, len(case_ids), _CASES_AT_ONCE)]


def _by_field(states: Collection[CaseState]) -> dict[str, tuple[Any, ...]]:
    return dict(zip(_FIELDS, zip(*map(astuple, states), strict=True), strict=True))


def _insert(states: list[CaseState]) -> None:
    """Leaves out the columns that are null throughout, which a new exception's mostly are."""
    stated = {name: values for name, values in _by_field(states).items() if any(map(is_not, values, repeat(None)))}
    columns = [map(_LITERALS[name], values) if name in _LITERALS else values for name, values in stated.items()]
    statement = f"COPY escalation_case ({bulk.quoted(list(stated))}) FROM STDIN"
    with connection.wrap_database_errors, connection.cursor() as cursor, cursor.copy(statement) as copy:
        for row in zip(*columns, strict=True):
            copy.write_row(row)


def _update(before: list[CaseState], after: list[CaseState]) -> None:
    """Sends only the columns that an event has set, which are few. Every event sets the version."""
    old, new = _by_field(before), _by_field(after)
    names = [name for name in _FIELDS if any(map(is_not, old[name], new[name])) and name != "id"]
    sent = ["id", *names]
    typed = ", ".join(f"{bulk.quoted([name])} {_COLUMNS[name].db_type(connection)}" for name in sent)
    settings = ", ".join(f"{column} = fresh.{column}" for column in (bulk.quoted([name]) for name in names))
    rows = [dict(zip(sent, row, strict=True)) for row in zip(*map(new.__getitem__, sent), strict=True)]
    with connection.cursor() as cursor:
        cursor.execute(
            f"UPDATE escalation_case c SET {settings} FROM jsonb_to_recordset(%s::jsonb) AS fresh ({typed}) "
            "WHERE c.id = fresh.id",
            [msgspec.json.encode(rows).decode()],
        )
