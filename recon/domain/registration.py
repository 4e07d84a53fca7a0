"""Order rows that Tieout makes itself, and the keys that it gives them."""

import os

import polars as pl

from readers import schemas
from recon.domain.events import day


def mint_keys(count: int) -> pl.Series:
    """Random UUIDs (version 4), made in columns. A key says nothing about its order."""
    digits = (
        pl.Series("digits", [os.urandom(16 * count).hex(" ", 16)])
        .str.split(" ")
        .explode(empty_as_null=False)
        .to_frame()
    )
    piece = pl.col("digits").str.slice
    uuid = pl.format("{}-{}-4{}-a{}-{}", piece(0, 8), piece(8, 4), piece(12, 3), piece(15, 3), piece(18, 12))
    return digits.select(minted_key=uuid).to_series()


def inferred_orders(fills: pl.DataFrame) -> pl.DataFrame:
    """One row, of no known size, for each day on which the firm's fills use a set of order ids."""
    ids = ("client_order_id", "venue_order_id", "key")
    named = pl.any_horizontal(pl.col(ids).is_not_null())
    places = (
        fills.select("venue", *ids, "symbol", "side", "action", "leg", day=day("valid_us"))
        .with_row_index("place")
        .filter(named, pl.col("action") == "new", ~pl.col("leg"))
        .group_by("venue", *ids, "symbol", "side", "day")
        .agg(pl.col("place").min())
    )
    firsts = fills[places["place"].sort()]
    nothing = pl.lit(None, pl.String)
    return firsts.with_columns(
        orig_client_order_id=nothing, qty=nothing, session=nothing, status=pl.lit("accepted")
    ).select(schemas.ORDERS.names())
