"""Runs two jobs at a time, so that one computes while the other waits for PostgreSQL."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from django.db import connection, connections

T = TypeVar("T")
R = TypeVar("R")


def two_at_a_time(job: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """As `map` does. Each thread has a connection of its own, so inside a transaction the jobs run in turn."""

    def run(item: T) -> R:
        try:
            return job(item)
        finally:
            connections.close_all()

    if len(items) < 2 or connection.in_atomic_block:
        yield from map(job, items)
        return
    with ThreadPoolExecutor(2) as threads:
        yield from threads.map(run, items)
