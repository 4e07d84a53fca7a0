"""Loads a queued upload. Each step is one transaction, so a worker that dies leaves it for the next."""

import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial

from django.db import OperationalError, connections, transaction

from access.domain.roles import Actor, Role
from access.queries import proposals
from escalation.operations import acts
from intake.domain.proposed_acts import ProposedFile, UploadProposed
from intake.kinds import KINDS
from intake.kinds.contract import Destination, Incoming, Manner
from intake.kinds.rebate_files import REBATES
from intake.models import Piece, Upload, UploadedFile
from intake.queries import uploads
from journal import locks
from journal.errors import Refused

logger = logging.getLogger(__name__)
# Fewer rows are stored before anyone could see a figure.
ROWS_WORTH_SHOWING = 50_000
LARGE_BYTES = 2_000_000  # Sure to be more rows than are rehearsed in place.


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
            is_stored, refusal = _try_to_store(upload)
            this.update(state=Upload.State.MATCHING if is_stored else Upload.State.DRAFT, refusal=refusal)
    if this.filter(state=Upload.State.MATCHING).exists():
        for destination in _by_destination(UploadedFile.objects.filter(upload_id=upload_id)):
            destination.catch_up()
        this.update(state=Upload.State.DONE)


def _try_to_store(upload: Upload) -> tuple[bool, str]:
    """Whether it is stored, and any refusal. With neither, it waits for a second person."""
    try:
        return _store_or_propose(upload), ""
    except Refused as refusal:
        return False, str(refusal)
    except OperationalError:
        raise
    except Exception:
        # Left in the queue, it would fail again on every sweep, and hold up the uploads behind it.
        logger.exception("An upload could not be stored.", extra={"fields": {"upload": upload.id}})
        return False, "Tieout failed while reading these files, and stored nothing. The server's log has the cause."


@transaction.atomic
def _store_or_propose(upload: Upload) -> bool:
    actor, files = Actor(upload.loaded_by, Role(upload.loaded_as_role)), list(upload.files.all())
    altered = [f"{file.name} {way}" for file in files for way in uploads.figures_altered(file)]
    wanted = UploadProposed(
        upload=upload.id,
        files=[
            ProposedFile(file.name, KINDS[file.kind].label, file.source, file.sha256, file.reading) for file in files
        ],
        why=f"Leaving out or replacing a figure needs a second person, and the reading of {'; of '.join(altered)}."
        if altered
        else "",
    )
    if not wanted.why and list(_by_destination(files)) == [REBATES]:
        _store(actor, upload)  # They cannot bear on an exception, so there is nothing to rehearse.
        return True
    approved = proposals.one(upload.approval, UploadProposed) if upload.approval else None
    is_large = sum(file.size for file in files) > LARGE_BYTES
    return acts.attempt(actor, wanted, partial(_store, actor, upload), approved, is_large) is None


def _store(actor: Actor, upload: Upload) -> None:
    files = list(upload.files.all())
    destinations = _by_destination(files)
    locks.hold(*(name for destination in destinations for name in destination.locks))
    with ExitStack() as stack, _showing_progress(upload.id) as on_rows:
        incoming = {
            file: Incoming(
                file.name,
                file.kind,
                stack.enter_context(uploads.opened(file)),
                uploads.options_of(file),
                file.source or None,
            )
            for file in files
        }
        Piece.objects.filter(file__upload=upload).delete()
        manner = Manner(complete=upload.complete, infer_orders=upload.infer_orders, on_rows=on_rows)
        for destination, own in destinations.items():
            for file, receipt in zip(own, destination.store(actor, [incoming[f] for f in own], manner), strict=True):
                file.batch, file.already_stored = receipt.batch, receipt.already_stored
    UploadedFile.objects.bulk_update(files, ["batch", "already_stored"])


def _by_destination(files: Iterable[UploadedFile]) -> dict[Destination, list[UploadedFile]]:
    """In the order of the table of kinds."""
    found: dict[Destination, list[UploadedFile]] = {kind.destination: [] for kind in KINDS.values()}
    for file in files:
        found[KINDS[file.kind].destination].append(file)
    return {destination: own for destination, own in found.items() if own}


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
