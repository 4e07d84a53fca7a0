"""Finds the earlier orders that new order rows may restate: see `recon.domain.carrying`."""

import polars as pl

from journal import bulk
from recon.domain.events import day

# Ids that start again each day have an alias for every day, and nearly all are of orders that have finished.
_LATEST = """
WITH new AS MATERIALIZED (
    SELECT * FROM unnest(%s::text[], %s::text[], %s::text[], %s::text[], %s::int[])
        AS new (client, venue_name, symbol, side, day)
    WHERE EXISTS (
        SELECT FROM recon_alias WHERE name = venue_name COLLATE "C" AND may_carry AND symbol = new.symbol OFFSET 0)
)
SELECT earlier.book_id FROM new,
LATERAL (
    SELECT theirs.book_id FROM recon_alias theirs
    WHERE theirs.name = new.venue_name COLLATE "C" AND theirs.last_day <= new.day AND theirs.symbol = new.symbol
      AND EXISTS (
        SELECT FROM recon_alias ours JOIN recon_book book ON book.id = ours.book_id AND book.side = new.side
        WHERE (ours.name, ours.last_day, ours.book_id) = (new.client COLLATE "C", theirs.last_day, theirs.book_id))
    ORDER BY theirs.last_day DESC LIMIT 1
) AS earlier
"""
_IDS = ("client", "venue_name", "symbol", "side")


def earlier_orders(orders: pl.DataFrame) -> pl.Series:
    """For each prepared row that gives both ids, the latest book that had them both, if any is working."""
    asked = orders.filter(~pl.col("inferred"), status="accepted").select(*_IDS, day("valid_us")).drop_nulls().unique()
    if asked.is_empty():
        return pl.Series(dtype=pl.Int64)
    return bulk.read(_LATEST, list(map(bulk.array, asked.sort("venue_name"))), pl.Schema({"id": pl.Int64}))["id"]
