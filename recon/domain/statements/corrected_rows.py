"""Which rows of an earlier file a later one corrects, where both have order ids.

Such a file may hold any part of its day, and exec ids come round again. So only the very same execution is replaced.
"""

import polars as pl

from readers.schemas import ORDER_IDS
from recon.domain import trade_dates
from recon.domain.numbers import PLACES
from recon.domain.statements.restating import RECORD

DAY = (*RECORD, "trade_date")
_EXECUTION = (*DAY, "exec_id", *ORDER_IDS, "account", "symbol", "side", "valid_us")
_NUMBERS = ("qty", "price", "fee", "commission", "other_fees")
_FIGURES = (*_NUMBERS, "settle_date")


def outline(rows: pl.DataFrame, *also: str) -> pl.DataFrame:
    """Of stored rows, the trades that have order ids, and the little of them that is needed here."""
    trades = rows.filter(pl.col("action") == "new", ~pl.col("no_order_ids").fill_null(False))
    return trades.with_columns(
        pl.col(_NUMBERS).cast(pl.Decimal(38, PLACES)), trade_date=trade_dates.written_date()
    ).select(*also, *_EXECUTION, *_FIGURES)


def replaced(new: pl.DataFrame, earlier: pl.DataFrame) -> pl.DataFrame:
    """The earlier rows that the new file gives again with other figures.

    A row that leaves out a figure replaces nothing, since a break in that figure would go with the earlier row.
    """
    pairs = _unambiguous(earlier).join(_unambiguous(new), on=_EXECUTION, nulls_equal=True, suffix="_new")
    versions = [(pl.col(name), pl.col(f"{name}_new")) for name in _FIGURES]
    differs = pl.any_horizontal(before != after for before, after in versions)
    says_less = pl.any_horizontal(before.is_not_null() & after.is_null() for before, after in versions)
    return earlier.join(pairs.filter(differs, ~says_less), on="id", how="semi").sort("id")


def _unambiguous(rows: pl.DataFrame) -> pl.DataFrame:
    """A file that itself gives one execution two sets of figures does not say which of them is meant."""
    return rows.drop_nulls("exec_id").filter(pl.struct(_FIGURES).hash().n_unique().over(_EXECUTION) == 1)


def changes(new: pl.DataFrame, earlier: pl.DataFrame, changed: pl.DataFrame) -> dict[str, int]:
    """Counts of rows, on the days of those that were changed."""
    new, earlier = (rows.join(changed, on=DAY, how="semi") for rows in (new, earlier))
    kept = earlier.join(changed, on="id", how="anti")
    omitted = kept.join(new, on=_EXECUTION, how="anti", nulls_equal=True)
    return {
        "unchanged": kept.height - omitted.height,
        "changed": changed.height,
        "removed": 0,
        "added": new.join(earlier, on=_EXECUTION, how="anti", nulls_equal=True).height,
        "omitted": omitted.height,
    }
