"""Which exceptions are in each queue, and which one a person should see next."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from functools import cached_property

from django.db.models import Count, Q, QuerySet

from access.domain.roles import Actor
from escalation.models import TOUCHED, Case
from escalation.queries import cases
from journal.queries import time_of
from recon.domain.numbers import EXACT
from workbench.kit.api.paging import beyond
from workbench.models import SavedView

BY_THRESHOLD = {
    "over-fill": "Over-fill",
    "size": "Size",
    "risk": "Risk",
    "complexity": "Complexity",
    "below-threshold": "Below threshold",
}
BY_STATE = {
    "awaiting-approval": "Second approval",
    "awaiting-correction": "Awaiting correction",
    "awaiting-answer": "Awaiting answer",
    "to-chase": "To chase",
    "escalated": "Escalated",
    "mine": "Mine",
    "overdue": "Overdue",
}
LABELS = BY_THRESHOLD | BY_STATE

_OPEN = Q(status=Case.Status.OPEN)


@dataclass(frozen=True)
class Desk:
    """The queues as one person sees them at one moment."""

    actor: Actor
    now: datetime
    _searches: dict[tuple[object, str], Q] = field(default_factory=dict)

    def held_by(self, name: str) -> Q:
        return Q(owner=name) & ~self.unheld()

    def unheld(self) -> Q:
        return Q(owner=None) | Q(claimed_until__lte=self.now)

    def condition(self, queue: str) -> Q:
        if queue in BY_THRESHOLD:
            return _OPEN & Q(queue=queue, escalated=False) & self._undecided()
        proposed = Q(proposal__isnull=False) | Q(id__in=self.partner_ids)
        by_state = {
            "awaiting-approval": proposed,
            "awaiting-correction": Q(break_reason__isnull=False) & ~proposed,
            "awaiting-answer": Q(answer_due_at__isnull=False),
            "to-chase": Q(answer_due_at__lt=self.now),
            "escalated": Q(escalated=True) & ~proposed,
            "mine": self.held_by(self.actor.name),
            "overdue": Q(due_at__lt=self.now),
        }
        return _OPEN & by_state[queue]

    def counts(self, among: QuerySet[Case]) -> dict[str, int]:
        """The size of each queue, and under "open" of them all."""
        among = among.filter(_OPEN).order_by()
        found: Counter[str] = Counter()
        # Most are untouched and in the queue that they were routed to, so all are counted so, from an index alone.
        for queue, count in among.values_list("queue").annotate(count=Count("*")):
            found.update({queue: count, "open": count})
        found["overdue"] = among.filter(self.condition("overdue")).count()
        touched = among.filter(TOUCHED | Q(id__in=self.partner_ids)).values_list("queue")
        tests = {queue: Count("id", filter=self.condition(queue)) for queue in BY_STATE if queue != "overdue"}
        gone = Count("id", filter=~self._undecided() | Q(escalated=True))
        for queue, moved_on, *counts in touched.annotate(gone=gone, **tests):
            found[queue] -= moved_on
            found.update(dict(zip(tests, counts, strict=True)))
        return {name: found[name] for name in ("open", *LABELS)}

    def workable(self, queue: str) -> Q:
        """What this person could act on now. Going to the next exception skips the rest."""
        if not self.actor.may("decide"):
            return Q()
        if queue == "awaiting-approval":
            return Q(proposal__isnull=False) & ~Q(proposal__by=self.actor.name)
        free = self.unheld() | Q(owner=self.actor.name)
        if queue in ("awaiting-correction", "awaiting-answer", "to-chase"):
            return free
        return free & self._undecided() & (Q() if self.actor.may("decide-escalated") else Q(escalated=False))

    def sought(self, find: Callable[[str], Q], text: str) -> Q:
        """A page filters several times, and need search only once."""
        if (find, text) not in self._searches:
            self._searches[find, text] = find(text)
        return self._searches[find, text]

    def _undecided(self) -> Q:
        return Q(proposal__isnull=True, break_reason=None) & ~Q(id__in=self.partner_ids)

    @cached_property
    def partner_ids(self) -> list[int]:
        """The exceptions that another one's proposed decision would settle."""
        return list(cases.proposed_with_others())


def neighbour(listed: QuerySet[Case], case: Case, *, backwards: bool = False) -> int | None:
    """The exception after this one in an ordered list, going round at its end."""
    columns = [str(column) for column in listed.query.order_by]
    others = (listed.reverse() if backwards else listed).exclude(id=case.id).values_list("id", flat=True)
    place = [str(getattr(case, column.removeprefix("-"))) for column in columns]
    return others.filter(beyond(columns, place, backwards)).first() or others.first()


def ids_raised_by(listed: QuerySet[Case], version: int | None, most: int) -> list[int]:
    """A selection of all that match never takes in an exception that was raised after the list was seen."""
    seen_at = time_of(version) if version else None
    seen = listed.filter(raised_at__lte=seen_at) if seen_at else listed
    return list(seen.values_list("id", flat=True)[: most + 1])


def values_by_currency(among: Iterable[Case]) -> list[tuple[str | None, Decimal]]:
    totals: dict[str | None, Decimal] = {}
    for case in among:
        totals[case.currency] = EXACT.add(totals.get(case.currency, 0), case.value)
    return sorted(totals.items(), key=lambda total: total[0] or "")


def saved_views(actor: Actor) -> QuerySet[SavedView]:
    return SavedView.objects.filter(owner=actor.name).order_by("name", "id")
