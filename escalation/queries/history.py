"""Exceptions as their log entries tell them."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

import msgspec
from django.db import connection
from django.db.models import JSONField, QuerySet

from escalation.domain import lifecycle
from escalation.domain.case_events import (
    CASE_EVENTS,
    DECISION_EVENTS,
    PREFIX,
    BreakConfirmed,
    CaseEvent,
    Decided,
    Undone,
    id_in,
    subject_of,
)
from escalation.domain.state import CaseState
from escalation.models import Case
from journal import bulk, literals
from journal.models import Entry

DECIDED = frozenset(decided.KIND for decided in DECISION_EVENTS.values())
JSON_FIELDS = tuple(field.name for field in Case._meta.fields if isinstance(field, JSONField))

_FIELDS = CaseState.__struct_fields__
_COLUMNS = bulk.quoted(_FIELDS)
_ROWS_AT_ONCE = 1_000


class Step(NamedTuple):
    """One event of an exception, with the exception on either side of it."""

    entry: Entry
    event: CaseEvent
    before: CaseState | None
    after: CaseState


class StandingDecision(NamedTuple):
    entry: Entry
    event: Decided


def entries() -> QuerySet[Entry]:
    return Entry.objects.filter(kind__startswith=PREFIX).order_by("seq")


def of_case(case_id: int) -> QuerySet[Entry]:
    return Entry.objects.filter(subject=subject_of(case_id)).order_by("seq")


def of_cases(case_ids: Iterable[int]) -> QuerySet[Entry]:
    return Entry.objects.filter(subject__in=list(map(subject_of, case_ids))).order_by("seq")


def steps(told: Iterable[Entry]) -> Iterator[Step]:
    """Replays entries, which must be in order and start with each exception's raising."""
    latest: dict[int, CaseState] = {}
    for entry in told:
        event = entry.read(CASE_EVENTS)
        before = latest.get(event.id)
        after = latest[event.id] = lifecycle.apply(before, event, entry.seq, entry.at)
        yield Step(entry, event, before, after)


def states(told: Iterable[Entry]) -> dict[int, CaseState]:
    """The exceptions as these entries leave them."""
    return {step.after.id: step.after for step in steps(told)}


def every_state() -> Iterator[dict[int, CaseState]]:
    """All exceptions as the whole log leaves them, in order of id, as many at a time as fit comfortably in memory."""
    case_ids = sorted(map(id_in, entries().order_by().values_list("subject", flat=True).distinct().iterator()))
    for start in range(0, len(case_ids), _ROWS_AT_ONCE):
        yield states(of_cases(case_ids[start : start + _ROWS_AT_ONCE]).filter(kind__startswith=PREFIX))


def stored_states(case_ids: Collection[int] | None = None) -> dict[int, CaseState]:
    """These exceptions, or all, as the table has them. It is several times quicker than making model instances."""
    if case_ids is None:
        return states_where("true")
    return states_where("id = ANY(%s::bigint[])", literals.array(list(case_ids))) if case_ids else {}


def states_where(condition: str, *params: Any) -> dict[int, CaseState]:
    found = {}
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {_COLUMNS} FROM escalation_case c WHERE {condition}", params)
        while rows := cursor.fetchmany(_ROWS_AT_ONCE):
            for row in rows:
                fields = dict(zip(_FIELDS, row, strict=True))
                for name in JSON_FIELDS:
                    fields[name] = fields[name] and msgspec.json.decode(fields[name])
                found[fields["id"]] = CaseState(**fields)
    return found


def standing_decisions(case_ids: Iterable[int]) -> dict[int, StandingDecision]:
    """The latest decision on each of these exceptions that has not been undone."""
    standing: dict[int, StandingDecision] = {}
    for entry in of_cases(case_ids).filter(kind__in=[*DECIDED, Undone.KIND]):
        event = entry.read(CASE_EVENTS)
        if isinstance(event, Undone):
            standing.pop(event.undoes, None)
        elif isinstance(event, Decided):
            standing[entry.seq] = StandingDecision(entry, event)
    return {decision.event.id: decision for decision in standing.values()}


def confirmed_breaks(case_ids: Iterable[int]) -> dict[int, int]:
    """Those that somebody has confirmed as a break, and has not personally taken back, with the entry of that."""
    found = of_cases(case_ids).filter(kind=BreakConfirmed.KIND)
    confirmations = {(entry.seq, entry.actor): entry.read(BreakConfirmed).id for entry in found}
    undoings = of_cases(confirmations.values()).filter(kind=Undone.KIND)
    undone = {(entry.read(Undone).undoes, entry.actor) for entry in undoings}
    return {case_id: seq for (seq, by), case_id in confirmations.items() if (seq, by) not in undone}
