"""The risk state as it stands."""

from typing import Any

from django.db.models import Count, QuerySet, Sum

from escalation.domain import risk
from escalation.models import Case
from escalation.queries import cases

_AMOUNTS = ("value", "position", "cash")


def state(*by: str, among: QuerySet[Case] | None = None, **counts: Count) -> list[dict[str, Any]]:
    """`risk.totals` of the open exceptions, or of those given."""
    found = cases.still_open() if among is None else among
    sums = {f"sum_of_{name}": Sum(name) for name in _AMOUNTS}
    groups = found.order_by().values(*{*by, "currency", "kind"}).annotate(count=Count("id"), **sums, **counts)
    parts = ({**group, **{name: group[f"sum_of_{name}"] for name in _AMOUNTS}} for group in groups)
    return risk.totals(parts, by, list(counts))
