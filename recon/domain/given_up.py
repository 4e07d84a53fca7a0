"""A record with order ids may show a trade, and then a line that gives it up to the clearer. That line is no trade."""

import msgspec
import polars as pl

from journal.domain.time import DAY_US
from recon.domain.fills import Fill
from recon.domain.groups import Tolerance
from recon.domain.matching import match
from recon.domain.updating import updated

_FIELDS = [field.name for field in msgspec.structs.fields(Fill) if field.required]
_WITHIN_US = 7 * DAY_US


def made_void(fills: pl.DataFrame) -> pl.DataFrame:
    """Takes fills with their books. Such a line is void if it ties out with its own record's trades of that order.

    The firm's fills must name another clearer, since otherwise the firm has its position in the wrong place.
    """
    if fills["give_up"].null_count() == fills.height or fills["clearer"].null_count() == fills.height:
        return fills
    is_out = pl.col("give_up").eq_missing("out")
    is_elsewhere = (pl.col("clearer").str.to_lowercase() != pl.col("venue").str.to_lowercase()).fill_null(False)
    live = fills.filter(pl.col("id") == pl.col("stands_for"), ~pl.col("void"), pl.col("orphan").is_null())
    cleared = live.filter("firm").group_by("book").agg(is_elsewhere.all()).filter("clearer")
    record = ("book", "source")
    shown = live.filter(~pl.col("firm")).join(cleared, on="book", how="semi")
    shown = shown.filter(is_out.any().over(record), (~is_out).any().over(record))
    # The trades stand in the firm's place, and the lines in the venue's, whichever side they are written on.
    shown = shown.with_columns(
        firm=~is_out, side=pl.when(is_out).then(pl.col("side").filter(~is_out).min().over(record)).otherwise("side")
    ).with_columns(resolution_us=pl.when("firm").then("resolution_us").otherwise(_WITHIN_US))
    lines = [
        line.id
        for rows in shown.sort("valid_us", "exec_id", "qty", "price").partition_by(record)
        for group in match([Fill(*row) for row in rows.select(_FIELDS).iter_rows()], Tolerance())
        for line in group.exchange
    ]
    void = fills.filter(pl.col("stands_for").is_in(pl.Series(lines, dtype=pl.Int64).implode())).select("id", void=True)
    return updated(fills, void) if lines else fills
