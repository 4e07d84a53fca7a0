"""What follows from a typed row's own cells: its side from its sign, its price from its cash, its total fee."""

from decimal import Decimal

import polars as pl

from journal.domain.time import DAY_US, SECOND_US
from readers import charges
from readers.columns import BAD_MULTIPLIER
from readers.options import ReadOptions
from readers.values.numbers import is_negative, is_zero

OPTION_MULTIPLIER = "100"
IBKR_EXEC_ID = r"^[0-9a-f]{8}\.[0-9a-f]{8}(\.[0-9]{2}){2,3}$"

action, qty, side = pl.col("action"), pl.col("qty"), pl.col("side")


def _prices_from_cash(frame: pl.DataFrame) -> pl.DataFrame:
    """The cash for one contract, without its sign, is the price times the multiplier."""
    cash = pl.col("price").str.strip_prefix("-")
    is_option = pl.col("strike").is_not_null() | pl.col("symbol").str.contains("[0-9]{6}[CP][0-9]{8}$")
    paid, units, each = (number.cast(pl.Float64).abs() for number in (pl.col("amount"), qty, cash))
    # A row whose amount shows that its price is a price after all is left as it is.
    is_cash = ((paid / (units * each) - 1).abs() < 0.1).fill_null(True)
    multiplier = pl.col("multiplier").fill_null(pl.when(is_option).then(pl.lit(OPTION_MULTIPLIER)))
    rows = frame.select(cash, pl.when(is_cash, ~BAD_MULTIPLIER[0].fill_null(False)).then(multiplier)).rows()
    prices = [
        format(round(Decimal(cash) / Decimal(by), 10).normalize(), "f")
        if cash and by and len(cash) < 16 and Decimal(by) > 1
        else cash
        for cash, by in rows
    ]
    return frame.with_columns(price=pl.Series(prices, dtype=pl.String))


def _with_later_versions(frame: pl.DataFrame) -> pl.DataFrame:
    """Interactive Brokers corrects an execution by sending it again, with the last part of its id one higher."""
    exec_id = pl.col("exec_id")
    if not frame["exec_id"].str.contains(".", literal=True).any():
        return frame
    is_theirs = exec_id.str.contains(IBKR_EXEC_ID) | (
        pl.col("venue").str.contains("(?i)^(ib$|ibkr|interactive)") & exec_id.str.contains(r"\.[0-9]{2}\.[0-9]{2}$")
    )
    version = exec_id.str.tail(2).cast(pl.Int8, strict=False)
    earlier = exec_id.str.head(-2) + (version - 1).cast(pl.String).str.zfill(2)
    return frame.with_columns(
        pl.col("supersedes").fill_null(pl.when(is_theirs, version > 1, action == "new").then(earlier))
    )


def _unsigned(frame: pl.DataFrame, options: ReadOptions) -> pl.DataFrame:
    if not options.signed_quantities:
        return frame
    # A bust's sign may be that of the reversal, and says nothing of the side.
    says_side = action != "bust" if "action" in frame.columns else pl.lit(True)
    by_sign = pl.when(is_negative(qty)).then(pl.lit("sell")).when(qty.is_not_null()).then(pl.lit("buy"))
    contradicts = says_side & is_negative(qty) & (side == "buy")
    return frame.with_columns(
        side.fill_null(pl.when(says_side).then(by_sign)),
        pl.when(contradicts).then(qty).otherwise(qty.str.strip_prefix("-")),
    )


def with_instrument(frame: pl.DataFrame) -> pl.DataFrame:
    """A code stands in for a missing symbol, and a strike of zero is a way of writing none."""
    if frame["symbol"].has_nulls():
        frame = frame.with_columns(pl.coalesce("symbol", "isin", "cusip", "sedol"))
    if frame["put_call"].count():
        frame = frame.with_columns(pl.col("put_call").replace("neither", None))
    return frame.with_columns(pl.when(~is_zero(pl.col("strike"))).then("strike")) if frame["strike"].count() else frame


def of_orders(frame: pl.DataFrame, options: ReadOptions) -> pl.DataFrame:
    return _unsigned(with_instrument(frame), options)


def finished_orders(rows: pl.DataFrame) -> pl.DataFrame:
    """With nothing else to show a contract, a day under "Expiry" is when the order lapses."""
    is_contract = pl.col("strike").is_not_null() | pl.col("instrument_type").is_in(["future", "option", "bond"])
    is_month = pl.col("expiry").str.len_bytes() < len("2027-01-15")
    return rows.with_columns(pl.when(is_contract | is_month).then("expiry"))


def finished_fills(rows: pl.DataFrame) -> pl.DataFrame:
    if (rows["resolution_us"] == DAY_US).any():
        local_day = (pl.col("valid_us") + pl.col("utc_offset_s").fill_null(0) * SECOND_US) // DAY_US
        only_day = pl.when(pl.col("resolution_us") == DAY_US).then(local_day).cast(pl.Date)
        rows = rows.with_columns(pl.col("trade_date").fill_null(only_day))
    if rows["amount"].count():
        rows = rows.with_columns(
            amount=pl.when(~is_zero(pl.col("amount"))).then(pl.col("amount").str.strip_prefix("-"))
        )
    return charges.with_total(rows).with_columns(percent_of_par=pl.when(pl.col("price_type") == "percent").then(True))


def of_fills(frame: pl.DataFrame, options: ReadOptions) -> pl.DataFrame:
    frame = _unsigned(with_instrument(frame), options).with_columns(
        leg=pl.col("leg").is_not_null() & (pl.col("leg") == "yes")
    )
    frame = _with_later_versions(frame)
    frame = _prices_from_cash(frame) if options.price_is_cash else frame
    if not (frame["action"] == "bust").any():
        return frame
    price = pl.col("price")
    return frame.with_columns(
        pl.when(action == "bust").then(qty.str.strip_prefix("-").fill_null("0")).otherwise(qty),
        pl.when(action == "bust").then(price.fill_null("0")).otherwise(price),
    )
