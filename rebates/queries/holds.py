"""Rows that earn nothing yet, and everything that is known about one deal."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import polars as pl
from django.db.models import Count, Exists, Min, OuterRef, QuerySet

from journal import bulk
from journal.errors import Missing
from journal.models import Batch, Row
from rebates.domain.row_states import State
from rebates.domain.terms import ACCEPTABLE, Held
from rebates.models import Deal, Hold, HoldDecision, Posting, Restoration
from rebates.queries import deal_rows
from recon.queries.stored import is_withdrawn


@dataclass(frozen=True)
class HeldRow:
    id: int
    cause: str
    detail: str
    file: str
    line: int
    deal: Deal


@dataclass(frozen=True)
class DismissedRow:
    id: int
    file: str
    line: int
    deal: Deal
    by: str
    reason: str


@dataclass(frozen=True)
class Arrival:
    """One row that came with a deal's id."""

    row: Deal
    file: str
    stored_at: datetime
    state: str
    hold: Hold | None
    decision: HoldDecision | Restoration | None

    @property
    def may_be_accepted(self) -> bool:
        return self.hold is not None and self.hold.cause in ACCEPTABLE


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


def dismissals() -> QuerySet[HoldDecision]:
    """Those of deals that have not been restored or withdrawn, the latest first."""
    restored = Restoration.objects.filter(held_row=OuterRef("held_row"), id__gt=OuterRef("id"))
    standing = Deal.objects.filter(id=OuterRef("held_row")).exclude(
        batch_id__in=Batch.objects.filter(is_withdrawn()).values("id")
    )
    return HoldDecision.objects.filter(~Exists(restored), Exists(standing), accepted=False).order_by("-id")


def dismissed_among(deal_ids: pl.Series) -> int:
    query = f"SELECT deal_id FROM rebates_deal WHERE id IN (SELECT held_row FROM ({deal_rows.DISMISSALS}) d)"
    dismissed = bulk.read(f"{query} AND NOT {deal_rows.WITHDRAWN}", [], pl.Schema({"deal_id": pl.String}))["deal_id"]
    return int(dismissed.is_in(deal_ids.implode()).sum()) if len(dismissed) else 0


def described_dismissals(some: Sequence[HoldDecision]) -> list[DismissedRow]:
    deals = Deal.objects.in_bulk([decision.held_row for decision in some])
    batches = batches_of(deals.values())
    return [
        DismissedRow(deal.id, batches[deal.batch_id].name, deal.line, deal, decision.by, decision.reason)
        for decision in some
        for deal in [deals[decision.held_row]]
    ]


def history(deal_id: str) -> tuple[list[Arrival], list[Posting]]:
    """An id that differs only in case is found too, if no deal has this very one."""
    rows = list(Deal.objects.filter(deal_id=deal_id).order_by("id"))
    if not rows and (like := Deal.objects.filter(deal_id__iexact=deal_id).order_by("id").first()):
        return history(like.deal_id)
    if not rows:
        raise Missing(f"There is no deal {deal_id[:200]!r}.")
    ids, batches = [row.id for row in rows], batches_of(rows)
    states, held = deal_rows.states_of(pl.Series([deal_id])), Hold.objects.in_bulk(ids)
    made: list[HoldDecision | Restoration] = [
        *HoldDecision.objects.filter(held_row__in=ids),
        *Restoration.objects.filter(held_row__in=ids),
    ]
    decisions = {decision.held_row: decision for decision in sorted(made, key=lambda decision: decision.id)}
    postings = list(Posting.objects.filter(deal_row__in=ids).order_by("id"))
    latest = {posting.deal_row: posting.kind for posting in postings}

    def state_of(row: Deal) -> str:
        if isinstance(state := states[row.id], Held) or (state == State.COUNTS and row.id in held):
            return "held"
        if state == State.COUNTS:
            return "waiting" if latest.get(row.id) in (None, Posting.Kind.REVERSAL) else "accrued"
        return state.value

    arrivals = [
        Arrival(row, batch.name, batch.at, state_of(row), held.get(row.id), decisions.get(row.id))
        for row in rows
        for batch in [batches[row.batch_id]]
    ]
    return arrivals, postings
