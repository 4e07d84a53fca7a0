"""Raises the alarm when the service stalls, and delivers every alert.

It is a thread and not a task, since the broker or the workers may be what has stopped. The scheduler and each upkeep
worker run one, so that each is watched by the other. It takes no lock.
"""

import logging
import threading
import time
from collections.abc import Iterator
from datetime import datetime, timedelta

from django.db import close_old_connections
from django.utils import timezone

from intake.models import Alert
from intake.operations import alerts, channels
from intake.operations.outages import PAGE
from intake.queries import stalls
from journal import availability, locks, queries

logger = logging.getLogger(__name__)

LOOK_SECONDS = 1
REMIND_AFTER = timedelta(minutes=15)
# A restart of the database is no news.
DOWN_AFTER = timedelta(seconds=15)


def start() -> None:
    threading.Thread(target=Sentinel().keep_watch, name="sentinel", daemon=True).start()


class Sentinel:
    def __init__(self) -> None:
        # Workers that start beside this get as long to answer as running ones would.
        self._judges_from = timezone.now() + stalls.STOPPED_AFTER
        self._down_since: datetime | None = None
        self._told_directly: dict[str, datetime] = {}

    def keep_watch(self) -> None:
        while True:
            try:
                close_old_connections()
                self.look(timezone.now())
            except Exception:
                logger.exception("The service could not be checked.")
            time.sleep(LOOK_SECONDS)

    def look(self, local_time: datetime) -> None:
        try:
            now = queries.now()
            locks.end_stuck_holders()
            if local_time >= self._judges_from:
                _raise_alerts(stalls.service(now), now)
            alerts.deliver_due(now)
        except Exception as error:
            if not (cause := availability.cause_of(error)):
                raise
            self._down_since = self._down_since or local_time
            if local_time - self._down_since >= DOWN_AFTER:
                self._tell_directly(f"Tieout cannot store anything. {cause}", local_time)
        else:
            self._down_since = None

    def _tell_directly(self, text: str, now: datetime) -> None:
        """The outbox is in the database, so this one message goes without it."""
        alert = Alert(event=_event("database", now), kind="database", text=text, path=PAGE, raised_at=now)
        for name, send in channels.configured().items():
            if now >= self._told_directly.get(name, now):
                try:
                    send(alert, now)
                    self._told_directly[name] = now + REMIND_AFTER
                except channels.Undelivered as error:
                    self._told_directly[name] = now + max(error.wait, DOWN_AFTER)
                    logger.warning("An alert was not delivered.", extra={"fields": {"channel": name, "error": error}})


def _raise_alerts(service: stalls.Service, now: datetime) -> None:
    for queue, last in service.stopped_queues.items():
        if last:
            text = f"No {queue} worker is answering."
            alerts.raise_alert(f"stopped:{queue}:{last:%FT%T}", "workers", text, PAGE, now)
    for kind, text in _lasting_troubles(service):
        if not Alert.objects.filter(kind=kind, raised_at__gt=now - REMIND_AFTER).exists():
            alerts.raise_alert(_event(kind, now), kind, text, PAGE, now)


def _lasting_troubles(service: stalls.Service) -> Iterator[tuple[str, str]]:
    if service.is_behind:
        yield "behind", f"Matching is {service.backlog.lag.total_seconds():,.0f} seconds behind."
    if service.writes_failing:
        yield "failed-writes", "Writes are failing: a process is stuck, the disk is full, or the database is down."


def _event(kind: str, now: datetime) -> str:
    """The same for two sentinels that notice at about the same time."""
    return f"{kind}:{int(now.timestamp() // REMIND_AFTER.total_seconds())}"
