"""Gathers the stored rows that must be folded together with some new ones."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import polars as pl

from journal import bulk, sql
from journal.domain.frames import no_rows
from journal.domain.time import DAY_US, HOUR_US
from recon.domain import relevance
from recon.domain.book_set import BookSet
from recon.domain.events import Events, IdKind, name
from recon.models import Alias, ChildFill, OrderEvent, Ruling
from recon.queries import books as stored_books
from recon.queries import restated, shared_keys, statement_days
from recon.queries.stored import View, no_ids

_ACROSS_BOOKS = [Ruling.Kind.CLOSE_ACROSS.value, Ruling.Kind.CLOSE_FOR.value]
_LATEST_US = """
SELECT max(last_us) FROM unnest(%s::text[]) AS asked (venue),
LATERAL (SELECT last_us FROM recon_book WHERE venue = asked.venue COLLATE "C" ORDER BY last_us DESC LIMIT 1) AS latest
"""
# An unsettled book's aliases last a day longer.
_FIRST_BOOK_SINCE = """
SELECT min(id) FROM (
    SELECT id FROM recon_book WHERE venue = ANY(%s) AND last_us >= %s AND (unsettled OR last_us >= %s) OFFSET 0
) AS recent
"""
_UNSETTLED = "SELECT id FROM recon_book WHERE id = ANY(%s::bigint[]) AND unsettled"
_NAMING = pl.Schema({"exec_id": pl.String, "book_id": pl.Int64})


@dataclass(frozen=True)
class Neighbourhood:
    view: View
    events: Events
    books: pl.DataFrame  # As they were last folded. Every row that they hold is among the events.

    def book_set(self) -> BookSet:
        context = self.view.context(self.events)
        if self.other_uses.is_empty():
            return BookSet(self.events, context)
        book_ids = shared_keys.books_of(self.other_uses)
        others = gather(self.view, self.view.events(no_ids(), no_ids()), book_ids, whole_days=False).events
        traded = BookSet(others, self.view.context(others)).traded(self.other_uses["key"])
        return BookSet(self.events, replace(context, elsewhere=traded.join(self.other_uses, ["key", "venue"], "semi")))

    @cached_property
    def other_uses(self) -> pl.DataFrame:
        """The other venues at which its orders' keys are used. Their books are read, and never changed, by its fold."""
        return shared_keys.other_uses(self.events.orders)


def of_books(view: View, book_ids: pl.Series) -> Neighbourhood:
    return gather(view, view.events(no_ids(), no_ids()), book_ids)


def gather(view: View, arrivals: Events, book_ids: pl.Series, whole_days: bool = True) -> Neighbourhood:
    """With `whole_days`, a fill of a day that has a statement brings all of that day's fills in its instrument."""
    if not (arrivals.fills.height or arrivals.orders.height or len(book_ids)):
        return Neighbourhood(view, arrivals, stored_books.NONE)
    around = _with(Neighbourhood(view, arrivals, stored_books.NONE), arrivals, book_ids)
    days = statement_days.Finder(view, around.events.fills) if whole_days and view.statements else None
    asked = no_ids()
    while True:
        partners = _closed_together(
            view, around.events.fills["id"].filter(~around.events.fills["id"].is_in(asked.implode()))
        )
        asked = around.events.fills["id"]
        partners = partners.filter(~partners.is_in(asked.implode()))
        wanted = days.more_books(around.books) if days else no_ids()
        if not (len(partners) or len(wanted)):
            return around
        more = view.events(partners, no_ids())
        around = _with(Neighbourhood(view, around.events + more, around.books), more, wanted)


def _closed_together(view: View, fill_ids: pl.Series) -> pl.Series:
    """The fills of each decision that closed any of these together with fills of other books."""
    if (rulings := view.rulings(fill_ids)).is_empty():
        return no_ids()
    rulings = rulings.filter(pl.col("kind").is_in(_ACROSS_BOOKS))
    return bulk.select_among(Ruling, "decision", rulings["decision"])["fill_id"].unique()


def _with(around: Neighbourhood, arrivals: Events, book_ids: pl.Series) -> Neighbourhood:
    """Adds these books, and all that share a name with them or with the arrivals, which are among its events."""
    view, events, books = around.view, around.events, around.books
    wanted = pl.concat([book_ids, _related(view, arrivals, events, arriving=True)]).unique()
    wanted = wanted.filter(~wanted.is_in(books["id"].implode()))
    withdrawal = not (arrivals.fills["counts"].all() and arrivals.orders["counts"].all())
    while len(wanted):
        found = stored_books.by_id(wanted)
        books = pl.concat([books, found])
        fill_ids, event_ids = (
            found[column].explode(empty_as_null=False).to_frame("id").join(known, on="id", how="anti")["id"]
            for column, known in (("fill_ids", events.fills), ("event_ids", events.orders))
        )
        loaded = view.events(fill_ids, event_ids)
        events += loaded
        if withdrawal:
            # The books that held withdrawn rows may lose their orders, so their own aliases settle nothing.
            loaded = Events(*(rows.with_columns(counts=False) for rows in (loaded.fills, loaded.orders)))
        wanted, withdrawal = _related(view, loaded, events, arriving=withdrawal).unique(), False
        wanted = wanted.filter(~wanted.is_in(books["id"].implode()))
    return Neighbourhood(view, Events(_in_one_piece(events.fills), _in_one_piece(events.orders)), books)


