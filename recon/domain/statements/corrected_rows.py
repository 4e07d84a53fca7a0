"""Which rows of an earlier file a later one corrects, one by one.

A file may hold any part of its day, and exec ids come round again. So only the very same execution is replaced.
"""

from collections.abc import Sequence

import polars as pl

from readers.schemas import ORDER_IDS
from recon.domain import trade_dates
from recon.domain.corrections import SHORT_ID_CHARS
from recon.domain.numbers import PLACES
from recon.domain.settings import FIRM
from recon.domain.statements.restating import RECORD

DAY = (*RECORD, "trade_date")
_UNTIMED = (*DAY, "exec_id", *ORDER_IDS, "account", "symbol", "side")
EXECUTION = (*_UNTIMED, "valid_us")
_NUMBERS = ("qty", "price", "fee", "commission", "other_fees")
FIGURES = (*_NUMBERS, "settle_date", "currency", "fee_currency")


def outline(rows: pl.DataFrame, *also: str) -> pl.DataFrame:
    """Of stored rows, the little that is needed here."""
    return rows.with_columns(
        pl.col(_NUMBERS).cast(pl.Decimal(38, PLACES)),
        pl.col("no_order_ids").fill_null(False),
        trade_date=trade_dates.written_date(),
    ).select("id", *also, *EXECUTION, *FIGURES, "trade_id", "no_order_ids", "resolution_us")


def differ() -> pl.Expr:
    """For rows that are joined with another version, whose columns end in `_other`."""
    return pl.any_horizontal(pl.col(name) != pl.col(f"{name}_other") for name in FIGURES).fill_null(False)


def is_retimed() -> pl.Expr:
    """For the same rows."""
    return (pl.col("valid_us") - pl.col("valid_us_other")).abs() >= pl.max_horizontal("^resolution_us.*$")


def replaced(new: pl.DataFrame, earlier: pl.DataFrame, is_sent_again: bool) -> pl.DataFrame:
    """The earlier rows that the new file gives again with other figures, or with the same trade at another time.

    A row that leaves out a figure replaces nothing, since a break in that figure would go with the earlier row.
    Only a file that `is_sent_again` corrects a time, or a row of the firm's: otherwise both versions are news.
    """
    at_once = _pairs(new, earlier, EXECUTION).filter(differ())
    if not is_sent_again:
        return earlier.join(at_once.filter(pl.col("source_side") != FIRM), on="id", how="semi").sort("id")
    retimed = _pairs(new, earlier, (*_UNTIMED, "qty", "price")).filter(is_retimed())
    return earlier.filter(pl.col("id").is_in(pl.concat([at_once["id"], retimed["id"]]).implode())).sort("id")


def _pairs(new: pl.DataFrame, earlier: pl.DataFrame, on: Sequence[str]) -> pl.DataFrame:
    """A file that itself gives one execution in two ways does not say which of them is meant."""
    is_unambiguous = pl.struct(*FIGURES, "valid_us").hash().n_unique().over("file_id", *on) == 1
    before, after = (rows.drop_nulls("exec_id").filter(is_unambiguous) for rows in (earlier, new))
    says_less = pl.any_horizontal(pl.col(name).is_not_null() & pl.col(f"{name}_other").is_null() for name in FIGURES)
    return before.join(after, on=on, nulls_equal=True, coalesce=False, suffix="_other").filter(~says_less)


def not_amended(rows: pl.DataFrame, amendments: pl.DataFrame) -> pl.DataFrame:
    """Those that no bust or correction may mean. A row that one does mean has had its fate said already."""
    names = amendments.select(pl.concat_list("ref_exec_id", "supersedes", "exec_id").explode(empty_as_null=False))
    named = names.to_series().drop_nulls().implode()
    ids = (pl.col("exec_id"), pl.col("trade_id"), pl.col("exec_id").str.tail(SHORT_ID_CHARS))
    by_figures = outline(amendments.filter(pl.col("ref_exec_id").is_null(), action="bust"))
    return rows.filter(~pl.any_horizontal(each.is_in(named).fill_null(False) for each in ids)).join(
        by_figures, on=[*RECORD, "symbol", "side", "qty", "price"], how="anti"
    )
