"""Reads a growing log in whole messages, through rotation and restarts."""

import glob
import gzip
import hashlib
import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, cast

from readers.fix import wire

logger = logging.getLogger(__name__)

BLOCK_BYTES = 4 << 20
FINGERPRINT_BYTES = 4096


@dataclass(frozen=True)
class Position:
    """A place in a log. The file is known by what it holds before that place, since names and inodes move on."""

    offset: int = 0
    lines: int = 0
    fingerprint: str = hashlib.sha256().hexdigest()


@dataclass(frozen=True)
class Block:
    data: bytes
    first_line: int
    end: Position


class Tail:
    def __init__(self, path: Path, position: Position) -> None:
        self.path = path
        self.position = position
        self._file: BinaryIO | None = None

    def peek(self) -> Block | None:
        """Return what is new, if anything. It is returned again until `position` is set to its end."""
        if self._file is None or not self._continues(self._file):
            self._switch_to(self._find_place())
        if self._file is None:
            return None
        # Asked before reading: once the writer has moved on to another file, this one is complete.
        successor = self._successor(self._file)
        block = _read(self._file, self.position, is_complete=successor is not None)
        if block or successor is None or (following := _open(successor)) is None:
            return block
        # The position stays in the old file until the new one has yielded something to know it by.
        with following:
            return _read(following, Position(), is_complete=successor != self.path)

    def behind(self, at_most: int) -> Iterator[bytes]:
        """The end of what has been read of the present file, in whole messages."""
        self._switch_to(self._find_place())
        if file := self._file:
            end = self.position.offset
            starts = range(file.seek(max(end - at_most, 0)), end, BLOCK_BYTES)
            yield from wire.whole_messages(file.read(min(BLOCK_BYTES, end - start)) for start in starts)

    def close(self) -> None:
        self._switch_to(None)

    def _continues(self, file: BinaryIO) -> bool:
        return _fingerprint(file, self.position.offset) == self.position.fingerprint

    def _find_place(self) -> BinaryIO | None:
        if self.position.offset:
            for path in [self.path, *reversed(self._neighbours(self.path.stem))]:
                if file := _open(path):
                    if self._continues(file):
                        return file
                    file.close()
            if not self.path.exists():
                return None
            logger.warning("The log was replaced and the old one is gone, so any unread end of it is missing.")
            self.position = Position()
        return _open(self.path)

    def _successor(self, file: BinaryIO) -> Path | None:
        """The next file that has been written to, if `file` has been rotated away."""
        current = os.fstat(file.fileno())
        try:
            if os.path.samestat(current, self.path.stat()):
                return None
            rotated = [path for path in self._neighbours(self.path.name) if path.stat().st_mtime > current.st_mtime]
            later = [path for path in [*rotated, self.path] if not os.path.samestat(current, path.stat())]
            return next((path for path in later if path.stat().st_size), None)
        except FileNotFoundError:
            # A rotation is under way.
            return None

    def _neighbours(self, prefix: str) -> list[Path]:
        paths = [path for path in self.path.parent.glob(f"{glob.escape(prefix)}*") if path.is_file()]
        return sorted((path for path in paths if path != self.path), key=lambda path: path.stat().st_mtime)

    def _switch_to(self, file: BinaryIO | None) -> None:
        if self._file:
            self._file.close()
        self._file = file


def _read(file: BinaryIO, start: Position, *, is_complete: bool) -> Block | None:
    file.seek(start.offset)
    data = file.read(BLOCK_BYTES)
    if whole := wire.complete_length(data):
        data = data[:whole]
    # What can never become a whole message is handed on as it is, to be quarantined.
    elif not (data and (is_complete or len(data) == BLOCK_BYTES)):
        return None
    offset = start.offset + len(data)
    return Block(data, start.lines + 1, Position(offset, start.lines + data.count(b"\n"), _fingerprint(file, offset)))


def _open(path: Path) -> BinaryIO | None:
    try:
        # Unbuffered, since a buffer would go on showing what a truncated file once held.
        return cast(BinaryIO, gzip.open(path) if path.suffix == ".gz" else path.open("rb", buffering=0))
    except FileNotFoundError:
        return None


def _fingerprint(file: BinaryIO, offset: int) -> str:
    start = max(offset - FINGERPRINT_BYTES, 0)
    file.seek(start)
    return hashlib.sha256(file.read(offset - start)).hexdigest()
