"""Lets PostgreSQL take rows while Python prepares the next ones."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import psycopg
from django.db import connection

Job = Callable[[psycopg.Cursor[Any]], object]
Submit = Callable[[Job, int], None]  # Takes a job and the number of bytes that it holds.

_MOST_BYTES_WAITING = 96 << 20
_WORTH_A_THREAD = 64 << 10  # Bytes. PostgreSQL takes fewer before a thread could start.


def at_once(job: Job, size: int = 0) -> None:
    connection.ensure_connection()
    with connection.wrap_database_errors, psycopg.Cursor(connection.connection) as cursor:
        job(cursor)


@contextmanager
def in_background() -> Iterator[Submit]:
    """Runs jobs in order, on another thread but in the caller's transaction. All are done when the block ends.

    The caller may go on using the connection, but must not count on a job's rows until then.
    """
    connection.ensure_connection()
    session, errors = connection.connection, connection.wrap_database_errors
    waiting: deque[tuple[Future[None], int]] = deque()

    def run(job: Job) -> None:
        with errors, psycopg.Cursor(session) as cursor:
            job(cursor)

    def submit(job: Job, size: int) -> None:
        while waiting and (waiting[0][0].done() or sum(held for _, held in waiting) > _MOST_BYTES_WAITING):
            waiting.popleft()[0].result()
        if waiting or size > _WORTH_A_THREAD:
            waiting.append((thread.submit(run, job), size))
        else:
            run(job)

    thread = ThreadPoolExecutor(1)
    try:
        yield submit
        while waiting:
            waiting.popleft()[0].result()
    except BaseException:
        thread.shutdown(cancel_futures=True)
        # A failed job aborts the transaction, so its error is the cause of whatever the caller met.
        for future, _ in waiting:
            if not future.cancelled():
                future.result()
        raise
    finally:
        thread.shutdown()
