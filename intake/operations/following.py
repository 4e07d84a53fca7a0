"""Stores a FIX log as it grows."""

from dataclasses import asdict
from pathlib import Path

from django.db import transaction

from access.domain.roles import COMMAND_LINE, FeedScope
from intake.models import Bookmark
from intake.operations import heartbeats
from intake.operations.receiving import already_read
from intake.operations.tail import Block, Position, Tail
from readers import content
from readers.contract import Kind
from readers.fix.log import FixLog
from recon.operations import ingest

# How much of a firm's log is read again after a restart, to recall its open orders and pending replaces.
RECALL_BYTES = 64 << 20


class Follower:
    def __init__(self, path: Path, kind: Kind, venue: str | None, source: str | None) -> None:
        self._kind, self._source = kind, source
        self._name = repr((str(path), kind, venue, source))
        self._log = FixLog(kind, ingest.read_options(kind, venue, source, None))
        saved = Bookmark.objects.filter(log=self._name).values("offset", "lines", "fingerprint").first()
        self._tail = Tail(path, Position(**saved) if saved else Position())
        for data in self._tail.behind(RECALL_BYTES):
            list(self._log.reading(data).chunks())

    def step(self) -> bool:
        """Stores what is new, and says whether there was anything. After a failure, make a new follower."""
        block = self._tail.peek()
        if block is None:
            return False
        self._store(block)
        self._tail.position = block.end
        return True

    def close(self) -> None:
        self._tail.close()

    @transaction.atomic
    def _store(self, block: Block) -> None:
        """The bookmark moves in the transaction that stores the block, so a crash loses and repeats nothing."""
        name = f"{self._tail.path.name} from line {block.first_line}"
        with content.naming(name):
            reading = self._log.reading(block.data)
            chunks = list(reading.chunks())
        if any(rows.height for chunk in chunks for rows in (chunk.fills, chunk.orders, chunk.rejects)):
            item = ingest.Input(name, self._kind, reading, self._log.options, self._source)
            ingest.store([already_read(item, chunks)], COMMAND_LINE.name, live=True)
        if venue := self._log.options.venue or self._log.counterparty:
            heartbeats.note(FeedScope(ingest.SIDE_OF[self._kind], venue, self._source or ""))
        Bookmark(log=self._name, **asdict(block.end)).save()
