from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryFile
from typing import BinaryIO, cast

import zstandard
from msgspec.structs import replace

from access.domain.proposals import Proposal, Status
from access.queries import proposals
from escalation.domain import ways_of_reading
from intake.domain import choices
from intake.domain.proposed_acts import UploadProposed, upload_subject
from intake.kinds import KINDS
from intake.kinds.contract import FileKind, Forecast, Incoming
from intake.models import Upload, UploadedFile
from journal.errors import Missing, Refused
from readers.contract import Kind
from readers.options import ReadOptions
from readers.preview import Preview
from recon.models import OrderEvent
from recon.operations import ingest


def upload(upload_id: int) -> Upload:
    if found := Upload.objects.filter(id=upload_id).prefetch_related("files__batch").first():
        return _with_its_proposal(found)
    raise Missing(f"There is no upload {upload_id}.")


def last_proposal(upload_id: int) -> Proposal[UploadProposed] | None:
    made = proposals.entries(UploadProposed).filter(subject=upload_subject(upload_id))
    return next(iter(proposals.read(made[:1], UploadProposed)), None)


def awaiting_ids() -> list[int]:
    return [proposal.content.upload for proposal in proposals.pending(UploadProposed)]


def _with_its_proposal(found: Upload) -> Upload:
    if found.state == Upload.State.DRAFT and (proposal := last_proposal(found.id)):
        if proposal.is_pending:
            found.state = Upload.State.AWAITING_APPROVAL
        elif proposal.status is Status.REJECTED and not found.refusal:
            found.refusal = f"{proposal.decided_by} rejected it: {proposal.decision_note}"
    return found


def waiting_file(upload_id: int, file_id: int) -> UploadedFile:
    if found := UploadedFile.objects.filter(upload_id=upload_id, id=file_id, batch=None).first():
        return found
    raise Missing(f"Upload {upload_id} has no file {file_id} that waits to be loaded.")


def unfinished(most: int) -> list[Upload]:
    latest = Upload.objects.exclude(state=Upload.State.DONE).prefetch_related("files").order_by("-id")[:most]
    return list(map(_with_its_proposal, latest))


def kind_of(file: UploadedFile) -> FileKind:
    """A file whose side nobody has chosen yet is shown as fills."""
    return KINDS[file.kind or "exchange"]


def options_of(file: UploadedFile) -> ReadOptions:
    return choices.overlaid(_saved_options(file), file.reading)


def _saved_options(file: UploadedFile) -> ReadOptions:
    kind, venue = kind_of(file), choices.overlaid(ReadOptions(), file.reading).venue
    return ingest.read_options(cast(Kind, kind.name), venue, file.source or None, None) if kind.side else ReadOptions()


def figures_altered(file: UploadedFile) -> list[str]:
    """The ways in which it would be read with a figure left out or replaced, other than its source's saved ones."""
    options, recognised = options_of(file), {}
    if options.columns or options.order_columns:
        with opened(file) as stream:
            unmapped = replace(options, columns={}, order_columns={})
            recognised = kind_of(file).preview(stream, file.name, unmapped).mapping
    chosen, saved = (
        [*ways_of_reading.alterations(each), *ways_of_reading.substitutions(each, recognised)]
        for each in (options, _saved_options(file))
    )
    return [way for way in chosen if way not in saved]


@contextmanager
def opened(file: UploadedFile) -> Iterator[BinaryIO]:
    with TemporaryFile() as copy:
        for data in file.pieces.order_by("id").values_list("data", flat=True).iterator(chunk_size=4):
            copy.write(zstandard.decompress(data))
        yield copy


def preview_of(file: UploadedFile) -> Preview:
    with opened(file) as stream:
        return kind_of(file).preview(stream, file.name, options_of(file))


def lacks_orders(upload: Upload) -> bool:
    """Whether it brings the firm's fills to books that have never been given an order. A FIX log has its own."""
    kinds = {file.kind for file in upload.files.all()}
    if "firm" not in kinds or "orders" in kinds or OrderEvent.objects.filter(inferred=False).exists():
        return False
    return all(preview_of(file).format != "fix" for file in upload.files.all() if file.kind == "firm")


def incoming(file: UploadedFile, stream: BinaryIO) -> Incoming:
    return Incoming(file.name, file.kind, stream, options_of(file), file.source or None)


def forecasts(files: Sequence[UploadedFile]) -> list[Forecast]:
    """What loading these would do, where a person should see that first."""
    found = []
    for destination in dict.fromkeys(KINDS[file.kind].destination for file in files if file.kind):
        if destination.foresee:
            own = [file for file in files if file.kind and KINDS[file.kind].destination is destination]
            with ExitStack() as stack:
                try:
                    found.append(destination.foresee([incoming(f, stack.enter_context(opened(f))) for f in own]))
                except Refused as refusal:
                    found.append(Forecast([], [str(refusal)]))
    return list(filter(None, found))
