"""The orders that a set of order events describes: their keys, aliases and versions."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

import polars as pl

from recon.domain import chains
from recon.domain.events import IdKind, day, name

BEFORE_ALL_US = -(2**62)

_WORTH_SCREENING = 2_000  # Rows.
_NAME = pl.coalesce("client", "venue_name", "key_name").alias("name")
_LINKS = pl.Schema(
    {
        **dict.fromkeys(("root", "parent", "depth", "valid_us"), pl.Int64),
        **dict.fromkeys(("is_version", "looped"), pl.Boolean),
    }
)
_ALONE = {
    "depth": pl.lit(0, pl.Int64),
    "is_version": pl.lit(True),
    "looped": pl.lit(False),
    "from_us": pl.col("valid_us"),
    "root": pl.col("id"),
    "parent_id": pl.lit(None, pl.Int64),
}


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
    is_carried = pl.col("id").is_in([event_id for each in carried for event_id in (each.id, each.earlier_id)])
    related = events.filter(is_carried | ~_is_alone(events)) if events.height > _WORTH_SCREENING else events
    columns = related.select(
        pl.int_range(pl.len()).alias("index"),
        _NAME,
        *("orig", "venue_name", "key_name", "symbol", "side", "qty", "valid_us"),
        day("valid_us").alias("day"),
        *("status", "inferred", "session"),
    )
    rows = list(map(chains.OrderEvent, *(column.to_list() for column in columns)))
    by_id = dict(zip(related["id"], rows, strict=True)) if carried else {}
    chains.link(rows, [(by_id[each.id], by_id[each.earlier_id]) for each in carried])
    for each in carried:
        by_id[each.id].is_version &= not each.keeps_size
    found = pl.DataFrame([pl.Series(name, list(map(attrgetter(name), rows)), dtype) for name, dtype in _LINKS.items()])
    links = found.select(
        "depth",
        "is_version",
        "looped",
        from_us="valid_us",
        root=pl.lit(related["id"]).gather("root"),
        parent_id=pl.lit(related["id"]).gather(pl.when(pl.col("parent") >= 0).then("parent")),
    )
    if related.height == events.height:
        return events.hstack(links)
    alone = events.select(**_ALONE)
    return events.hstack([alone[column.name].scatter(related["index"], column) for column in links])


def _is_alone(events: pl.DataFrame) -> pl.Series:
    """Whether each row is a plain new order, and no other row has any of its ids. Most are, and need no linking."""
    names = events.select(_NAME, "venue_name", "orig", "key_name")
    hashes = pl.concat([column.drop_nulls() for column in names]).hash()
    shared = hashes.filter(~hashes.is_first_distinct()).implode()
    is_plain = (pl.col("status") == "accepted") & pl.col("orig").is_null() & ~pl.col("inferred")
    is_shared = names.select(pl.any_horizontal(pl.all().is_not_null() & pl.all().hash().is_in(shared))).to_series()
    return events.select(is_plain & ~is_shared).to_series()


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
