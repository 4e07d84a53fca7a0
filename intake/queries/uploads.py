from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import BinaryIO, cast

import zstandard
from django.db.models import QuerySet

from intake.domain import choices
from intake.kinds import KINDS
from intake.kinds.contract import FileKind
from intake.models import Upload, UploadedFile
from journal.errors import Missing
from readers.contract import Kind
from readers.options import ReadOptions
from readers.preview import Preview
from recon.models import OrderEvent
from recon.operations import ingest


def upload(upload_id: int) -> Upload:
    if found := Upload.objects.filter(id=upload_id).prefetch_related("files__batch").first():
        return found
    raise Missing(f"There is no upload {upload_id}.")


def waiting_file(upload_id: int, file_id: int) -> UploadedFile:
    if found := UploadedFile.objects.filter(upload_id=upload_id, id=file_id, batch=None).first():
        return found
    raise Missing(f"Upload {upload_id} has no file {file_id} that waits to be loaded.")


def unfinished() -> QuerySet[Upload]:
    return Upload.objects.exclude(state=Upload.State.DONE).prefetch_related("files").order_by("-id")


def kind_of(file: UploadedFile) -> FileKind:
    """A file whose side nobody has chosen yet is shown as fills."""
    return KINDS[file.kind or "exchange"]


def options_of(file: UploadedFile) -> ReadOptions:
    kind, chosen = kind_of(file), choices.overlaid(ReadOptions(), file.reading)
    if not kind.side:
        return chosen
    saved = ingest.read_options(cast(Kind, kind.name), chosen.venue, file.source or None, None)
    return choices.overlaid(saved, file.reading)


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
