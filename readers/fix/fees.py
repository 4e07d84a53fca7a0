"""A report's commission (tags 12 and 2639) and its other charges (tag 136)."""

import polars as pl

from readers.fix import wire
from readers.fix.wire import tag
from readers.values.numbers import exact, written

TAGS = (12, 13, 137, 479, 2640)
UNREADABLE = "unreadable"
# By the tag of an amount: the tags of its basis and currency, and the bases that mean "in all" and "for each unit".
_CHARGES = {12: (13, 479, "3", "1"), 2640: (2642, 2643, "3", "1"), 137: (891, 138, "0", "1")}


def with_charges(reports: pl.DataFrame) -> pl.DataFrame:
    """`reports` has `qty`, and in `own_part` the text that is about the firm's side."""
    stated = [amount for amount in _CHARGES if reports[str(amount)].count()]
    if not stated:
        return reports
    reports = reports.with_row_index("report")
    items = pl.concat(_items(reports, amount) for amount in stated)
    # Tag 12 repeats the total of the 2639 group, where a report has both.
    items = items.filter((pl.col("tag") != 12) | ~(pl.col("tag") == 2640).any().over("report"))
    is_one_currency = pl.col("currency").drop_nulls().n_unique() <= 1

    def total(amounts: pl.Expr, is_readable: pl.Expr) -> pl.Expr:
        readable = pl.when(amounts.null_count() == 0, is_readable).then(written(amounts.sum()))
        return pl.when(amounts.len() > 0).then(readable.fill_null(UNREADABLE))

    is_other = pl.col("tag") == 137
    totals = items.group_by("report").agg(
        commission=total(pl.col("amount").filter(~is_other), pl.col("currency").filter(~is_other).n_unique() <= 1),
        other_fees=total(pl.col("amount").filter(is_other), is_one_currency),
        fee_currency=pl.col("currency").first(ignore_nulls=True),
    )
    return reports.join(totals, on="report", how="left", maintain_order="left")


def _items(reports: pl.DataFrame, amount: int) -> pl.DataFrame:
    basis, currency, in_all, for_each = _CHARGES[amount]
    items = wire.group(reports.select("report", "qty", "own_part"), "own_part", amount, (basis, currency))
    # Venues disagree on whether a percentage is written as 0.05 or 5, so one is left unread.
    per_unit = pl.struct(tag(amount), "qty").map_batches(_products, return_dtype=pl.String)
    value = pl.when(tag(basis).fill_null(in_all) == in_all).then(tag(amount))
    if (items[str(basis)] == for_each).any():
        value = value.when(tag(basis) == for_each).then(per_unit)  # type: ignore[assignment]
    value = pl.when(value.str.len_bytes() < 40, ~value.str.contains("^-?[0-9]{16}")).then(value)
    return items.select("report", tag=pl.lit(amount), amount=exact(value), currency=tag(currency))


def _products(pairs: pl.Series) -> pl.Series:
    rate, qty = (exact(pl.col(name)) for name in pairs.struct.fields)
    # Beyond this size a product could overflow, and no commission is so large.
    is_small = (rate.abs() < 10**6) & (qty.abs() < 10**12)
    return pairs.struct.unnest().select(written(pl.when(is_small).then(rate) * pl.when(is_small).then(qty))).to_series()
