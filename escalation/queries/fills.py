from collections import Counter
from dataclasses import dataclass
from datetime import date

from django.db.models import F, QuerySet

from escalation.models import Case
from journal.domain.time import DAY_US, day_start_us
from journal.errors import Missing
from journal.models import Batch
from recon.domain import states
from recon.models import Book, ChildFill, Placement, Tally
from recon.queries import fills as stored_fills
from recon.queries.stored import is_withdrawn

STATES = tuple(dict.fromkeys(states.NAMES.values()))
# The fills that need a partner: not repeats, and not what was busted or corrected.
LIVE, LIVE_STATES = "live", ("matched", "closed", "waiting", "exception")


@dataclass(frozen=True)
class FillStory:
    fill: ChildFill
    batch: Batch
    state: str  # A fill that is in no book is waiting for a worker, or withdrawn.
    book: Book | None
    placement: Placement | None
    cases: list[Case]

    @property
    def key(self) -> str | None:
        return self.placement.key if self.placement else None


def letters_of(state: str) -> list[str]:
    wanted = LIVE_STATES if state == LIVE else (state,)
    return [letter for letter, name in states.NAMES.items() if name in wanted]


def counted(letters: str) -> dict[str, int]:
    """A book's fills, by state."""
    counts = Counter(map(states.NAMES.__getitem__, letters))
    return {state: counts[state] for state in STATES}


def placed(venue: str = "", state: str = "", day: date | None = None, side: str = "") -> QuerySet[Placement]:
    """The latest orders' fills first. The conditions on the book repeat those on the fill, and are the quick ones."""
    found = Placement.objects.select_related("fill").order_by("-book_id", "-fill_id")
    if venue:
        found = found.filter(venue=venue)
    if state:
        letters = letters_of(state)
        found = found.filter(letter__in=letters)
        if len(letters) == 1:
            found = found.filter(letters__contains=letters[0])
    if day:
        start_us = day_start_us(day)
        end_us = start_us + DAY_US
        found = found.filter(last_us__gte=start_us, first_us__lt=end_us)
        found = found.filter(fill__valid_us__gte=start_us, fill__valid_us__lt=end_us)
    return found.filter(fill__source_side=side) if side else found


def tallied(venue: str = "", state: str = "", day: date | None = None) -> QuerySet[Tally]:
    """The counts, by hour, of the fills that `placed` lists."""
    found = Tally.objects.all()
    if venue:
        found = found.filter(venue=venue)
    if state:
        found = found.filter(state__in=letters_of(state))
    return found.filter(hour_us__gte=day_start_us(day), hour_us__lt=day_start_us(day) + DAY_US) if day else found


def of_book(book_id: int, among: QuerySet[Placement] | None = None) -> QuerySet[Placement]:
    found = (placed() if among is None else among).filter(book_id=book_id)
    return found.annotate(valid_us=F("fill__valid_us")).order_by("valid_us", "fill_id")


def stored(fill_id: int) -> ChildFill:
    fill = ChildFill.objects.filter(id=fill_id).first()
    if fill is None:
        raise Missing(f"There is no fill {fill_id}.")
    return fill


def story(fill_id: int) -> FillStory:
    fill = stored(fill_id)
    batch = Batch.objects.get(id=fill.batch_id)
    book = stored_fills.book_holding(fill_id)
    placement = of_book(book.id).filter(fill_id=fill_id).first() if book else None
    if book is None or placement is None:
        state = "withdrawn" if Batch.objects.filter(is_withdrawn(), id=batch.id).exists() else "waiting"
        return FillStory(fill, batch, state, None, None, [])
    cases = [case for case in Case.objects.filter(book_id=book.id).order_by("-id") if fill_id in case.fill_ids]
    return FillStory(fill, batch, placement.state, book, placement, cases)
