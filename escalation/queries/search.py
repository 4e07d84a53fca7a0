"""Finds things by any of their ids: those that match whole, or failing that, those that start with the text."""

from dataclasses import dataclass, field

from django.db.models import Q

from escalation.models import Case
from journal.domain.ids import is_id
from recon.domain.events import SEPARATOR
from recon.models import Alias, Book, ChildFill

MOST_RESULTS = 50


@dataclass(frozen=True)
class Found:
    orders: list[Book] = field(default_factory=list)
    fills: list[ChildFill] = field(default_factory=list)
    exceptions: list[Case] = field(default_factory=list)
    is_exact: bool = True

    def __len__(self) -> int:
        return len(self.orders) + len(self.fills) + len(self.exceptions)


def by_id(text: str) -> Found:
    text = text.strip()
    return (_find(text, is_exact=True) or _find(text, is_exact=False)) if text else Found()


def _find(text: str, is_exact: bool) -> Found:
    aliases = Alias.objects.filter(name__startswith=text + SEPARATOR * is_exact, by_exec_id=False)
    book_ids = aliases.order_by("name").values_list("book_id", flat=True)[:MOST_RESULTS]
    named = list(Book.objects.filter(id__in=list(book_ids)).defer("event_ids", "match_ids").order_by("-id"))
    strays = [book for book in named if not book.is_order]

    same_id = ChildFill.objects.filter(exec_id=text) if is_exact else ChildFill.objects.filter(exec_id__startswith=text)
    stray_ids = [fill_id for book in strays for fill_id in book.fill_ids[:MOST_RESULTS]][:MOST_RESULTS]
    fills = [
        *same_id.order_by("exec_id", "-id")[:MOST_RESULTS],
        *ChildFill.objects.filter(id__in=stray_ids).order_by("id"),
    ]

    number = text.removeprefix("#")
    numbered = [int(number)] if is_exact and is_id(number) else []
    cases = Case.objects.filter(Q(id__in=numbered) | Q(book_id__in=[book.id for book in strays])).order_by("-id")
    orders = [book for book in named if book.is_order]
    return Found(orders, list(dict.fromkeys(fills))[:MOST_RESULTS], list(cases[:MOST_RESULTS]), is_exact)
