"""Tells a store that cannot be used just now from a fault in Tieout, and remembers when that last happened."""

import errno
from contextlib import suppress
from datetime import UTC, datetime

import psycopg
from django.conf import settings
from django.db import InterfaceError, OperationalError

from journal.errors import Unavailable

_DATABASE_ERRORS = (
    Unavailable,
    OperationalError,
    InterfaceError,
    # COPY goes straight to the driver, so its errors are not always wrapped in Django's.
    psycopg.OperationalError,
    psycopg.errors.IdleInTransactionSessionTimeout,
    psycopg.errors.ReadOnlySqlTransaction,
)
_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)
# An empty file's time, since a database that cannot be written to cannot say so itself.
_LAST_FAILURE = "last-failed-write"


def cause_of(error: BaseException | None) -> str | None:
    """Why the store is unavailable, or None if this error is about something else."""
    while error:
        if isinstance(error, psycopg.errors.DiskFull) or (isinstance(error, OSError) and error.errno in _DISK_ERRORS):
            return "The disk is full, or cannot be written to."
        if isinstance(error, psycopg.errors.LockNotAvailable):
            return "Another process has held the books for too long."
        # The first failure aborts the transaction, and whatever runs next fails with that as its context.
        earlier = error.__cause__ or error.__context__
        if isinstance(error, _DATABASE_ERRORS):
            return cause_of(earlier) or "The database is not available."
        error = earlier
    return None


def note_failure() -> None:
    with suppress(OSError):
        (settings.TIEOUT_HOME / _LAST_FAILURE).touch()


def last_failure() -> datetime | None:
    try:
        return datetime.fromtimestamp((settings.TIEOUT_HOME / _LAST_FAILURE).stat().st_mtime, UTC)
    except FileNotFoundError:
        return None
