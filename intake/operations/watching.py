"""Stores the files that are dropped into a folder. It never moves or changes them."""

import logging
import os
from dataclasses import dataclass, field
from pathlib import Path

from access.domain.roles import COMMAND_LINE
from intake.models import Fault
from intake.operations import faults
from journal.errors import Refused
from readers.contract import Kind
from recon.operations import ingest

logger = logging.getLogger(__name__)

# What uploaders, browsers and spreadsheets call a file that is not ready.
UNFINISHED_PREFIXES = (".", "~")
UNFINISHED_SUFFIXES = (".part", ".partial", ".filepart", ".tmp", ".crdownload")

Stamp = tuple[int, int]  # A file's size and the time of its last change.


@dataclass
class Watcher:
    folder: Path
    kind: Kind
    venue: str | None = None
    source: str | None = None
    timezone: str | None = None
    _seen: dict[Path, Stamp] = field(default_factory=dict)
    _taken: dict[Path, Stamp] = field(default_factory=dict)

    def look(self) -> bool:
        """Takes each file that has not changed since the last look, and says whether it stored any."""
        present = self._files()
        steady = [path for path, stamp in present.items() if self._seen.get(path) == stamp != self._taken.get(path)]
        self._seen = present
        stored = False
        for path in steady:
            stored |= self._take(path)
            self._taken[path] = present[path]
        prefix = self._subject(self.folder) + os.sep
        Fault.objects.filter(subject__startswith=prefix).exclude(subject__in=map(self._subject, present)).delete()
        return stored

    def _files(self) -> dict[Path, Stamp]:
        found = {}
        for path in sorted(self.folder.iterdir()):
            if path.name.startswith(UNFINISHED_PREFIXES) or path.name.lower().endswith(UNFINISHED_SUFFIXES):
                continue
            try:
                status = path.stat()
            except FileNotFoundError:
                continue
            if path.is_file():
                found[path] = status.st_size, status.st_mtime_ns
        return found

    def _take(self, path: Path) -> bool:
        try:
            with path.open("rb") as file:
                item = ingest.open_input(
                    file, _readable(path.name), self.kind, venue=self.venue, source=self.source, timezone=self.timezone
                )
                [receipt] = ingest.store([item], COMMAND_LINE.name).receipts
        except (Refused, OSError) as error:
            faults.record(self._subject(path), _readable(f"A file in {self.folder} was refused. {error}"))
            return False
        faults.clear(self._subject(path))
        logger.info("Stored.", extra={"fields": {"file": item.name, **receipt.batch.details}})
        return not receipt.already_stored

    def _subject(self, path: Path) -> str:
        return _readable(f"file:{path}")


def _readable(text: str) -> str:
    """A file's name need not be valid UTF-8, which is all that the database takes."""
    return text.encode(errors="backslashreplace").decode()
