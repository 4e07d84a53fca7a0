"""What earlier loads say about a file that has just been uploaded."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
from django.db.models import QuerySet

from intake.domain import choices, recognition
from intake.domain.recognition import Earlier
from intake.kinds import KINDS
from intake.models import UploadedFile
from intake.queries import loaded, uploads
from journal.models import Batch, Entry
from readers.options import ReadOptions

# Enough for a year of a busy desk's uploads.
_FILES_LOOKED_AT = 5000
_READINGS_TRIED = 20


def followed_by(file: UploadedFile, beside: Sequence[str]) -> Earlier | None:
    """`file` has the kind that its name suggests, and the header that is found with no options."""
    standing = _remembered()
    if same := standing.filter(sha256=file.sha256, name=file.name).first():
        # Read exactly as before, it is known to be stored already.
        return replace(_as_earlier(same), reading=same.reading)
    alike = list(standing.filter(header=file.header)[:_FILES_LOOKED_AT]) or _alike_once_told(file, standing)
    if not file.header:
        # A FIX log has only its name to go by.
        pattern = recognition.name_pattern(file.name)
        alike = [each for each in alike if each.header or recognition.name_pattern(each.name) == pattern]
    found = recognition.followed(file.name, file.kind, list(map(_as_earlier, alike)), beside)
    return found and _under_settings(found)


def same_bytes(file: UploadedFile) -> list[Batch]:
    """The files in the books that have these very bytes."""
    standing = loaded.files().filter(withdrawn=False)  # type: ignore[misc]
    entries = Entry.objects.filter(seq__in=standing.values("seq"), payload__contains=f'"{file.sha256}"')
    return list(standing.filter(seq__in=entries.values("seq")))


def loaded_otherwise(file: UploadedFile) -> Batch | None:
    """The same file of the same record, read in another way. Loading this one too would count its rows twice."""
    if "timezone" not in uploads.kind_of(file).asks:
        return None
    options = uploads.options_of(file)
    for batch in same_bytes(file):
        was = msgspec.convert(batch.details.get("options", {}), ReadOptions)
        is_same_record = (batch.details["kind"], batch.details.get("source") or "") == (file.kind, file.source)
        if is_same_record and was.venue == options.venue and was != options:
            return batch
    return None


def _remembered() -> QuerySet[UploadedFile]:
    """A file that was withdrawn may well have been read wrongly, so it is forgotten."""
    standing = loaded.files().filter(withdrawn=False).values("id")  # type: ignore[misc]
    found = UploadedFile.objects.filter(upload__remember=True, batch__in=standing)
    return found.select_related("batch", "upload").order_by("-id")


def _alike_once_told(file: UploadedFile, standing: QuerySet[UploadedFile]) -> list[UploadedFile]:
    """Some headers are found only with the earlier file's choices, such as its sheet or header row."""
    told = standing.filter(header_is_plain=False)
    latest = told.filter(id__in=told.order_by("header", "-id").distinct("header").values("id"))
    with uploads.opened(file) as stream:
        for each in latest[:_READINGS_TRIED]:
            if KINDS[each.kind].preview(stream, file.name, uploads.options_of(each)).header == each.header:
                return list(standing.filter(header=each.header)[:_FILES_LOOKED_AT])
    return []


def _as_earlier(file: UploadedFile) -> Earlier:
    details = file.batch.details if file.batch else {}
    reading = details.get("proved", {}) | file.reading
    return Earlier(
        file.id, file.name, file.kind, file.source, reading, details.get("inferred", False), file.upload.complete
    )


def _under_settings(earlier: Earlier) -> Earlier:
    """What is saved for a named source wins, since it may have been changed since."""
    if not earlier.source:
        return earlier
    venue = {"venue": earlier.reading["venue"]} if "venue" in earlier.reading else {}
    saved = uploads.options_of(UploadedFile(kind=earlier.kind, source=earlier.source, reading=venue))
    remembered = choices.overlaid(ReadOptions(), earlier.reading)
    return replace(earlier, reading=msgspec.to_builtins(choices.overlaid(remembered, msgspec.to_builtins(saved))))
