"""The one writer of the log."""

import secrets
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime

import msgspec
from django.db import connection, transaction

from journal import literals, locks
from journal.domain import chain
from journal.domain.events import LogEvent
from journal.domain.time import iso
from journal.models import Entry

# Binary, so that neither end has to look through each payload for characters to escape.
_COPY = "COPY journal_entry (seq, at, kind, actor, subject, tags, payload, hash) FROM STDIN (FORMAT binary)"

# Set once this process has written to the log, so that a command knows to sign a checkpoint as it ends.
appended = threading.Event()

# During a rehearsal, the number after which its entries come.
_rehearsed_after: ContextVar[int] = ContextVar("rehearsed_after", default=0)


class Written(msgspec.Struct, frozen=True, gc=False):
    """The fields of a new `Entry`, which costs more to make than to write."""

    seq: int
    at: datetime
    kind: str
    actor: str
    subject: str
    tags: list[str]
    payload: str
    hash: str


@contextmanager
def rehearsing() -> Iterator[int]:
    """Everything inside is rolled back. It gives the number of the first entry that will be made.

    Entries take no lock, so other writers go on. They are numbered from far beyond the real log, at a random place,
    so that they collide neither with real entries nor with another rehearsal's.
    """
    with transaction.atomic():
        token = _rehearsed_after.set(_rehearsed_after.get() or 2**52 + (secrets.randbits(28) << 24))
        try:
            yield _rehearsed_after.get() + 1
        finally:
            _rehearsed_after.reset(token)
            transaction.set_rollback(True)


def is_rehearsing() -> bool:
    return bool(_rehearsed_after.get())


def record(actor: str, event: LogEvent) -> Entry:
    return record_all([(actor, event)])[0]


def record_all(acts: Iterable[tuple[str, LogEvent]]) -> list[Entry]:
    return [Entry(**msgspec.structs.asdict(written)) for written in append(acts)]


def append(acts: Iterable[tuple[str, LogEvent]]) -> list[Written]:
    """Adds each actor's event, in the caller's transaction.

    The lock is held until that transaction ends, which makes sequence numbers dense and in commit order.
    Every other writer waits meanwhile, so do the slow work first and append last.
    """
    if not (events := list(acts)):
        return []
    if not is_rehearsing():
        locks.hold("log")
        appended.set()
    with connection.wrap_database_errors, connection.cursor() as cursor:
        # greatest(), so that times never run backwards along the log even if the clock is stepped.
        cursor.execute(
            "SELECT coalesce(seq, 0), coalesce(hash, %s), greatest(at, clock_timestamp()) FROM (SELECT) AS always "
            "LEFT JOIN (SELECT seq, hash, at FROM journal_entry ORDER BY seq DESC LIMIT 1) AS head ON true",
            [chain.GENESIS],
        )
        head_seq, digest, at = cursor.fetchone()
        at_text = iso(at)
        entries = []
        with cursor.copy(_COPY) as copy:
            copy.set_types(["int8", "timestamptz", "text", "text", "text", "bytea", "text", "text"])
            for seq, (actor, event) in enumerate(events, start=max(head_seq, _rehearsed_after.get()) + 1):
                kind, subject, tags = event.KIND, event.log_subject(), list(event.log_tags())
                payload = chain.payload_of(chain.Hashed(seq, at_text, kind, event.VERSION, actor, subject, tags, event))
                digest = chain.link(digest, payload)
                copy.write_row((seq, at, kind, actor, subject, literals.binary_array(tags), payload, digest))
                entries.append(Written(seq, at, kind, actor, subject, tags, payload, digest))
    return entries
