"""A key that the trading system brings is authorised once, at however many venues it trades.

Each venue keeps its own book of the order. Together their fills may not pass the largest size that any was given.
"""

from dataclasses import dataclass

import polars as pl

from recon.domain.numbers import same
from recon.domain.registry import Registry

_ORDER = ("key", "symbol", "side")
# A row for each fill of each order with a brought key, or one with no fill for an order that has none.
TRADED = pl.Schema(
    {
        "book": pl.Int64,
        **dict.fromkeys(("venue", *_ORDER), pl.String),
        "size": pl.Int128,
        "firm": pl.Boolean,
        "id": pl.Int64,
        "valid_us": pl.Int64,
        "qty": pl.Int128,
    }
)


@dataclass(frozen=True)
class SharedKeys:
    books: pl.Series  # Those whose key is also an order's at another venue.
    excess: dict[int, int]  # By fill, its quantity beyond what the key authorises.
    over_filled: pl.Series  # The books of those fills.


def traded(registry: Registry, live: pl.DataFrame, keys: pl.Series, in_cash: list[str]) -> pl.DataFrame:
    """Of each side, the source that shows the most. Orders at the venues `in_cash` have no size in units."""
    keyed = registry.events.filter(pl.col("key").is_in(keys.implode())).select("book", "key").unique()
    sizes = registry.versions.group_by("book").agg(size=pl.col("qty").max())
    orders = keyed.join(registry.orders.select("book", "venue", "symbol", "side"), on="book").join(
        sizes, "book", "left"
    )
    fills = live.join(keyed, on="book", how="semi").filter(~pl.col("leg"), pl.col("orphan").is_null())
    totals = fills.group_by("book", "firm", "source").agg(pl.col("qty").sum()).sort("qty", "source")
    fills = fills.join(totals.unique(["book", "firm"], keep="last"), on=["book", "firm", "source"], how="semi")
    return (
        orders.with_columns(size=pl.when(~pl.col("venue").is_in(in_cash), pl.col("size") > 0).then("size"))
        .join(fills.select("book", "firm", "id", "valid_us", "qty"), on="book", how="left")
        .select(TRADED.names())
    )


def keys_in_question(registry: Registry, elsewhere: pl.DataFrame) -> pl.Series:
    uses = pl.concat(rows.select("key", "venue").drop_nulls() for rows in (registry.events, elsewhere)).unique()
    return uses["key"].filter(uses["key"].is_duplicated())


def judged(rows: pl.DataFrame) -> SharedKeys:
    """`rows` is TRADED, of every venue. Only the latest fills are beyond the size, wherever they were made."""
    rows = rows.filter(pl.col("venue").n_unique().over(_ORDER) > 1).with_columns(pl.col("size").max().over(_ORDER))
    running = (
        rows.drop_nulls()
        .sort("valid_us", "venue", "qty", "id")
        .with_columns(total=pl.col("qty").cum_sum().over(*_ORDER, "firm"))
    )
    beyond = running.filter(pl.col("total") > pl.col("size")).select("id", "qty", "total", "size")
    excess = {id: min(qty, total - size) for id, qty, total, size in beyond.iter_rows() if not same(total, size)}
    return SharedKeys(rows["book"].unique(), excess, rows.filter(pl.col("id").is_in(list(excess)))["book"].unique())


NONE = SharedKeys(pl.Series(dtype=pl.Int64), {}, pl.Series(dtype=pl.Int64))
