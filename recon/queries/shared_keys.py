"""Finds the other venues at which some orders' brought keys are also used."""

import polars as pl

from journal import bulk
from recon.domain.events import IdKind, name
from recon.models import Alias

_SCHEMA = pl.Schema({"key": pl.String, "venue": pl.String, "valid_us": pl.Int64})
_USES = """
SELECT key, venue, valid_us FROM (
    SELECT key, venue, min(valid_us) AS valid_us, count(*) OVER (PARTITION BY key) AS venues
    FROM recon_orderevent WHERE key IS NOT NULL AND key = ANY(%s) GROUP BY key, venue
) AS uses WHERE venues > 1
"""


def other_uses(orders: pl.DataFrame) -> pl.DataFrame:
    """Each `key` of these order events at each `venue` where they do not hold it, with its first `valid_us` there."""
    keys = orders["key"].drop_nulls().unique()
    if keys.is_empty():
        return _SCHEMA.to_frame()
    return bulk.read(_USES, [bulk.array(keys)], _SCHEMA).join(orders, on=["key", "venue"], how="anti")


def books_of(uses: pl.DataFrame) -> pl.Series:
    return bulk.select_among(Alias, "name", uses.select(name("key", IdKind.KEY)).to_series())["book_id"].unique()
