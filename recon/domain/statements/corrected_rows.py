"""Which rows of an earlier file a later one corrects, one by one.

A file may hold any part of its day, and exec ids come round again. So only the very same execution is replaced.
"""

import polars as pl

from readers.schemas import ORDER_IDS
from recon.domain import trade_dates
from recon.domain.corrections import SHORT_ID_CHARS
from recon.domain.numbers import PLACES
from recon.domain.statements.restating import RECORD

DAY = (*RECORD, "trade_date")
EXECUTION = (*DAY, "exec_id", *ORDER_IDS, "account", "symbol", "side", "valid_us")
_NUMBERS = ("qty", "price", "fee", "commission", "other_fees")
FIGURES = (*_NUMBERS, "settle_date")


def outline(rows: pl.DataFrame, *also: str) -> pl.DataFrame:
    """Of stored rows, the little that is needed here."""
    return rows.with_columns(
        pl.col(_NUMBERS).cast(pl.Decimal(38, PLACES)),
        pl.col("no_order_ids").fill_null(False),
        trade_date=trade_dates.written_date(),
    ).select("id", *also, *EXECUTION, *FIGURES, "trade_id", "no_order_ids")


def differ() -> pl.Expr:
    """For rows that are joined with another version, whose columns end in `_other`."""
    return pl.any_horizontal(pl.col(name) != pl.col(f"{name}_other") for name in FIGURES).fill_null(False)


def replaced(new: pl.DataFrame, earlier: pl.DataFrame) -> pl.DataFrame:
    """The earlier rows that the new file gives again with other figures.

    A row that leaves out a figure replaces nothing, since a break in that figure would go with the earlier row.
    """
    pairs = _unambiguous(earlier).join(_unambiguous(new), on=EXECUTION, nulls_equal=True, suffix="_other")
    says_less = pl.any_horizontal(pl.col(name).is_not_null() & pl.col(f"{name}_other").is_null() for name in FIGURES)
    return earlier.join(pairs.filter(differ(), ~says_less), on="id", how="semi").sort("id")


def _unambiguous(rows: pl.DataFrame) -> pl.DataFrame:
    """A file that itself gives one execution two sets of figures does not say which of them is meant."""
    return rows.drop_nulls("exec_id").filter(pl.struct(FIGURES).hash().n_unique().over("file_id", *EXECUTION) == 1)


def not_amended(rows: pl.DataFrame, amendments: pl.DataFrame) -> pl.DataFrame:
    """Those that no bust or correction may mean. A row that one does mean has had its fate said already."""
    names = amendments.select(pl.concat_list("ref_exec_id", "supersedes", "exec_id").explode(empty_as_null=False))
    named = names.to_series().drop_nulls().implode()
    ids = (pl.col("exec_id"), pl.col("trade_id"), pl.col("exec_id").str.tail(SHORT_ID_CHARS))
    by_figures = outline(amendments.filter(pl.col("ref_exec_id").is_null(), action="bust"))
    return rows.filter(~pl.any_horizontal(each.is_in(named).fill_null(False) for each in ids)).join(
        by_figures, on=[*RECORD, "symbol", "side", "qty", "price"], how="anti"
    )
