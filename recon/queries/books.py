"""Reads the books as they were last folded."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

import polars as pl
from django.db.models import QuerySet, Sum
from django.db.models.functions import Length

from journal import bulk
from recon.domain.events import SEPARATOR, IdKind, name_of
from recon.models import Alias, Book, Tally

LISTS = ("event_ids", "fill_ids", "match_ids")
FILLS_PER_CHUNK = 400_000
_BOOKS_READ_AT_ONCE = 10_000
ORDER_IDS = (IdKind.CLIENT_ORDER, IdKind.VENUE_ORDER, IdKind.KEY)

_SCHEMA = pl.Schema(
    {field.name: pl.String() if field.name in LISTS else bulk.type_of(field) for field in Book._meta.fields}
)
COLUMNS = _SCHEMA.names()
NONE = pl.DataFrame(schema={**_SCHEMA, **dict.fromkeys(LISTS, pl.List(pl.Int64))})


def frame(where: str, params: Sequence[Any]) -> pl.DataFrame:
    columns = ", ".join(f"array_to_string({whole(name)}, ' ')" if name in LISTS else name for name in COLUMNS)
    return _with_lists(bulk.read(f"SELECT {columns} FROM recon_book WHERE {where}", params, _SCHEMA))


def whole(name: str) -> str:
    """SQL for one of a book's lists, with what its segments hold."""
    if name == "event_ids":
        return name
    earlier = f"ARRAY(SELECT unnest(s.{name}) FROM recon_segment s WHERE s.book_id = recon_book.id ORDER BY position)"
    return f"CASE WHEN cardinality({name}) < octet_length(states) THEN {earlier} || {name} ELSE {name} END"


def by_id(ids: pl.Series) -> pl.DataFrame:
    return frame("id = ANY(%s)", [bulk.array(ids.sort())]) if len(ids) else NONE


def _with_lists(books: pl.DataFrame) -> pl.DataFrame:
    lists = pl.col(LISTS).replace("", None).str.split(" ").cast(pl.List(pl.Int64)).fill_null([])
    return books.with_columns(lists)


def in_chunks(books: QuerySet[Book]) -> Iterator[pl.Series]:
    """The ids of these books, in order, as many at a time as fit comfortably in memory."""
    last_id = 0
    while len(ids := first_chunk(books.filter(id__gt=last_id).order_by("id"), _BOOKS_READ_AT_ONCE)):
        yield ids
        last_id = ids[-1]


def first_chunk(books: QuerySet[Book], most: int = 100_000) -> pl.Series:
    return that_fit(list(books.values_list("id", Length("states"))[:most]))


def that_fit(sized: Sequence[tuple[int, int]]) -> pl.Series:
    """Of books' ids and numbers of fills, the first ids: as many as fit comfortably in memory, and at least one."""
    count = bisect_left(list(accumulate(size for _, size in sized)), FILLS_PER_CHUNK) + 1
    return pl.Series("id", [book_id for book_id, _ in sized[:count]], pl.Int64)


def named(identifier: str, kinds: Sequence[IdKind] = ORDER_IDS, venue: str | None = None) -> QuerySet[Book]:
    """The books whose rows use this order id or key. An id may be reused, so there may be several."""
    names = Alias.objects.none()
    for kind in kinds:
        start = f"{identifier}{SEPARATOR}{kind}"
        names |= Alias.objects.filter(name=start + venue) if venue else Alias.objects.filter(name__startswith=start)
    return Book.objects.filter(id__in=list(names.values_list("book_id", flat=True)))


def order_with_key(key: str, venue: str | None = None) -> Book | None:
    return named(key, [IdKind.KEY], venue).filter(is_order=True).order_by("id").first()


def orders_with_keys(venues_and_keys: Iterable[tuple[str, str]]) -> dict[tuple[str, str], Book]:
    asked = {name_of(key, IdKind.KEY, venue): (venue, key) for venue, key in venues_and_keys}
    book_ids = list(Alias.objects.filter(name__in=list(asked)).values_list("name", "book_id").order_by("-book_id"))
    orders = Book.objects.filter(is_order=True, looped=False).in_bulk([book_id for _, book_id in book_ids])
    return {asked[name]: orders[book_id] for name, book_id in book_ids if book_id in orders}


def match_ids(book_ids: Iterable[int]) -> dict[int, dict[int, int]]:
    """Each book's fills, with the id of the group that each is in, or 0."""
    rows = by_id(pl.Series(list(book_ids), dtype=pl.Int64)).select("id", "fill_ids", "match_ids").iter_rows()
    return {book_id: dict(zip(fill_ids, groups, strict=True)) for book_id, fill_ids, groups in rows}


def counts_by_state() -> dict[str, int]:
    return dict(Tally.objects.values_list("state").annotate(Sum("count")))
