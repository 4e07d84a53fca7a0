"""What needs a person's attention."""

from dataclasses import dataclass

from intake.domain.statements import Owed
from intake.models import Fault
from intake.queries import alerts, clocks, feeds, statements
from intake.queries.clocks import ClockState
from intake.queries.feeds import FeedState
from intake.queries.stalls import Backlog, backlog
from journal import queries
from journal.domain.time import to_us
from recon.domain.book import SET_ASIDE_US
from recon.models import Book

LISTED = 50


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


def set_aside() -> list[Book]:
    books = Book.objects.filter(due_us=SET_ASIDE_US).only("venue", "subject", "client_order_id", "is_order")
    return list(books.order_by("id")[:LISTED])


def describe(book: Book) -> str:
    return f"The matcher failed on {book.venue} {book.client_order_id or book.subject}, so its fills are set aside."


def count_set_aside() -> int:
    return Book.objects.filter(due_us=SET_ASIDE_US).count() + Fault.objects.count()
