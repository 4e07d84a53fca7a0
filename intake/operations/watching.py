"""Stores the files that are dropped into a folder. It never moves or changes them."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import BinaryIO

from django.db import transaction

from intake.models import Fault, WatchedFile
from intake.operations import faults
from intake.operations.drop_folders import DropFolder, Stamp, Unreachable
from journal import availability
from journal.errors import Refused
from readers.contract import Kind
from recon.operations.ingest import Load

logger = logging.getLogger(__name__)

# What uploaders, browsers and spreadsheets call a file that is not ready.
UNFINISHED_PREFIXES = (".", "~")
UNFINISHED_SUFFIXES = (".part", ".partial", ".filepart", ".tmp", ".crdownload")
# One dropped connection is no news.
LOOKS_BEFORE_ALERT = 3


@dataclass
class Watcher:
    folder: DropFolder
    store: Callable[[Kind, str, BinaryIO], Load]
    patterns: Mapping[Kind, Sequence[str]]
    # What a file is that fits no pattern. With None it is passed over.
    other_kind: Kind | None
    _seen: dict[str, Stamp] = field(default_factory=dict)
    _tried: dict[str, Stamp] = field(default_factory=dict)
    _failed_looks: int = 0

    def look(self) -> bool:
        """Takes each file that has not changed since the last look, and says whether it stored any."""
        subject = _readable(f"folder:{self.folder.address}")
        try:
            stored = self._take_steady_files()
        except Unreachable as error:
            self._failed_looks += 1
            if self._failed_looks >= LOOKS_BEFORE_ALERT:
                faults.record(subject, _readable(str(error)))
            return False
        self._failed_looks = 0
        faults.clear(subject)
        return stored

    def _take_steady_files(self) -> bool:
        present = {name: stamp for name, stamp in self.folder.listing().items() if not _is_unfinished(name)}
        steady = [name for name, stamp in present.items() if self._seen.get(name) == stamp != self._tried.get(name)]
        self._seen = present
        stored = False
        # Oldest first, so that a restated statement comes after the one that it replaces.
        for name in sorted(steady, key=lambda name: (present[name].changed, name)):
            stored |= self._take(name, present[name])
            self._tried[name] = present[name]
        of_folder = Fault.objects.filter(subject__startswith=self._subject(""))
        of_folder.exclude(subject__in=map(self._subject, present)).delete()
        return stored

    def _take(self, name: str, stamp: Stamp) -> bool:
        subject = self._subject(name)
        try:
            kind = self._kind_of(name)
            # Remembered, or a restart would fetch every file again, and bring back those that were withdrawn.
            if kind is None or WatchedFile.objects.filter(subject=subject, kind=kind, **stamp._asdict()).exists():
                return False
            with self.folder.open(name) as file, transaction.atomic():
                receipts = self.store(kind, _readable(name), file).receipts
                WatchedFile(subject=subject, kind=kind, **stamp._asdict()).save()
        except (Refused, OSError) as error:
            if isinstance(error, Unreachable) or availability.cause_of(error):
                raise
            faults.record(subject, _readable(f"A file in {self.folder.address} was refused. {error}"))
            return False
        faults.clear(subject)
        logger.info("Stored.", extra={"fields": {"file": _readable(name), "kind": kind}})
        return not all(receipt.already_stored for receipt in receipts)

    def _kind_of(self, name: str) -> Kind | None:
        kinds = [
            kind
            for kind, patterns in self.patterns.items()
            if any(fnmatchcase(name.lower(), pattern.lower()) for pattern in patterns)
        ]
        if len(kinds) > 1:
            raise Refused(f"{name}: its name fits the patterns for both {kinds[0]} and {kinds[1]}.")
        return kinds[0] if kinds else self.other_kind

    def _subject(self, name: str) -> str:
        return _readable(f"file:{self.folder.address}/{name}")


def _is_unfinished(name: str) -> bool:
    return name.startswith(UNFINISHED_PREFIXES) or name.lower().endswith(UNFINISHED_SUFFIXES)


def _readable(text: str) -> str:
    """A file's name need not be valid UTF-8, which is all that the database takes."""
    return text.encode(errors="backslashreplace").decode()
