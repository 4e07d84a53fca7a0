from dataclasses import dataclass
from datetime import date

from django.db.models import Q, QuerySet

from escalation.models import Case
from escalation.queries.fills import counted, letters_of
from journal.domain.time import DAY_US, day_start_us
from journal.errors import Missing
from recon.models import Book, OrderEvent
from recon.queries import books

MOST_VERSIONS = 200


@dataclass(frozen=True)
class OrderStory:
    book: Book
    events: list[OrderEvent]  # The latest, in order of time.
    cases: list[Case]

    @property
    def counts(self) -> dict[str, int]:
        return counted(self.book.states)


def listed(venue: str = "", state: str = "", day: date | None = None, symbol: str = "") -> QuerySet[Book]:
    """The latest first. With `state`, those that have a fill in that state."""
    found = Book.objects.filter(is_order=True).defer(*books.LISTS).order_by("-id")
    if venue:
        found = found.filter(venue=venue)
    if symbol:
        found = found.filter(symbol=symbol)
    if state:
        found = found.filter(Q(*(Q(states__contains=letter) for letter in letters_of(state)), _connector=Q.OR))
    if day:
        found = found.filter(last_us__gte=day_start_us(day), first_us__lt=day_start_us(day) + DAY_US)
    return found


def with_key(key: str, venue: str | None = None) -> Book:
    book = books.order_with_key(key, venue)
    if book is None:
        raise Missing("No order has that key.")
    return book


def story(key: str, venue: str | None = None) -> OrderStory:
    book = with_key(key, venue)
    latest = OrderEvent.objects.filter(id__in=book.event_ids).order_by("-valid_us", "-id")[:MOST_VERSIONS]
    return OrderStory(book, list(latest)[::-1], list(Case.objects.filter(book_id=book.id).order_by("-id")))