def _in_one_piece(rows: pl.DataFrame) -> pl.DataFrame:
    """In order of id, too. The fold would otherwise make such a copy, and hold both."""
    return rows if rows["id"].is_sorted() and rows.n_chunks() == 1 else bulk.compact(rows).sort("id").rechunk()


def _related(view: View, rows: Events, known: Events, arriving: bool) -> pl.Series:
    venues = pl.concat([rows.fills["venue"], rows.orders["venue"]]).unique().to_list()
    if not venues or (latest_us := sql.value(_LATEST_US, venues)) is None:
        return no_ids()
    found = [sharing_names(rows, arriving)]
    if rows.fills.height:
        found.append(naming_exec_ids(rows.fills, arriving)["book_id"])
    if arriving and rows.orders.height:
        found.append(restated.earlier_orders(rows.orders))
    if partners := _exec_id_partners(view, rows.fills, known.fills, latest_us // DAY_US):
        found.append(sharing_names(partners, arriving=False))
    return pl.concat(found)


def sharing_names(rows: Events, arriving: bool) -> pl.Series:
    asked = relevance.questions(rows, arriving)
    from_day = asked.select(pl.col("from_day").min()).item()
    recent = f"last_day >= {from_day:d}"
    if asked.height > bulk.LONG_LIST:
        # So many are looked for by reading through the table, and this keeps that to its recent part.
        venues = pl.concat([rows.fills["venue"], rows.orders["venue"]]).unique().to_list()
        first_id = sql.value(_FIRST_BOOK_SINCE, venues, (from_day - 1) * DAY_US, from_day * DAY_US)
        recent += f" AND book_id >= {first_id:d}" if first_id else " AND false"
    found = relevance.contemporaries(asked, bulk.select_among(Alias, "name", asked["name"], also=recent))
    unanswered = relevance.unanswered(asked, found)
    if unanswered.is_empty():
        return found["book_id"]
    older = relevance.predecessors(unanswered, bulk.select_among(Alias, "name", unanswered["name"]))
    return pl.concat([found["book_id"], older])


def naming_exec_ids(fills: pl.DataFrame, arriving: bool = True) -> pl.DataFrame:
    """Books that hold a bust or correction of one of these fills, or a fill that would borrow its key, by exec id.

    Exec ids come round again. A later day's amendment that has found its fill has passed over those stored by then.
    """
    # A clock can put a fill just past the midnight that follows its bust. A borrower's alias lasts a day longer anyway.
    since_day = (cast(int, fills["stamp_us"].min() or 0) - HOUR_US) // DAY_US
    given = [column for column in ("exec_id", "trade_id") if column == "exec_id" or fills[column].count()]
    from_day = (pl.col("stamp_us") - HOUR_US) // DAY_US
    asked = pl.concat(
        fills.select("exec_id", from_day=from_day, name=name(column, IdKind.EXEC)) for column in given
    ).drop_nulls("name")
    aliases = bulk.select_among(Alias, "name", asked["name"], also=f"by_exec_id AND last_day >= {since_day:d}")
    if aliases.is_empty():
        return no_rows(_NAMING)
    found = asked.join(aliases, on="name").filter(pl.col("last_day") >= pl.col("from_day"))
    if not arriving:
        unsettled = [book_id for (book_id,) in sql.rows(_UNSETTLED, bulk.array(found["book_id"]))]
        found = found.filter((pl.col("first_day") <= pl.col("from_day") + 2) | pl.col("book_id").is_in(unsettled))
    return found[_NAMING.names()]


def _exec_id_partners(view: View, fills: pl.DataFrame, known: pl.DataFrame, latest_day: int) -> Events | None:
    """Fills in the books that these rows may mean by an exec id. No book has any after `latest_day`."""
    if not fills["found_by_exec_id"].any():
        return None
    asked = relevance.named_fills(fills, known).filter((pl.col("since_day") <= latest_day).fill_null(True))
    if asked.is_empty():
        return None
    stored = pl.concat(
        bulk.select_among(ChildFill, column, asked["named"], also=f"{column} IS NOT NULL")
        .join(asked, left_on=["venue", column], right_on=["venue", "named"], suffix="_asked")
        .filter(relevance.is_within_reach())
        for column in ("exec_id", "trade_id")
    ).join(known, on="id", how="anti")
    if stored.is_empty():
        return None
    rows = stored.unique("id", maintain_order=True)[bulk.schema_of(ChildFill).names()]
    partners = view.prepared(rows, no_rows(bulk.schema_of(OrderEvent)))
    meant = stored[["id", "only_symbol"]].join(partners.fills[["id", "symbol"]], on="id")
    meant = meant.filter((pl.col("symbol") == pl.col("only_symbol")).fill_null(True))
    return Events(partners.fills.join(meant, on="id", how="semi"), partners.orders) if meant.height else None
