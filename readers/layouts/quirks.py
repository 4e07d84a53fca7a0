"""What a column mapping cannot say of a layout. Each quirk amends a chunk's mapped text columns."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

import polars as pl

# Gives the column under one of the file's headers, or nulls if there is none.
Cell = Callable[[str], pl.Expr]
# `memory` lasts for one file.
Quirk = Callable[[pl.DataFrame, Cell, dict[Any, str]], pl.DataFrame]
QUANTITY_STEP = Decimal("1e-8")


def _ibkr_statement(frame: pl.DataFrame, cell: Cell, memory: dict[Any, str]) -> pl.DataFrame:
    # The statement has no ids, so the cancellation is quarantined rather than read as an opposite trade.
    is_cancel = cell("Code").str.split(";").list.contains("Ca")
    return frame.with_columns(action=pl.when(is_cancel).then(pl.lit("bust")))


def _ibkr_flex(frame: pl.DataFrame, cell: Cell, exec_ids: dict[Any, str]) -> pl.DataFrame:
    """A cancel has the opposite sign and names a trade id, which the rebooked trade then shares."""
    is_cancel = (
        cell("transactionType").str.to_lowercase().str.ends_with("cancel")
        | cell("buySell").str.to_lowercase().str.contains("(ca.)", literal=True)
    ).fill_null(False)
    frame = frame.with_columns(pl.lit(None, pl.String).alias(n) for n in ("exec_id", "side") if n not in frame.columns)
    terms = [pl.col("qty").str.strip_prefix("-"), pl.col("price")]
    trades = frame.filter(~is_cancel).select(
        "exec_id", cell("transactionID").alias("t"), cell("tradeID").alias("i"), *terms
    )
    for exec_id, transaction, *trade in trades.drop_nulls("exec_id").rows():
        exec_ids[transaction] = exec_id
        exec_ids.setdefault(tuple(trade), exec_id)
    cancels = frame.select(
        is_cancel.alias("c"), cell("origTransactionID").alias("t"), cell("origTradeID").alias("i"), *terms
    )
    targets = [
        ((transaction and exec_ids.get(transaction)) or (trade[0] and exec_ids.get(tuple(trade))) or trade[0])
        if cancel
        else None
        for cancel, transaction, *trade in cancels.rows()
    ]
    return frame.with_columns(
        action=pl.when(is_cancel).then(pl.lit("bust")),
        ref_exec_id=pl.Series(targets, dtype=pl.String),
        side=pl.col("side").str.replace(r"(?i) *\(ca\.\)", ""),
    )


def _without_asset(amount: str | None, pair: str | None) -> str | None:
    """Only the pair can tell that 101INCH is 10 of 1INCH."""
    assets = [pair[:length] for length in range(len(pair), 0, -1)] if pair else []
    return amount and next((amount.removesuffix(a) for a in assets if amount.endswith(a) and not a.isdigit()), amount)


def _binance_export(frame: pl.DataFrame, cell: Cell, memory: dict[Any, str]) -> pl.DataFrame:
    amounts = [_without_asset(*row) for row in frame.select("qty", "symbol").rows()]
    return frame.with_columns(qty=pl.Series(amounts, dtype=pl.String).str.strip_chars())


def _in_base_asset(cash: str, price: str) -> str | None:
    try:
        exact = Decimal(cash) / Decimal(price)
        quantity = exact.quantize(QUANTITY_STEP)
        return format(quantity.normalize(), "f") if abs(quantity - exact) < QUANTITY_STEP / 100 else None
    except (ArithmeticError, TypeError):
        return None


def _coinbase(frame: pl.DataFrame, cell: Cell, memory: dict[Any, str]) -> pl.DataFrame:
    """An order placed in cash has fills whose `size` is cash too."""
    in_quote = cell("size_in_quote").str.to_lowercase().is_in(["true", "1", "yes"]).fill_null(False)
    rows = frame.select("qty", "price", in_quote.alias("in_quote")).rows()
    quantities = pl.Series([_in_base_asset(q, price) if cash else q for q, price, cash in rows], dtype=pl.String)
    reason = "size is in cash (size_in_quote), and dividing it by the price gives no exact quantity"
    fault = pl.when(in_quote & pl.lit(quantities).is_null()).then(pl.lit(reason))
    return frame.with_columns(qty=quantities, fault=pl.coalesce(pl.col("^fault$"), fault))


QUIRKS: dict[str, Quirk] = {
    "ibkr-statement": _ibkr_statement,
    "ibkr-flex": _ibkr_flex,
    "binance-export": _binance_export,
    "coinbase": _coinbase,
}
