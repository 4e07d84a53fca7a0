"""Keeps a recurring job that can wait from crowding out matching."""

import threading
import time
from collections.abc import Callable
from functools import wraps

# A job rests so many times as long as it worked. Its work piles up meanwhile, and costs less for being done at once.
_REST_MULTIPLE = 8
_LONGEST_REST_SECONDS = 10


def paced(job: Callable[[], None]) -> Callable[[], None]:
    """A call does nothing while this process is running the job or resting from it, so it must be called again."""
    running, rested_at = threading.Lock(), 0.0

    @wraps(job)
    def run() -> None:
        nonlocal rested_at
        if time.monotonic() < rested_at or not running.acquire(blocking=False):
            return
        began = time.monotonic()
        try:
            job()
        finally:
            ended = time.monotonic()
            rested_at = ended + min(_REST_MULTIPLE * (ended - began), _LONGEST_REST_SECONDS)
            running.release()

    return run
