"""Puts new order rows and ids in the books and tails of long live orders: see `recon.domain.replaces`."""

from collections.abc import Iterable

import polars as pl

from journal import bulk, sql
from journal.domain.time import DAY_US
from recon.domain.events import Events
from recon.domain.replaces import HEAD, Continued, Continuing
from recon.domain.tails import LONG_ORDER
from recon.models import Alias, Book
from recon.operations import kept_aliases, tails
from recon.queries import neighbourhood, restated, shared_keys
from recon.queries.stored import View, no_ids

_NAMES = ("client", "orig", "venue_name", "key_name")
_MOST_NAMES = 20_000  # More are a file's, and it would take long to learn that none is a live order's.
_LONG_ORDERS_NAMED = """
SELECT DISTINCT book.id FROM unnest(%s::text[]) AS asked (name), LATERAL (
    SELECT book_id FROM recon_alias WHERE name = asked.name COLLATE "C" AND last_day >= %s OFFSET 0
) AS alias
JOIN recon_livetail tail USING (book_id) JOIN recon_book book ON book.id = book_id AND octet_length(book.states) > %s
"""
_SAVE = """
WITH book AS (UPDATE recon_book SET event_ids = %s::bigint[], last_us = %s, due_us = %s WHERE id = %s RETURNING id)
UPDATE recon_livetail SET signatures = %s::bigint[], content = %b FROM book WHERE book_id = book.id
"""


def take_in(view: View, new: Events) -> tuple[pl.Series, pl.Series]:
    """Takes a round's order rows, and its fills that no tail expects.

    Gives the ids of the books that it has continued, which must be tied out in this round, and of their order rows.
    """
    working = _long_orders_named(new)
    continuing = _continuing(view, working, new) if working else None
    if continuing is None:
        return no_ids(), no_ids()
    theirs = continuing.rows
    arrived = Events(theirs.fills, theirs.orders.filter(pl.col("id").is_in(new.orders["id"].implode())))
    if not (arrived.fills.height or arrived.orders.height) or shared_keys.other_uses(theirs.orders).height:
        return no_ids(), no_ids()
    related = [
        pl.Series(list(working), dtype=pl.Int64),
        neighbourhood.sharing_names(arrived, arriving=True),
        restated.earlier_orders(arrived.orders),
    ]
    aliases = bulk.select_among(Alias, "book_id", pl.concat(related))
    kept = {book_id: book.tail for book_id, book in working.items()}
    continued = list(continuing.continued(kept, tails.venues_of_tails(view, working.values()), aliases))
    book_ids = _save(continued, continuing.aliases, aliases)
    return book_ids, arrived.orders.filter(pl.col("book").is_in(book_ids.implode()))["id"]


def _long_orders_named(new: Events) -> dict[int, tails.Working]:
    names = pl.concat(rows[name] for rows in (new.fills, new.orders) for name in _NAMES if name in rows).unique()
    if len(names) > _MOST_NAMES or not new.orders["counts"].all():
        return {}
    since_day = min([*new.fills["valid_us"], *new.orders["valid_us"]]) // DAY_US
    named = [book_id for (book_id,) in sql.rows(_LONG_ORDERS_NAMED, bulk.array(names), since_day, LONG_ORDER)]
    return tails.find(no_ids(), pl.Series(named)) if named else {}


def _continuing(view: View, book_ids: Iterable[int], new: Events) -> Continuing | None:
    """None where one of the books' order rows no longer counts."""
    columns = ("id", *HEAD, "first_us", "last_us", "unsettled", "event_ids")
    stored = Book.objects.filter(id__in=book_ids).values_list(*columns)
    text = dict.fromkeys(("client_order_id", "symbol", "side"), pl.String)
    books = pl.DataFrame(list(stored), columns, schema_overrides=text, orient="row")
    earlier = view.events(no_ids(), books["event_ids"].explode(empty_as_null=False)).orders
    if not earlier["counts"].all():
        return None
    return Continuing(books, Events(new.fills, earlier) + Events(new.fills[:0], new.orders))


def _save(continued: list[Continued], aliases: pl.DataFrame, stored_aliases: pl.DataFrame) -> pl.Series:
    """Gives the books' ids."""
    pack = tails.packer()
    for each in continued:
        tail = each.tail
        sql.run(_SAVE, each.event_ids, each.last_us, tails.RECHECK, tail.book_id, tail.every_signature, pack(tail))
    book_ids = pl.Series([each.tail.book_id for each in continued], dtype=pl.Int64)
    is_theirs = pl.col("book_id").is_in(book_ids.implode())
    fresh = aliases.filter(is_theirs)
    kept_aliases.replace(stored_aliases.filter(is_theirs).join(fresh, on="name", how="semi"), fresh)
    return book_ids
