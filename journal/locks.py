"""Named PostgreSQL advisory locks. Take any others before the log's, which a writer holds until it commits."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.conf import settings
from django.db import connection
from django.db.transaction import TransactionManagementError

from journal import sql

# Everyone needs these, so a holder that falls silent is cut off. Other locks may be held through the slow reading of
# a large file, and keep out only another load of that file.
_IN_DEMAND = ("log", "venue")

_waived: ContextVar[tuple[str, ...]] = ContextVar("waived_locks", default=())


@contextmanager
def waived(*prefixes: str) -> Iterator[None]:
    """Locks whose names start so count as held, and are not taken. It is for work on copies of what they guard."""
    token = _waived.set(prefixes)
    try:
        yield
    finally:
        _waived.reset(token)


def hold(*names: str) -> None:
    """Waits for these locks, in an order that all callers share, and keeps them until the transaction ends."""
    _ask("pg_advisory_xact_lock", names)


def share(name: str) -> None:
    """Keeps out whoever would `hold` this lock, but not others who share it."""
    _ask("pg_advisory_xact_lock_shared", [name])


def share_free(name: str) -> bool:
    """Shares the lock, unless somebody holds it or waits to."""
    return _ask("pg_try_advisory_xact_lock_shared", [name])[0][1]


def hold_free(names: Iterable[str]) -> list[str]:
    """Takes those of the locks that nobody else holds, and says which they are."""
    return [name for name, taken in _ask("pg_try_advisory_xact_lock", names) if taken]


def end_stuck_holders() -> None:
    """Ends the sessions that froze in the middle of a COPY, where PostgreSQL's own time-outs do not reach."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
            "WHERE datname = current_database() AND usename = current_user AND state = 'active' "
            "AND wait_event_type = 'Client' AND query_start < clock_timestamp() - make_interval(secs => %s) "
            "AND pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted)",
            [settings.TIEOUT_STALL_SECONDS],
        )


def _ask(function: str, names: Iterable[str]) -> list[tuple[str, bool]]:
    if not connection.in_atomic_block:
        raise TransactionManagementError("A lock that is taken outside a transaction protects nothing.")
    names = set(names)
    granted = [(name, True) for name in names if name.startswith(_waived.get())]
    names = sorted(name for name in names if not name.startswith(_waived.get()))
    asked = f"name, {function}(hashtextextended(name, 0))"
    if any(name.startswith(_IN_DEMAND) for name in names):
        asked += f", set_config('idle_in_transaction_session_timeout', '{settings.TIEOUT_STALL_SECONDS:d}s', true)"
    answers = sql.rows(f"SELECT {asked} FROM unnest(%s::text[]) AS name", names)
    return granted + [(name, taken) for name, taken, *_ in answers]
