"""Withdraws a stored batch, or declares it complete. Its rows stay stored either way."""

from django.db import transaction

from journal import bulk, locks, log
from journal.domain.log_events import BatchEvent
from journal.errors import Refused
from journal.models import Batch
from recon.domain.log_events import BatchCompleted, BatchWithdrawn
from recon.models import BatchStatus, ChildFill, ClockSample, OrderEvent, ReportedDay, Restatement, Work
from recon.operations import notes, positions, statements, work


@transaction.atomic
def withdraw(batch: Batch, actor: str, reason: str) -> None:
    """From now on the fold ignores this batch, and the same file may be loaded again."""
    locks.hold(batch.fingerprint)
    if "kind" not in batch.details or batch.details.get("live"):
        raise Refused(f"{batch.name} is not a loaded file. What a live source delivered is undone by busts.")
    if _has(batch, BatchStatus.Kind.WITHDRAWN):
        raise Refused(f"{batch.name} has already been withdrawn.")
    if not reason.strip():
        raise Refused("Withdrawing a file needs a reason.")
    notes.forget(batch)
    positions.ask_to_compare()
    _record([batch], BatchStatus.Kind.WITHDRAWN, actor, [BatchWithdrawn(id=batch.id, name=batch.name, reason=reason)])


def complete(batches: list[Batch], actor: str) -> None:
    """Ends the grace of batches that were stored with it."""
    waiting = [b for b in batches if not b.details["complete"] and not _has(b, BatchStatus.Kind.COMPLETE)]
    _record(waiting, BatchStatus.Kind.COMPLETE, actor, [BatchCompleted(id=b.id, name=b.name) for b in waiting])


def _has(batch: Batch, kind: BatchStatus.Kind) -> bool:
    return BatchStatus.objects.filter(batch=batch, kind=kind).exists()


def _record(batches: list[Batch], kind: BatchStatus.Kind, actor: str, events: list[BatchEvent]) -> None:
    Work.objects.bulk_create(item for batch in batches for item in _work_of(batch, kind))
    entries = log.record_all((actor, event) for event in events)
    BatchStatus.objects.bulk_create(
        BatchStatus(seq=entry.seq, batch=batch, kind=kind) for batch, entry in zip(batches, entries, strict=True)
    )


def _work_of(batch: Batch, kind: BatchStatus.Kind) -> list[Work]:
    models = {model.LOG_NAME: model for model in (ChildFill, OrderEvent, ClockSample, ReportedDay, Restatement)}
    caused = statements.work_of_withdrawal(batch) if kind == BatchStatus.Kind.WITHDRAWN else []
    for part in batch.parts.filter(table__in=models):
        model = models[part.table]
        rows = bulk.select_parts(model, [part])
        if model is ReportedDay:
            for venue, first_us, last_us in rows.select("venue", "first_us", "last_us").iter_rows():
                caused += work.for_report(venue, first_us, last_us, has_rivals=True)
        elif model is Restatement:
            caused += work.for_restated_rows(rows)
        else:
            caused += work.for_samples(rows) if model is ClockSample else work.for_part(rows)
    return caused
