"""What became of a quarantined row is on the log alone."""

from collections.abc import Iterable

from django.db.models import Case, Exists, OuterRef, QuerySet, Subquery, TextField, Value, When
from django.db.models.functions import Cast, Coalesce, Concat, Substr

from intake.domain.log_events import RowCorrected
from journal.errors import Missing
from journal.models import Batch, Entry
from rebates.models import HoldDecision
from recon.models import BatchStatus, QuarantinedRow

KIND_PREFIX = "row."
STATES = ("quarantined", "corrected", "dismissed")


def subject_of(row_id: int) -> str:
    return f"row:{row_id}"


def rows() -> QuerySet[QuarantinedRow]:
    """Each with its `state` and `file` name. The rows of a withdrawn file went with it."""
    subject = Concat(Value("row:"), Cast(OuterRef("id"), TextField()), output_field=TextField())
    outcomes = Entry.objects.filter(subject=subject, kind__startswith=KIND_PREFIX)
    latest = outcomes.order_by("-seq").values(state=Substr("kind", len(KIND_PREFIX) + 1))
    # The first release dismissed unreadable deals and partners as held rows.
    at_first = Case(
        When(Exists(HoldDecision.objects.filter(held_row=OuterRef("id"))), then=Value("dismissed")),
        default=Value("quarantined"),
    )
    return (
        QuarantinedRow.objects.exclude(
            batch_id__in=BatchStatus.objects.filter(kind=BatchStatus.Kind.WITHDRAWN).values("batch_id")
        )
        .annotate(
            state=Coalesce(Subquery(latest[:1]), at_first, output_field=TextField()),
            file=Subquery(Batch.objects.filter(id=OuterRef("batch_id")).values("name")),
        )
        .order_by("id")
    )


def in_state(state: str, batch_id: int | None = None) -> QuerySet[QuarantinedRow]:
    found = rows().filter(state=state)  # type: ignore[misc]
    return found if batch_id is None else found.filter(batch_id=batch_id)


def still_quarantined() -> QuerySet[QuarantinedRow]:
    return in_state("quarantined")


def of_rebates() -> QuerySet[QuarantinedRow]:
    """The deals and partners that are still quarantined. They have no bearing on whether fills tie out."""
    stored = Batch.objects.filter(id=OuterRef("batch_id"), details__kind__in=("deals", "partners"))
    return still_quarantined().filter(Exists(stored))


def remains_in(batches: Iterable[Batch]) -> bool:
    """Whether any row of these files has been neither corrected nor dismissed."""
    batch_ids = [batch.id for batch in batches if batch.details.get("quarantined")]
    return still_quarantined().filter(batch_id__in=batch_ids).exists()


def row(row_id: int) -> QuarantinedRow:
    if found := rows().filter(id=row_id).first():
        return found
    raise Missing(f"There is no quarantined row {row_id}, or its file has been withdrawn.")


def history(row_id: int) -> list[Entry]:
    return list(Entry.objects.filter(subject=subject_of(row_id)).order_by("seq"))


def corrections() -> QuerySet[Entry]:
    return Entry.objects.filter(kind=RowCorrected.KIND)


def batch_of(row: QuarantinedRow) -> Batch:
    return Batch.objects.get(id=row.batch_id)
