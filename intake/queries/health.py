"""Whether the service is keeping up, and what needs a person's attention."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Min, Sum

from intake.domain.queues import QUEUES
from intake.domain.statements import Owed
from intake.models import Fault, Pulse
from intake.queries import alerts, clocks, feeds, statements
from intake.queries.clocks import ClockState
from intake.queries.feeds import FeedState
from journal import queries
from journal.domain.time import to_us
from recon.domain.book import SET_ASIDE_US
from recon.models import Book, Work

STOPPED_AFTER = timedelta(seconds=20)
BEHIND_AFTER = timedelta(seconds=60)
LISTED = 50


@dataclass(frozen=True)
class Backlog:
    rows: int
    lag: timedelta  # The age of the oldest batch that no worker has taken in.


@dataclass(frozen=True)
class Health:
    feeds: list[FeedState]
    missed: list[Owed]
    expected: list[Owed]
    clocks: list[ClockState]
    faults: list[str]
    backlog: Backlog

    @property
    def flagged_clocks(self) -> list[ClockState]:
        return [clock for clock in self.clocks if clock.is_flagged]


def overview() -> Health:
    now = queries.now()
    owed = statements.owed()
    return Health(
        feeds=feeds.states(),
        missed=[item for item in owed if item.due_us <= to_us(now)],
        expected=[item for item in owed if item.due_us > to_us(now)],
        clocks=clocks.latest(),
        faults=[
            *map(describe, set_aside()),
            *Fault.objects.order_by("at").values_list("text", flat=True)[:LISTED],
            *alerts.failing_channels(),
        ],
        backlog=backlog(now),
    )


def stopped_queues(now: datetime) -> dict[str, datetime | None]:
    """The queues on which nothing has run lately, each with the last time that anything did."""
    pulses = dict(Pulse.objects.values_list("queue", "at"))
    return {queue: pulses.get(queue) for queue in QUEUES if queue not in pulses or now - pulses[queue] > STOPPED_AFTER}


def backlog(now: datetime) -> Backlog:
    waiting = Work.objects.aggregate(total=Sum("rows", default=0), oldest=Min("part__batch__at"))
    return Backlog(waiting["total"], max(now - (waiting["oldest"] or now), timedelta()))


def set_aside() -> list[Book]:
    books = Book.objects.filter(due_us=SET_ASIDE_US).only("venue", "subject", "client_order_id", "is_order")
    return list(books.order_by("id")[:LISTED])


def describe(book: Book) -> str:
    return f"The matcher failed on {book.venue} {book.client_order_id or book.subject}, so its fills are set aside."


def count_set_aside() -> int:
    return Book.objects.filter(due_us=SET_ASIDE_US).count() + Fault.objects.count()
