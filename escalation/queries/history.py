"""Exceptions as their log entries tell them."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from escalation.domain import lifecycle
from escalation.domain.case_events import (
    CASE_EVENTS,
    DECISION_EVENTS,
    PREFIX,
    BreakConfirmed,
    CaseEvent,
    Decided,
    Undone,
    subject_of,
)
from escalation.domain.state import CaseState
from escalation.models import Case
from journal.models import Entry

DECIDED = frozenset(decided.KIND for decided in DECISION_EVENTS.values())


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


def stored_states(case_ids: Collection[int] | None = None) -> dict[int, CaseState]:
    """These exceptions, or all, as the table has them."""
    found = Case.objects.all()
    if case_ids is not None:
        if not case_ids:
            return {}
        found = found.filter(id__in=RawSQL("SELECT unnest(%s::bigint[])", [list(case_ids)]))
    return {row["id"]: CaseState(**row) for row in found.values().iterator()}  # type: ignore[arg-type]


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
