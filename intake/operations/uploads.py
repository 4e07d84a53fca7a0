"""An upload waits, outside the books, until a person has seen how its files are read."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, BinaryIO

import zstandard
from django.db import transaction

from access.domain.proposals import Proposal
from access.domain.roles import Actor, Role, require
from access.operations import proposals
from access.queries import proposals as stored_proposals
from escalation.domain.second_person import require_rank
from escalation.operations import changes
from escalation.queries import policy
from intake.domain import choices
from intake.domain.proposed_acts import UploadProposed
from intake.kinds import KINDS
from intake.models import Piece, Upload, UploadedFile
from intake.operations import loading
from intake.queries import earlier, uploads
from journal import locks, originals
from journal.errors import Conflict, Refused, TooLarge
from readers import content, files
from recon.queries import settings as stored_settings

MAX_FILES = 20
MAX_BYTES = 512 * content.MIB
# Up to here a load takes moments, and is not worth a worker's round trip.
AT_ONCE_BYTES = 2 * content.MIB
KEPT_FOR = timedelta(days=7)
_WORDS_IN_NAMES = {kind.name: kind.words_in_name for kind in KINDS.values()}


@transaction.atomic
def receive(actor: Actor, streams: Sequence[tuple[str, BinaryIO]]) -> Upload:
    require(actor, "load-files")
    if not streams:
        raise Refused("Choose at least one file.")
    if len(streams) > MAX_FILES or sum(content.size_of(stream) for _, stream in streams) > MAX_BYTES:
        raise TooLarge(
            f"An upload takes up to {MAX_FILES} files and {MAX_BYTES // content.MIB} MiB. "
            "Gzip them, or use `tieout reconcile`."
        )
    upload, followed = Upload.objects.create(created_by=actor.name), []
    for place, (name, stream) in enumerate(streams):
        file = _keep(upload, name, stream)
        shown = uploads.preview_of(file)
        file.header = shown.header
        if found := earlier.followed_by(file, [other for at, (other, _) in enumerate(streams) if at != place]):
            file.kind, file.source, file.reading, file.follows_id = found.kind, found.source, found.reading, found.id
            followed.append(found)
        file.kind = file.kind or ("exchange" if shown.is_known_layout else "")
        file.save()
    has_orders = upload.files.filter(kind="orders").exists()
    upload.infer_orders = not has_orders and any(each.infer_orders for each in followed)
    upload.complete = not followed or any(each.complete for each in followed)
    upload.save()
    return upload


def _keep(upload: Upload, name: str, stream: BinaryIO) -> UploadedFile:
    kind = choices.kind_by_name(name, _WORDS_IN_NAMES)
    file = UploadedFile.objects.create(upload=upload, name=name, size=content.size_of(stream), kind=kind)
    for block in files.without_secrets(stream, name):
        Piece.objects.create(file=file, data=zstandard.compress(block, 1))
    with uploads.opened(file) as kept:
        file.sha256 = originals.sha256(content.byte_blocks(content.unpacked(kept)))
    return file


@transaction.atomic
def describe(actor: Actor, file: UploadedFile, kind: str, source: str, reading: Mapping[str, Any]) -> None:
    """Says what a file holds, and how to read it."""
    require(actor, "load-files")
    _draft(file.upload_id)
    if not source.isprintable() or "\\u0000" in json.dumps(reading):
        raise Refused("A source's name and reading options cannot hold control characters.")
    file.kind, file.source, file.reading = kind, source, reading
    uploads.options_of(file)
    file.save()


def load(
    actor: Actor, upload_id: int, *, complete: bool | None = None, infer_orders: bool | None = None, remember: bool
) -> Upload:
    """Queues the upload, and loads a small one at once. A choice that is not given stays as it was suggested.

    With `remember`, later files with the same header are read in the same way, and each named source's settings too.
    """
    require(actor, "load-files")
    with transaction.atomic():
        upload = _draft(upload_id)
        upload.complete = upload.complete if complete is None else complete
        upload.infer_orders = upload.infer_orders if infer_orders is None else infer_orders
        _check(actor, upload)
        upload.state, upload.refusal, upload.rows_stored = Upload.State.QUEUED, "", 0
        upload.loaded_by, upload.loaded_as_role, upload.remember = actor.name, actor.role, remember
        upload.approval = None
        upload.save()
        if remember:
            _remember(actor, upload)
    _load_if_small(upload)
    return uploads.upload(upload.id)


def approve(actor: Actor, proposal_id: int, note: str = "") -> Proposal[UploadProposed]:
    """Queues the upload again. If it would by then end more than its preview shows, it waits anew."""
    with proposals.approving(actor, proposal_id, UploadProposed, note=note, alone=policy.why_alone()) as proposal:
        locks.hold(loading.lock_name(proposal.content.upload))
        upload = uploads.upload(proposal.content.upload)
        if proposal.content.impact and not policy.why_alone():
            proposer = Actor(upload.loaded_by, Role(upload.loaded_as_role))
            require_rank(actor, proposer, proposal.content.impact.exceptions)
        upload.state, upload.rows_stored, upload.approval = Upload.State.QUEUED, 0, proposal.id
        upload.save()
    _load_if_small(upload)
    return stored_proposals.one(proposal_id, UploadProposed)


def _load_if_small(upload: Upload) -> None:
    if sum(file.size for file in upload.files.all()) <= AT_ONCE_BYTES:
        loading.carry_out(upload.id)


@transaction.atomic
def discard(actor: Actor, upload_id: int) -> None:
    require(actor, "load-files")
    _draft(upload_id).delete()


def discard_abandoned(now: datetime) -> None:
    Upload.objects.filter(state=Upload.State.DRAFT, created_at__lt=now - KEPT_FOR).exclude(
        id__in=uploads.awaiting_ids()
    ).delete()


def _draft(upload_id: int) -> Upload:
    if uploads.upload(upload_id).state == Upload.State.DRAFT:
        locks.hold(loading.lock_name(upload_id))
    upload = uploads.upload(upload_id)
    if upload.state == Upload.State.AWAITING_APPROVAL:
        raise Conflict("These files await a second person. Withdraw that proposal to change or discard them.")
    if upload.state != Upload.State.DRAFT:
        raise Conflict("These files have already been sent for loading.")
    return upload


def _check(actor: Actor, upload: Upload) -> None:
    for file in upload.files.all():
        if not file.kind:
            raise Refused(f"Say what {file.name} holds.")
        require(actor, KINDS[file.kind].permission)
        if twin := earlier.loaded_otherwise(file):
            raise Conflict(
                f"{file.name} is already in the books as {twin.name}, read in another way, and its rows would count "
                "twice. If that reading was wrong, withdraw it first."
            )
    if upload.complete and not upload.infer_orders and uploads.lacks_orders(upload):
        raise Refused("No orders are known, so no fill could match. Add the order file, or say that you have none.")


def _remember(actor: Actor, upload: Upload) -> None:
    version, current = stored_settings.versioned()
    settings, altered = current, []
    for file in upload.files.all():
        shown = uploads.preview_of(file)
        if shown.refusal:
            raise Refused(f"{file.name}: {shown.refusal}")
        if shown.header != file.header:
            file.header, file.header_is_plain = shown.header, False
            file.save()
        if (side := KINDS[file.kind].side) and file.source and file.reading and file.kind != "clock":
            settings = choices.remembering(settings, side, file.source, file.reading)
            altered += uploads.figures_altered(file)
    if settings != current:
        why = f"It {altered[0]}." if altered else ""
        changes.propose(actor, settings, f"Saved from upload {upload.id}.", version, why=why)
