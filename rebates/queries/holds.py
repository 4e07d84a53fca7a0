"""Rows that earn nothing yet, and everything that is known about one deal."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Count, Min, QuerySet

from journal.errors import Missing
from journal.models import Batch, Row
from rebates.models import Deal, Hold, HoldDecision, PendingRun, Posting


@dataclass(frozen=True)
class HeldRow:
    id: int
    cause: str
    detail: str
    file: str
    line: int
    deal: Deal


@dataclass(frozen=True)
class Arrival:
    """One row that came with a deal's id."""

    row: Deal
    file: str
    stored_at: datetime
    state: str
    hold: Hold | None
    decision: HoldDecision | None


def holds() -> QuerySet[Hold]:
    return Hold.objects.order_by("id")


def by_cause() -> QuerySet[Hold, Any]:
    """Many rows with one cause are one line, the largest first."""
    grouped = Hold.objects.values("cause", "detail")
    return grouped.annotate(count=Count("id"), first=Min("id")).order_by("-count", "first")


def described(some: Sequence[Hold]) -> list[HeldRow]:
    deals = Deal.objects.in_bulk([hold.id for hold in some])
    batches = batches_of(deals.values())
    return [
        HeldRow(hold.id, hold.cause, hold.detail, batches[deal.batch_id].name, deal.line, deal)
        for hold in some
        for deal in [deals[hold.id]]
    ]


def batches_of(rows: Iterable[Row]) -> dict[int, Batch]:
    return Batch.objects.in_bulk({row.batch_id for row in rows})


def history(deal_id: str) -> tuple[list[Arrival], list[Posting]]:
    rows = list(Deal.objects.filter(deal_id=deal_id).order_by("id"))
    if not rows:
        raise Missing(f"There is no deal {deal_id[:200]!r}.")
    ids, batches = [row.id for row in rows], batches_of(rows)
    waiting = {id_ for id_ in ids if PendingRun.objects.filter(deal_rows__contains=[id_]).exists()}
    held = Hold.objects.in_bulk(ids)
    decisions = {
        decision.held_row: decision for decision in HoldDecision.objects.filter(held_row__in=ids).order_by("id")
    }
    postings = list(Posting.objects.filter(deal_row__in=ids).order_by("id"))
    latest = {posting.deal_row: posting.kind for posting in postings}
    is_cancelled = any(row.action == "cancel" for row in rows)

    def state_of(row: Deal) -> str:
        if row.action == "cancel":
            return "cancellation"
        if is_cancelled:
            return "cancelled"
        if row.id in held:
            return "held"
        if row.id in decisions and not decisions[row.id].accepted:
            return "dismissed"
        if latest.get(row.id, Posting.Kind.REVERSAL) != Posting.Kind.REVERSAL:
            return "accrued"
        return "waiting" if row.id in waiting else "replaced"

    arrivals = [
        Arrival(row, batch.name, batch.at, state_of(row), held.get(row.id), decisions.get(row.id))
        for row in rows
        for batch in [batches[row.batch_id]]
    ]
    return arrivals, postings
