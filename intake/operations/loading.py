"""Loads a queued upload. Each step is one transaction, so a worker that dies leaves it for the next."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from django.db import OperationalError, connections, transaction

import readers.files
from escalation.operations import settling
from intake.models import Piece, Upload, UploadedFile
from intake.queries import uploads
from journal import locks
from journal.errors import Refused
from recon.operations import ingest

logger = logging.getLogger(__name__)
# Fewer rows are stored before anyone could see a figure.
ROWS_WORTH_SHOWING = 50_000


def lock_name(upload_id: int) -> str:
    return f"upload:{upload_id}"


def carry_out_pending() -> None:
    pending = Upload.objects.filter(state__in=[Upload.State.QUEUED, Upload.State.MATCHING]).order_by("id")
    for upload_id in pending.values_list("id", flat=True):
        carry_out(upload_id)


def carry_out(upload_id: int) -> None:
    this = Upload.objects.filter(id=upload_id)
    with transaction.atomic():
        if not locks.hold_free([lock_name(upload_id)]):
            return
        if upload := this.filter(state=Upload.State.QUEUED).first():
            refusal = _refusal_of_storing(upload)
            this.update(state=Upload.State.DRAFT if refusal else Upload.State.MATCHING, refusal=refusal)
    if this.filter(state=Upload.State.MATCHING).exists():
        settling.settle()
        this.update(state=Upload.State.DONE)


def _refusal_of_storing(upload: Upload) -> str:
    try:
        _store(upload)
    except Refused as refusal:
        return str(refusal)
    except OperationalError:
        raise
    except Exception:
        # Left in the queue, it would fail again on every sweep, and hold up the uploads behind it.
        logger.exception("An upload could not be stored.", extra={"fields": {"upload": upload.id}})
        return "Tieout failed while reading these files, and stored nothing. The server's log has the cause."
    return ""


@transaction.atomic
def _store(upload: Upload) -> None:
    files = list(upload.files.all())
    with ExitStack() as opened, _showing_progress(upload.id) as on_rows:
        inputs = []
        for file in files:
            kind, options = uploads.kind_of(file), uploads.options_of(file)
            reading = readers.files.read(opened.enter_context(uploads.opened(file)), file.name, kind, options)
            inputs.append(ingest.Input(file.name, kind, reading, options, file.source or None))
        Piece.objects.filter(file__upload=upload).delete()
        load = ingest.store(
            inputs, upload.loaded_by, complete=upload.complete, infer_orders=upload.infer_orders, on_rows=on_rows
        )
    for file, receipt in zip(files, load.receipts, strict=True):
        file.batch, file.already_stored = receipt.batch, receipt.already_stored
    UploadedFile.objects.bulk_update(files, ["batch", "already_stored"])


@contextmanager
def _showing_progress(upload_id: int) -> Iterator[Callable[[int], None]]:
    """Counts rows from another thread, whose own connection commits while the load's does not."""
    stored = 0

    def on_rows(count: int) -> None:
        nonlocal stored
        stored += count
        if stored >= ROWS_WORTH_SHOWING:
            writer.submit(Upload.objects.filter(id=upload_id).update, rows_stored=stored)

    with ThreadPoolExecutor(1) as writer:
        try:
            yield on_rows
        finally:
            writer.submit(connections.close_all)
