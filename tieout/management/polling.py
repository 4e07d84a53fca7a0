"""The loop of the commands that wait for input."""

import logging
import time
from collections.abc import Callable
from typing import NoReturn

from django.db import connection

from intake.tasks.live import wake_matching
from journal import availability
from tieout import celery  # noqa: F401 - whoever sends a task needs the app that names the broker.

logger = logging.getLogger(__name__)

RECONNECT_SECONDS = 2


def poll(begin: Callable[[], Callable[[], bool]], pause_seconds: float, busy_pause_seconds: float) -> NoReturn:
    """Repeats the step that `begin` returns, which says whether it stored anything. A database outage begins again."""
    while True:
        try:
            step = begin()
            while True:
                if stored := step():
                    wake_matching()
                time.sleep(busy_pause_seconds if stored else pause_seconds)
        except Exception as error:
            if not (cause := availability.cause_of(error)):
                raise
            logger.warning(f"{cause} Trying again.", extra={"fields": {"error": error}})
            availability.note_failure()
            connection.close()
            time.sleep(RECONNECT_SECONDS)
