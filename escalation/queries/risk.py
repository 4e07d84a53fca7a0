"""The risk state as it stands."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.contrib.postgres.aggregates import JSONBAgg
from django.db.models import Count, Q, QuerySet, Sum

from escalation.domain import risk
from escalation.models import Case
from escalation.queries import cases

_AMOUNTS = ("value", "position", "cash")


def state(*by: str, among: QuerySet[Case] | None = None, **counts: Count) -> list[dict[str, Any]]:
    """`risk.totals` of the open exceptions, or of those given."""
    return risk.totals(parts(cases.still_open() if among is None else among, by, **counts), by, list(counts))


def parts(found: QuerySet[Case], by: Sequence[str], **counts: Count) -> Iterator[dict[str, Any]]:
    """What `risk.totals` takes, summed as far as the database can."""
    sums = {f"sum_of_{name}": Sum(name) for name in _AMOUNTS}
    across = {"across": JSONBAgg("other_positions", filter=~Q(other_positions={}))} if "symbol" in by else {}
    groups = found.order_by().values(*{*by, "currency", "kind"}).annotate(count=Count("*"), **sums, **counts, **across)
    counted_above = dict.fromkeys(("count", *counts, *_AMOUNTS), 0)
    for group in groups:
        yield {**group, **{name: group[f"sum_of_{name}"] for name in _AMOUNTS}}
        yield from ({**group, **counted_above, "other_positions": each} for each in group.get("across") or ())
