from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from django.db import connection, transaction

from journal import locks, sql
from journal.errors import Refused
from journal.models import Entry

# Compared as a row, so that no plan can walk back along the whole log in search of the kind.
_NEAREST = (
    "SELECT kind, seq, hash FROM journal_entry WHERE (kind, seq) <= (%s, %s) ORDER BY kind DESC, seq DESC LIMIT 1"
)


def head() -> Entry | None:
    return Entry.objects.order_by("-seq").first()


def head_seq() -> int:
    return sql.value("SELECT max(seq) FROM journal_entry") or 0


def latest_of_kind(kind: str, as_of: int | None = None) -> tuple[int, str] | None:
    """The number and hash of the last such entry. The hash tells it from one that was rolled back."""
    nearest = sql.rows(_NEAREST, kind, 2**63 - 1 if as_of is None else as_of)
    return next(((seq, digest) for found, seq, digest in nearest if found == kind), None)


def seq_at(moment: datetime) -> int:
    """The last entry at or before a transaction time, or 0 if the log was still empty."""
    return Entry.objects.filter(at__lte=moment).order_by("-at", "-seq").values_list("seq", flat=True).first() or 0


def settled_seq_at(moment: datetime) -> int:
    """As `seq_at`, but the answer is final. Call it outside any snapshot."""
    if moment > now():
        raise Refused("That time has not come yet, so what is known at it could still change.")
    with transaction.atomic():
        # A writer that has taken its time but not yet committed holds this lock.
        locks.share("log")
    return seq_at(moment)


def time_of(seq: int) -> datetime | None:
    return Entry.objects.filter(seq=seq).values_list("at", flat=True).first()


def now() -> datetime:
    """The database's clock, which stamps the log. Deadlines are read against it, whichever machine asks."""
    moment: datetime = sql.value("SELECT clock_timestamp()")
    return moment


@contextmanager
def snapshot() -> Iterator[None]:
    """Every read inside sees the store as it was at one moment, while writers go on."""
    outermost = not connection.in_atomic_block
    with transaction.atomic():
        if outermost:
            with connection.cursor() as cursor:
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        yield
