"""What a file with no order ids holds, and which earlier ones it replaces."""

import polars as pl

from journal.domain.time import DAY_US
from recon.domain import trade_dates
from recon.domain.book import FOREVER_US, NEVER_US
from recon.domain.numbers import PLACES
from recon.domain.statement_records import Delivered

RECORD = ("venue", "source_side", "source")
_STATEMENT = (*RECORD, "account", "trade_date")


def outline(rows: pl.DataFrame) -> pl.DataFrame:
    """Of stored rows, the little that is needed here."""
    figures = (pl.col(name).cast(pl.Decimal(38, PLACES)) for name in ("qty", "price"))
    trade = pl.struct("symbol", "side", *figures).hash()
    return rows.select(
        *RECORD,
        *("account", "exec_id", "valid_us"),
        trade_date=trade_dates.written_date(),
        is_stated=pl.col("trade_date").is_not_null(),
        timed=pl.col("resolution_us") < DAY_US,
        is_trade=pl.col("action") == "new",
        trade=trade,
        terms=pl.struct("fee", "settle_date", "currency").hash(),
    )


def days(outlined: pl.DataFrame) -> pl.DataFrame:
    return (
        outlined.group_by(*RECORD, "trade_date", "is_stated")
        .agg(
            pl.col("timed").all(),
            first_us=pl.col("valid_us").min(),
            last_us=pl.col("valid_us").max(),
            accounts=pl.col("account").drop_nulls().unique().sort().str.join("\t"),
        )
        .sort(*RECORD, "trade_date", "is_stated")
    )


def delivered(of_days: pl.DataFrame, received_us: int) -> list[Delivered]:
    accounts = pl.col("accounts").replace("", None).str.split("\t").fill_null([])
    rows = of_days.with_columns(accounts, received_us=received_us, counts=True)
    return [Delivered(*row) for row in rows.select(Delivered.__struct_fields__).iter_rows()]


def replaced(new: pl.DataFrame, earlier: pl.DataFrame, is_clearer: bool) -> pl.DataFrame:
    """Each account and date of the earlier file that shares a row or a reference with the new one, and its span.

    A timed list of trades may be any stretch of its day, so it replaces only the stretch that it spans.
    """
    new, earlier = new.filter("is_trade"), earlier.filter("is_trade")

    def sharing(rows: pl.DataFrame, *on: str) -> pl.DataFrame:
        return rows.join(new, on=on, how="semi", nulls_equal=True).select(_STATEMENT)

    by_row = sharing(earlier, *_STATEMENT, "exec_id", "trade", "valid_us")
    referenced = earlier.drop_nulls("exec_id")
    # Its reference shows that a trade has moved to another account, which may leave its first account with none.
    moved = sharing(referenced, *RECORD, "trade_date", "exec_id", "trade").group_by(_STATEMENT).len()
    emptied = moved.join(earlier.group_by(_STATEMENT).len(), on=[*_STATEMENT, "len"], how="semi", nulls_equal=True)
    found = pl.concat([by_row, sharing(referenced, *_STATEMENT, "exec_id"), emptied.drop("len")]).unique()
    is_stretch = pl.col("timed").all() & (not is_clearer)
    spans = new.group_by(*RECORD, "trade_date").agg(
        first_us=pl.when(is_stretch).then(pl.col("valid_us").min()).otherwise(NEVER_US),
        last_us=pl.when(is_stretch).then(pl.col("valid_us").max()).otherwise(FOREVER_US),
    )
    found = found.join(spans, on=[*RECORD, "trade_date"])
    as_of = _corrected_later(new, earlier).join(by_row, on=_STATEMENT, how="anti", nulls_equal=True)
    return found.join(as_of, on=_STATEMENT, how="anti", nulls_equal=True).sort(_STATEMENT)


def _corrected_later(new: pl.DataFrame, earlier: pl.DataFrame) -> pl.DataFrame:
    """The accounts and dates of which a later day's statement has only some lines, as it has of an as-of correction."""
    as_of = new.filter(pl.col("trade_date") < pl.col("trade_date").max())
    counts = earlier.group_by(_STATEMENT).len().join(as_of.group_by(_STATEMENT).len(), _STATEMENT, nulls_equal=True)
    return counts.filter(pl.col("len_right") < pl.col("len")).select(_STATEMENT)


def within(rows: pl.DataFrame, stretches: pl.DataFrame, *also_on: str) -> pl.DataFrame:
    """The outlined rows that lie in these accounts, dates and stretches."""
    joined = rows.with_row_index().join(stretches, on=[*_STATEMENT, *also_on], nulls_equal=True)
    return rows[joined.filter(pl.col("valid_us").is_between("first_us", "last_us"))["index"].unique().sort()]


def changes(new: pl.DataFrame, earlier: pl.DataFrame, stretches: pl.DataFrame) -> dict[str, int]:
    """How many rows are unchanged, changed under their reference, taken out and added."""
    whole = [*_STATEMENT, "exec_id", "trade", "terms", "nth"]
    before, after = (
        rows.with_columns(nth=pl.int_range(pl.len()).over(whole[:-1]))
        for rows in (within(earlier, stretches), new.join(stretches, on=[*RECORD, "trade_date"], how="semi"))
    )
    gone, come = (a.join(b, on=whole, how="anti", nulls_equal=True) for a, b in ((before, after), (after, before)))
    changed = come.join(gone, on="exec_id", how="semi")
    added = within(come.join(gone, on="exec_id", how="anti"), stretches)
    removed = gone.join(come, on="exec_id", how="anti")
    return {
        "unchanged": before.height - gone.height,
        "changed": changed.height,
        "removed": removed.height,
        "added": added.height,
    }
