"""Workbooks that were sent and files that were attached. Each is known by the log entry that names it."""

import hashlib
from collections.abc import Iterator

from django.db.models import QuerySet

from counterparties.domain.log_events import BreaksSent
from counterparties.models import StoredFile
from escalation.domain.case_events import Attached, KeptFile
from journal.errors import Missing
from journal.models import Entry


def _naming_files() -> QuerySet[Entry]:
    return Entry.objects.filter(kind__in=[BreaksSent.KIND, Attached.KIND]).order_by("seq")


def _file_of(entry: Entry) -> KeptFile:
    return entry.read(BreaksSent).file if entry.kind == BreaksSent.KIND else entry.read(Attached).file


def named_by(seq: int) -> tuple[str, bytes]:
    """Its name and content."""
    if (entry := _naming_files().filter(seq=seq).first()) is None:
        raise Missing(f"Log entry {seq} has no file.")
    file = _file_of(entry)
    stored = StoredFile.objects.filter(sha256=file.sha256).first()
    if stored is None or hashlib.sha256(stored.content).hexdigest() != file.sha256:
        raise Missing(f"The file of log entry {seq} is not as it was stored. Run `tieout verify`.")
    return file.name, bytes(stored.content)


def faults() -> Iterator[str]:
    named = {_file_of(entry).sha256: entry.seq for entry in _naming_files().iterator()}
    for sha256, content in StoredFile.objects.values_list("sha256", "content").iterator(10):
        if (seq := named.pop(sha256, None)) is None:
            yield f"A file is stored that the log does not name ({sha256:.16})."
        elif hashlib.sha256(content).hexdigest() != sha256:
            yield f"The file of log entry {seq} does not match its digest."
    for seq in named.values():
        yield f"The file of log entry {seq} is missing."
