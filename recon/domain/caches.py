"""What is kept of a fold, so that the next one need only read the books that its events touch."""

import polars as pl

from journal.domain.time import HOUR_US
from recon.domain import carrying
from recon.domain.book_set import BookSet
from recon.domain.events import SEPARATOR, Events, IdKind, day, mentions
from recon.domain.fold import Fold
from recon.domain.registry import Registry


def outlines(book_set: BookSet) -> pl.DataFrame:
    """All that is kept of each book and does not depend on matching."""
    unsettled = (
        pl.col("orphan").is_not_null()
        | (pl.col("stray").is_not_null() & pl.col("day_name").is_null())
        | pl.col("borrows_key")
        | (pl.col("symbol").ne_missing(pl.col("order_symbol")) & ~pl.col("leg"))
        | (pl.col("seen_us") < pl.col("opened_us"))
    )
    fills = (
        book_set.fills.lazy()
        .join(book_set.heads.lazy().select("book", "opened_us", order_symbol="symbol"), on="book")
        .with_columns(unsettled=unsettled)
        .group_by("book")
        .agg(pl.col("unsettled").any(), first_us=pl.col("stamp_us").min(), last_us=pl.col("seen_us").max())
    )
    events = (
        book_set.registry.events.lazy()
        .sort("id")
        .group_by("book")
        .agg(event_ids="id", ordered_us=pl.col("valid_us").max())
    )
    return (
        book_set.heads.lazy()
        .join(fills, on="book", how="left")
        .join(events, on="book", how="left")
        .select(
            *("venue", "subject", "is_order", "looped", "client_order_id", "symbol", "side", "opened_us"),
            pl.col("event_ids").fill_null([]),
            id="book",
            first_us=pl.min_horizontal("first_us", "opened_us"),
            last_us=pl.max_horizontal("last_us", "ordered_us"),
            unsettled=pl.col("unsettled").fill_null(False),
        )
        .collect()
    )


def books(fold: Fold, outlined: pl.DataFrame | None = None) -> pl.DataFrame:
    fills = fold.fills.lazy().with_columns(pl.col("match_id").fill_null(0)).group_by("book")
    return (
        (outlines(fold.book_set) if outlined is None else outlined)
        .lazy()
        .join(fills.agg(fill_ids="id", match_ids="match_id", states="state"), left_on="id", right_on="book", how="left")
        .join(fold.due.lazy(), left_on="id", right_on="book", how="left")
        .join(fold.day_keys.lazy(), left_on="id", right_on="book", how="left")
        .with_columns(pl.col("fill_ids", "match_ids").fill_null([]), pl.col("states").list.join("").fill_null(""))
        .sort("id")
        .collect()
    )


def aliases(registry: Registry, fills: pl.DataFrame, live: pl.DataFrame, kept_books: pl.DataFrame) -> pl.DataFrame:
    """Each name that a book's rows use, and the days on which another row with that name could matter to it."""
    working = carrying.may_carry(registry, live).lazy().with_columns(may_carry=True)
    used = mentions(Events(fills, registry.events.clear()), "book").select("book", "name")
    # A book that holds a fill for want of a better home may lose it to an order of the next day.
    last_day = day("last_us") + pl.col("unsettled").cast(pl.Int64)
    spans = kept_books.lazy().select("symbol", "opened_us", book="id", first_day=day("first_us"), last_day=last_day)
    return (
        pl.concat([used, registry.aliases.lazy()])
        .unique()
        .join(spans, on="book")
        .join(working, on=["book", "name"], how="left")
        .with_columns(pl.col("may_carry").fill_null(False))
        .rename({"book": "book_id"})
        .with_columns(by_exec_id=pl.col("name").str.contains(SEPARATOR + IdKind.EXEC, literal=True))
        .sort("name", "book_id")
        .collect()
    )


def placements(kept_books: pl.DataFrame) -> pl.DataFrame:
    """One row for each fill of these books: id, book, state and match_id."""
    return (
        kept_books.filter(pl.col("states") != "")
        .select(book="id", id="fill_ids", state=pl.col("states").str.split(""), match_id="match_ids")
        .explode("id", "state", "match_id", empty_as_null=False)
        .with_columns(pl.col("match_id").replace(0, None))
    )


def tally(fills: pl.DataFrame) -> pl.DataFrame:
    """Counts fills by venue, state, and the hour of their own stamp."""
    hour_us = pl.col("stamp_us") // HOUR_US * HOUR_US
    return fills.group_by("venue", "state", hour_us=hour_us).agg(count=pl.len().cast(pl.Int64))
