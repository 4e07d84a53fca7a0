"""The orders that a set of order events describes: their keys, aliases and versions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from recon.domain import chains
from recon.domain.events import IdKind, day, name

BEFORE_ALL_US = -(2**62)


@dataclass(frozen=True)
class Registry:
    events: pl.DataFrame  # The order events, each with its `book`: the id of its order's first stored event.
    orders: pl.DataFrame  # frames.ORDERS
    aliases: pl.DataFrame  # frames.ALIASES
    versions: pl.DataFrame  # frames.VERSIONS, in the order in which they came into force


class Carried(NamedTuple):
    """The order event `id` restates the order of the event `earlier_id`."""

    id: int
    earlier_id: int
    keeps_size: bool


def register(events: pl.DataFrame, carried: Sequence[Carried] = ()) -> Registry:
    events = _linked(events, carried).with_columns(book=pl.col("id").min().over("root"))
    lazy = events.lazy()
    # The key that was returned first stays the order's key, unless the same input brought one.
    keys = (
        lazy.sort("received_us", pl.col("key").is_null(), "id")
        .group_by("book")
        .agg(key=pl.coalesce("key", "minted_key").first())
    )
    orders = (
        lazy.sort("inferred", "depth", "index")
        .group_by("book")
        .agg(
            pl.col("venue", "symbol", "side").first(),
            pl.col("client_order_id", "currency").first(ignore_nulls=True),
            opened_us=pl.col("valid_us").min(),
            last_day=day("valid_us").max(),
            looped=pl.col("looped").any(),
        )
        .join(keys, on="book")
    )
    # A row that was stored before the one it follows stood alone for a while, and its key may be in use.
    was_first = pl.col("parent_id").is_null() | (pl.col("parent_id") > pl.col("id"))
    aliases = pl.concat(
        [
            *(lazy.select("book", name=column) for column in ("client", "orig", "venue_name", "key_name")),
            lazy.filter(was_first).select("book", name=name("minted_key", IdKind.KEY)),
        ]
    )
    return Registry(events, *pl.collect_all([orders, aliases.drop_nulls().unique(), _versions(lazy)]))


def _linked(events: pl.DataFrame, carried: Sequence[Carried]) -> pl.DataFrame:
    # Ties are broken by content, so that the order of arrival changes nothing.
    events = events.sort(
        "valid_us", pl.col("status") != "accepted", pl.col("orig").is_not_null(), "venue_name", "client", "qty", "id"
    ).with_row_index()
    columns = events.select(
        "index",
        pl.coalesce("client", "venue_name", "key_name"),
        *("orig", "venue_name", "key_name", "symbol", "side", "qty", "valid_us"),
        day("valid_us").alias("day"),
        *("status", "inferred", "session"),
    )
    rows = list(map(chains.OrderEvent, *(column.to_list() for column in columns)))
    by_id = dict(zip(events["id"], rows, strict=True)) if carried else {}
    chains.link(rows, [(by_id[each.id], by_id[each.earlier_id]) for each in carried])
    for each in carried:
        by_id[each.id].is_version &= not each.keeps_size
    found = {"root": pl.Int64, "depth": pl.Int64, "parent": pl.Int64, "is_version": pl.Boolean, "looped": pl.Boolean}
    return events.with_columns(
        *(pl.Series(field, [getattr(row, field) for row in rows], dtype) for field, dtype in found.items()),
        from_us=pl.Series([row.valid_us for row in rows], dtype=pl.Int64),
    ).with_columns(parent_id=pl.col("id").gather(pl.when(pl.col("parent") >= 0).then("parent")))


def _versions(events: pl.LazyFrame) -> pl.LazyFrame:
    ends = pl.col("status") != "accepted"
    stated = events.filter("is_version").sort("book", "from_us", "depth", "index")
    # Where an order's first rows were never delivered, nothing is known against its earlier fills.
    replaces = pl.col("orig").is_not_null() & pl.col("orig").ne_missing(pl.col("client"))
    unseen = stated.filter(pl.col("book").is_first_distinct() & (ends | replaces)).select(
        "book",
        from_us=pl.lit(BEFORE_ALL_US),
        resolution_us=pl.lit(0, pl.Int64),
        qty=pl.when(ends & (pl.col("qty") > 0)).then("qty"),
    )
    ended_us = pl.col("from_us").filter(ends).min().over("book")
    in_force = stated.select(
        "book",
        "from_us",
        "resolution_us",
        qty=pl.when(pl.col("from_us") > ended_us).then(0).when(ends).then(0).otherwise("qty").cast(pl.Int128),
    )
    return pl.concat([unseen, in_force]).sort("book", maintain_order=True)
