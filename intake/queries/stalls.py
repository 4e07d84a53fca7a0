"""The ways in which the service can stop doing its job. Asking takes no lock, so it works while one is stuck."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Min, Sum
from django.utils import timezone

from intake.domain.queues import QUEUES
from intake.models import Pulse
from journal import availability
from journal.domain.time import from_us, to_us
from recon.models import Book, Work
from recon.operations.folding import STALE

STOPPED_AFTER = timedelta(seconds=20)
BEHIND_AFTER = timedelta(seconds=30)
FAILURE_SHOWN_FOR = timedelta(seconds=30)


@dataclass(frozen=True)
class Backlog:
    rows: int
    lag: timedelta  # How long the oldest batch, or the earliest end of grace, has waited for a worker.


@dataclass(frozen=True)
class Service:
    stopped_queues: dict[str, datetime | None]  # Each with the last time that anything ran on it.
    backlog: Backlog
    writes_failing: bool

    @property
    def is_behind(self) -> bool:
        return self.backlog.lag > BEHIND_AFTER

    @property
    def is_well(self) -> bool:
        return not (self.stopped_queues or self.is_behind or self.writes_failing)


def service(now: datetime) -> Service:
    failed_at = availability.last_failure()
    is_recent = failed_at is not None and timezone.now() - failed_at < FAILURE_SHOWN_FOR
    return Service(stopped_queues(now), backlog(now), writes_failing=is_recent)


def stopped_queues(now: datetime) -> dict[str, datetime | None]:
    pulses = dict(Pulse.objects.values_list("queue", "at"))
    return {queue: pulses.get(queue) for queue in QUEUES if queue not in pulses or now - pulses[queue] > STOPPED_AFTER}


def backlog(now: datetime) -> Backlog:
    waiting = Work.objects.aggregate(total=Sum("rows", default=0), oldest=Min("part__batch__at"))
    due_us = Book.objects.filter(due_us__gt=STALE, due_us__lt=to_us(now)).aggregate(first=Min("due_us"))["first"]
    since = min(now, waiting["oldest"] or now, from_us(due_us) if due_us else now)
    return Backlog(waiting["total"], now - since)
