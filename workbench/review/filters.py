"""The filters of the list of exceptions. Pages, the API and "all that match" read the same query string."""

from collections.abc import Collection
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property
from typing import Any

import django_filters as filters
from django import forms
from django.db.models import Q, QuerySet
from django.http import QueryDict

from counterparties.queries import directory
from escalation.models import Case
from escalation.queries import search
from journal import queries
from journal.domain.time import to_us
from journal.errors import Refused
from recon.domain.findings import Cause, FindingClass
from recon.models.feeds import SILENT_ROUTE_ENDING
from workbench.kit.forms import choices
from workbench.review import queues
from workbench.review.queues import Desk

CLASSES = tuple(kind.value for kind in FindingClass)
CAUSES = tuple(cause.value for cause in Cause)
_SORTED_BY = {"due": "due_at", "value": "value", "id": "id", "venue": "venue", "symbol": "symbol", "time": "first_us"}
SORTS = [sign + name for name in _SORTED_BY for sign in ("", "-")]
NOBODY = "nobody"
NOT_GIVEN = "(not given)"
NOT_HELD = "ordinary"
_MINUTES = {"min_value": 0, "max_value": 10**8}

Cases = QuerySet[Case]


class CaseFilter(filters.FilterSet):
    base_filters: dict[str, filters.Filter]

    q = filters.CharFilter(method="by_any_id", label="Any id or symbol", max_length=300)
    queue = filters.ChoiceFilter(choices=list(queues.LABELS.items()), method="by_queue", widget=forms.HiddenInput)
    status = filters.ChoiceFilter(choices=choices([*Case.Status, "any"]), method="by_status", empty_label=None)
    cause = filters.ChoiceFilter(choices=choices(CAUSES), method="by_cause", label="Cause", empty_label="Any cause")
    causes = filters.CharFilter(method="by_causes", label="Exactly these causes, with commas between")
    venue = filters.CharFilter()
    venues = filters.CharFilter(method="by_venues", label="Any of these venues, with commas between")
    symbol = filters.CharFilter(method="by_name", label=f"Its symbol, or {NOT_GIVEN}")
    currency = filters.CharFilter(method="by_name", label=f"Its currency, or {NOT_GIVEN}")
    suggested = filters.ChoiceFilter(
        choices=[("match", "Match suggested"), ("break", "Break suggested")],
        method="by_suggestion",
        empty_label="Any suggestion",
    )
    key = filters.CharFilter()
    tier = filters.CharFilter()
    route = filters.CharFilter(method="by_route", label=f"Its route, or {NOT_HELD} for any but a silent feed's")
    owner = filters.CharFilter(method="by_owner", label=f"Who holds it, or {NOBODY}")
    counterparty = filters.CharFilter(method="by_counterparty", label="The venue or clearer that it can be sent to")
    awaiting = filters.CharFilter(method="by_awaited_answer", label="A counterparty whose answer is awaited")
    chase = filters.CharFilter(method="by_late_answer", label="A counterparty whose answer is late")
    min_value = filters.NumberFilter("value", "gte")
    since = filters.IsoDateTimeFilter(method="by_time", label="Its first fill is at or after")
    until = filters.IsoDateTimeFilter(method="by_time", label="Its first fill is at or before")
    older = filters.NumberFilter(method="by_age", label="Raised at least so many minutes ago", **_MINUTES)
    younger = filters.NumberFilter(method="by_age", label="Raised under so many minutes ago", **_MINUTES)
    sort = filters.ChoiceFilter(choices=[(sort, sort) for sort in SORTS], method="in_order")

    def __init__(
        self, data: QueryDict, *arguments: Any, desk: Desk | None = None, shown: Collection[str] = (), **options: Any
    ) -> None:
        # Each filter is copied and given a form field, which for all of them takes longer than most queries.
        self.base_filters = {name: each for name, each in self.base_filters.items() if name in data or name in shown}
        super().__init__(data, *arguments, **options)
        if desk:
            self.desk = desk

    @cached_property
    def desk(self) -> Desk:
        return Desk(self.request.auth, queries.now())

    def by_any_id(self, cases: Cases, _: str, text: str) -> Cases:
        return cases.filter(self.desk.sought(search.exceptions_with, text))

    def by_venues(self, cases: Cases, _: str, venues: str) -> Cases:
        return cases.filter(venue__in=venues.split(","))

    def by_name(self, cases: Cases, column: str, name: str) -> Cases:
        if name == NOT_GIVEN:
            return cases.filter(Q(**{column: ""}) | Q(**{column: None}))
        return cases.filter(**{column: name})

    def by_suggestion(self, cases: Cases, _: str, answer: str) -> Cases:
        return cases.filter(suggestion__action=f"suggest-{answer}")

    def by_queue(self, cases: Cases, _: str, queue: str) -> Cases:
        return cases.filter(self.desk.condition(queue))

    def by_status(self, cases: Cases, _: str, status: str) -> Cases:
        return cases if status == "any" else cases.filter(status=status)

    def by_cause(self, cases: Cases, _: str, cause: str) -> Cases:
        return cases.filter(causes__contains=[cause])

    def by_causes(self, cases: Cases, _: str, causes: str) -> Cases:
        return cases.filter(causes=causes.split(","))

    def by_owner(self, cases: Cases, _: str, name: str) -> Cases:
        return cases.filter(self.desk.unheld() if name == NOBODY else self.desk.held_by(name))

    def by_counterparty(self, cases: Cases, _: str, name: str) -> Cases:
        return cases.filter(self.desk.sought(directory.open_for, name))

    def by_awaited_answer(self, cases: Cases, _: str, name: str) -> Cases:
        return cases.filter(status=Case.Status.OPEN, answers_due__has_key=name)

    def by_late_answer(self, cases: Cases, _: str, name: str) -> Cases:
        awaited = self.by_awaited_answer(cases, _, name).values_list("id", "answers_due")
        return cases.filter(id__in=[id for id, due in awaited if datetime.fromisoformat(due[name]) < self.desk.now])

    def by_route(self, cases: Cases, _: str, route: str) -> Cases:
        return cases.exclude(route__endswith=SILENT_ROUTE_ENDING) if route == NOT_HELD else cases.filter(route=route)

    def by_time(self, cases: Cases, bound: str, moment: datetime) -> Cases:
        return cases.filter(**{"first_us__gte" if bound == "since" else "first_us__lte": to_us(moment)})

    def by_age(self, cases: Cases, bound: str, minutes: Decimal) -> Cases:
        moment = self.desk.now - timedelta(minutes=float(minutes))
        return cases.filter(raised_at__lte=moment) if bound == "older" else cases.filter(raised_at__gt=moment)

    def in_order(self, cases: Cases, _: str, sort: str) -> Cases:
        sign = "-" * sort.startswith("-")
        return cases.order_by(*dict.fromkeys((sign + _SORTED_BY[sort.removeprefix("-")], sign + "id")))


# `class` is the name in exports and the API, and no attribute can have it.
CaseFilter.base_filters["class"] = filters.ChoiceFilter(
    "kind", choices=choices(CLASSES), label="Class", empty_label="Any class"
)


def own_parameters(parameters: QueryDict, *without: str) -> QueryDict:
    """Those that filter or sort, less any that are blank."""
    kept = QueryDict(mutable=True)
    for name in CaseFilter.base_filters:
        if name not in without and (value := str(parameters.get(name, "")).strip()):
            kept[name] = value
    return kept


def listed(desk: Desk, parameters: QueryDict) -> Cases:
    """A desk's list shows what is open, by deadline, unless it is told otherwise. A search looks everywhere."""
    asked = own_parameters(parameters)
    asked.setdefault("status", "any" if "q" in asked else "open")
    asked.setdefault("sort", "due" if asked["status"] == "open" else "-id")
    found = CaseFilter(asked, Case.objects.all(), desk=desk)
    for name, errors in found.errors.items():
        raise Refused(f"The filter {name} is not valid: {errors[0]}")
    cases: Cases = found.qs
    return cases
