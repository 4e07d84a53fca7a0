"""Finds things by any of their ids: those that match whole, else a symbol, else those that start with the text."""

from dataclasses import dataclass, field

import polars as pl
from django.db.models import Q, QuerySet

from escalation.models import Case
from journal.domain.ids import is_id
from recon.domain.events import SEPARATOR
from recon.models import Alias, Book, ChildFill
from recon.queries import books, settings

MOST_RESULTS = 50


@dataclass(frozen=True)
class Found:
    orders: list[Book] = field(default_factory=list)
    fills: list[ChildFill] = field(default_factory=list)
    exceptions: list[Case] = field(default_factory=list)
    is_exact: bool = True
    symbol: str | None = None  # Where the text was no id, but this symbol.

    def __len__(self) -> int:
        return len(self.orders) + len(self.fills) + len(self.exceptions)


def by_id(text: str) -> Found:
    if not (text := text.strip()):
        return Found()
    for ids in _spellings(text):
        if found := _find(ids, is_exact=True):
            return found
    # Orders are slower to find by symbol, so they are sought only for one that has exceptions, or as a last resort.
    if _open_in_symbol(text).exists():
        return _in_symbol(text)
    return _find([text], is_exact=False) or _find(_other_cases(text), is_exact=False) or _in_symbol(text)


def exceptions_with(text: str) -> Q:
    """An exception's number, an order's key or any id in its chain, an unknown id, an exec id, or else a symbol."""
    number = text.removeprefix("#")
    case_ids = [int(number)] if is_id(number) else []
    for ids in _spellings(text):
        book_ids = [book_id for each in ids for book_id in books.named(each).values_list("id", flat=True)]
        found = Q(book_id__in=book_ids) | Q(unknown_id__in=ids)
        # The lists of exec ids have no index, so they are read only for an id that some fill has.
        if ChildFill.objects.filter(exec_id__in=ids).exists():
            found |= Q(firm_exec_ids__overlap=ids) | Q(exchange_exec_ids__overlap=ids)
        if named := list(Case.objects.filter(found).values_list("id", flat=True)):
            case_ids += named
            break
    # Some venues' symbols are numbers, which an exception's own may equal.
    return Q(id__in=case_ids) | (Q(symbol__iexact=text) if text.isdecimal() or not case_ids else Q())


def _spellings(text: str) -> list[list[str]]:
    """As typed, and as each source's rules would rewrite it. Only if that finds nothing, in other letter cases."""
    in_force = settings.in_force()

    def with_rewrites(ids: list[str]) -> list[str]:
        found = list(ids)
        for source in in_force.sources:
            for column in {rule.field for rule in source.id_rules}:
                rewritten = pl.Series(ids, dtype=pl.String)
                for rule in (rule for rule in source.id_rules if rule.field == column):
                    rewritten = pl.select(rule.applied(pl.lit(rewritten))).to_series()
                found += rewritten.to_list()
        return [each for each in dict.fromkeys(found) if each]

    return [ids for ids in map(with_rewrites, ([text], _other_cases(text))) if ids]


def _other_cases(text: str) -> list[str]:
    return sorted({text.upper(), text.lower()} - {text})


def _find(ids: list[str], is_exact: bool) -> Found:
    # One query for each id, so that each reads its own short run of the index.
    book_ids: list[int] = []
    fills: list[ChildFill] = []
    for text in ids:
        aliases = Alias.objects.filter(name__startswith=text + SEPARATOR * is_exact, by_exec_id=False)
        book_ids += aliases.order_by("name").values_list("book_id", flat=True)[:MOST_RESULTS]
        same_id = ChildFill.objects.filter(**{"exec_id" if is_exact else "exec_id__startswith": text})
        fills += same_id.order_by("exec_id", "-id")[:MOST_RESULTS]
    named = list(Book.objects.filter(id__in=book_ids).defer(*books.LISTS).order_by("-id")[:MOST_RESULTS])
    stray_ids = [book.id for book in named if not book.is_order]
    stray_fill_ids = books.by_id(pl.Series(stray_ids, dtype=pl.Int64))["fill_ids"].explode(empty_as_null=False)
    fills += ChildFill.objects.filter(id__in=stray_fill_ids.head(MOST_RESULTS).to_list()).order_by("id")

    numbered = [int(number) for text in ids if is_exact and is_id(number := text.removeprefix("#"))]
    cases = Case.objects.filter(Q(id__in=numbered) | Q(book_id__in=stray_ids))
    orders = [book for book in named if book.is_order]
    latest = sorted(cases, key=lambda case: -case.id)[:MOST_RESULTS]
    return Found(orders, list(dict.fromkeys(fills))[:MOST_RESULTS], latest, is_exact)


def _open_in_symbol(text: str) -> QuerySet[Case]:
    """The index is of symbols in capitals, which the database makes only of the letters that its locale knows."""
    spellings = (Q(symbol__iexact=each) for each in (text, *_other_cases(text)))
    return Case.objects.filter(Q(*spellings, _connector=Q.OR), status=Case.Status.OPEN)


def _in_symbol(text: str) -> Found:
    symbols = [text, *_other_cases(text)]
    orders = list(
        Book.objects.filter(is_order=True, symbol__in=symbols).defer(*books.LISTS).order_by("-id")[:MOST_RESULTS]
    )
    cases = list(_open_in_symbol(text).order_by("-id")[:MOST_RESULTS])
    symbol = cases[0].symbol if cases else orders[0].symbol if orders else None
    return Found(orders, [], cases, symbol=symbol)
