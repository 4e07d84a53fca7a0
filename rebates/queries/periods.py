"""Statements, and the periods that they make up."""

from typing import Any

from django.db.models import Count, Q, QuerySet, Sum

from journal.errors import Missing
from journal.models import Batch
from rebates.models import Adjustment, BoundaryCheck, Closing, PendingReversal, PendingRun, Posting, Statement, Tally


def statement(statement_id: int) -> Statement:
    if found := Statement.objects.filter(id=statement_id).first():
        return found
    raise Missing(f"There is no rebate statement {statement_id}.")


def statements() -> QuerySet[Statement]:
    return Statement.objects.order_by("-starts_us", "programme", "partner", "id")


def awaiting_approval() -> QuerySet[Statement]:
    return statements().exclude(unapproved=0)


def periods() -> QuerySet[Statement, Any]:
    """Each period of each programme, with the sums of its statements."""
    grouped = Statement.objects.values("programme", "period", "starts_us", "ends_us", "currency", "closed")
    return grouped.annotate(
        partners=Count("id"),
        all_deals=Sum("deals"),
        all_lots=Sum("lots"),
        # The first release could close a statement below zero.
        payable=Sum("total", filter=Q(total__gte=0), default=0),
        owed=Sum("carried_forward"),
        awaiting=Count("id", filter=~Q(unapproved=0)),
    ).order_by("-starts_us", "programme", "period")


def closing_of(programme: str, period: str) -> Closing | None:
    return Closing.objects.filter(programme=programme, period=period).first()


def is_up_to_date(one_of_period: Statement) -> bool:
    start, end = one_of_period.starts_us, one_of_period.ends_us
    # In the order in which work moves, so that none slips from one table to the next between two looks.
    return not (
        PendingRun.objects.filter(first_us__lt=end, last_us__gte=start).exists()
        or PendingReversal.objects.filter(valid_us__lt=end, valid_us__gte=start).exists()
        or Tally.objects.filter(fresh=True, programme=one_of_period.programme, period=one_of_period.period).exists()
    )


def postings(statement_id: int) -> QuerySet[Posting]:
    return Posting.objects.filter(statement=statement_id).order_by("valid_us", "deal_id", "id")


def checks(statement_id: int) -> QuerySet[BoundaryCheck]:
    return BoundaryCheck.objects.filter(statement=statement_id).order_by("-id")


def adjustments(statement_id: int) -> QuerySet[Adjustment]:
    """Those that were made to this statement, and those that it pays."""
    return Adjustment.objects.filter(Q(statement=statement_id) | Q(paid_by_statement=statement_id)).order_by("id")


def deals_waiting() -> int:
    return PendingRun.objects.aggregate(deals=Sum("count"))["deals"] or 0


def posted_since(closing: Closing | None, statement_id: int) -> QuerySet[Posting]:
    if closing is None:
        return Posting.objects.none()
    later = Batch.objects.filter(seq__gt=Batch.objects.get(id=closing.batch_id).seq)
    return Posting.objects.filter(statement=statement_id, batch_id__in=later.values("id")).order_by("-id")
