"""What a column mapping cannot say of a layout. Each quirk amends a chunk's mapped text columns."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

import polars as pl

from readers.layouts import metatrader

# Gives the column under one of the file's headers, or nulls if there is none.
Cell = Callable[[str], pl.Expr]
# `memory` lasts for one file.
Quirk = Callable[[pl.DataFrame, Cell, dict[Any, str]], pl.DataFrame]
QUANTITY_STEP = Decimal("1e-8")


def _mapped(name: str) -> pl.Expr:
    """One of Tieout's columns, which this file may lack."""
    return pl.coalesce(pl.col(f"^{name}$"), pl.lit(None, pl.String))


def _roughly(number: pl.Expr) -> pl.Expr:
    return number.str.replace_all(",", "").cast(pl.Float64, strict=False).abs()


def _ibkr_statement(frame: pl.DataFrame, cell: Cell, memory: dict[Any, str]) -> pl.DataFrame:
    """The statement has no ids. A cancellation has the opposite sign, and finds its trade by its figures."""
    is_cancel = cell("Code").str.split(";").list.contains("Ca")
    side = pl.when(pl.col("qty").str.starts_with("-")).then(pl.lit("buy")).otherwise(pl.lit("sell"))
    return frame.with_columns(
        action=pl.when(is_cancel).then(pl.lit("bust")),
        side=pl.when(is_cancel).then(side),
        non_trade=pl.when(~is_cancel).then(_ibkr_delivery(cell("Code"))),
    )


def _ibkr_delivery(codes: pl.Expr) -> pl.Expr:
    kinds = {"A": "assignment", "Ex": "exercise", "AEx": "exercise", "MEx": "exercise", "Ep": "expiry"}
    return pl.coalesce(pl.when(codes.str.split(";").list.contains(code)).then(pl.lit(kinds[code])) for code in kinds)


def _ibkr_flex(frame: pl.DataFrame, cell: Cell, exec_ids: dict[Any, str]) -> pl.DataFrame:
    """A cancel has the opposite sign and names a trade id, which the rebooked trade then shares."""
    kind = cell("transactionType").str.to_lowercase()
    is_cancel = kind.str.ends_with("cancel") | cell("buySell").str.to_lowercase().str.contains("(ca.)", literal=True)
    is_cancel = is_cancel.fill_null(False)
    amends = is_cancel | kind.str.ends_with("correct").fill_null(False)
    frame = frame.with_columns(_mapped(name).alias(name) for name in ("exec_id", "side"))
    terms = [pl.col("qty").str.strip_prefix("-"), pl.col("price")]
    trades = frame.filter(~is_cancel).select(
        "exec_id", cell("transactionID").alias("t"), cell("tradeID").alias("i"), *terms
    )
    for exec_id, transaction, *trade in trades.drop_nulls("exec_id").rows():
        exec_ids[transaction] = exec_id
        exec_ids.setdefault(tuple(trade), exec_id)
    origins = frame.select(
        is_cancel.alias("c"), cell("origTransactionID").alias("t"), cell("origTradeID").alias("i"), *terms
    )
    in_this_file = [
        (transaction and exec_ids.get(transaction)) or (cancel and trade[0] and exec_ids.get(tuple(trade))) or None
        for cancel, transaction, *trade in origins.rows()
    ]
    target = pl.coalesce(pl.Series(in_this_file, dtype=pl.String), cell("origTradeID"))
    # Flex gives a bond a multiplier of 1, though it is priced in percent of par.
    is_bond = _mapped("instrument_type").is_in(["BOND", "BILL"])
    return frame.with_columns(
        action=pl.when(is_cancel).then(pl.lit("bust")),
        non_trade=pl.coalesce(
            pl.when(kind.is_in(["split", "corporate action", "transfer"])).then(kind),
            pl.when(~amends).then(_ibkr_delivery(pl.coalesce(cell("notes"), cell("code"), cell("Notes/Codes")))),
        ),
        ref_exec_id=pl.when(is_cancel).then(target),
        supersedes=pl.when(amends, ~is_cancel).then(target.fill_null(cell("tradeID"))),
        trade_id=pl.when(~is_cancel, cell("tradeID") != pl.col("exec_id")).then(cell("tradeID")),
        side=pl.col("side").str.replace(r"(?i) *\(ca\.\)", ""),
        multiplier=pl.when(~is_bond.fill_null(False)).then(_mapped("multiplier")),
        price_type=pl.when(is_bond).then(pl.lit("percent")),
        # Taxes are in the trade's currency, and cannot be added to a commission in another.
        other_fees=pl.when((_mapped("fee_currency") == _mapped("currency")).fill_null(True)).then(
            _mapped("other_fees")
        ),
    )


def _without_asset(amount: str | None, pair: str | None) -> str | None:
    """Only the pair can tell that 101INCH is 10 of 1INCH."""
    assets = [pair[:length] for length in range(len(pair), 1, -1)] if pair else []
    asset = next((asset for asset in assets if amount and amount.endswith(asset) and not asset.isdigit()), None)
    return f"{amount.removesuffix(asset).strip()} {asset}" if amount and asset else amount


def _binance_export(frame: pl.DataFrame, cell: Cell, memory: dict[Any, str]) -> pl.DataFrame:
    spaced = {
        name: pl.lit(pl.Series([_without_asset(*row) for row in frame.select(name, "symbol").rows()], dtype=pl.String))
        for name in ("qty", "fee")
    }
    fee, asset = (spaced["fee"].str.splitn(" ", 2).struct.field(f"field_{at}") for at in (0, 1))
    return frame.with_columns(qty=spaced["qty"].str.replace(" .*", ""), fee=fee, fee_currency=asset)


def _binance(frame: pl.DataFrame, cell: Cell, memory: dict[Any, str]) -> pl.DataFrame:
    """A coin-margined contract is worth a fixed number of dollars, which its quantity in coins shows."""
    dollars = (_roughly(cell("baseQty")) * _roughly(pl.col("price")) / _roughly(pl.col("qty"))).round()
    is_inverse = dollars.is_in([10.0, 100.0]) & pl.col("symbol").str.contains("USD_", literal=True)
    return _as_inverse(frame, is_inverse).with_columns(
        multiplier=pl.when(is_inverse).then(dollars.cast(pl.Int64, strict=False).cast(pl.String))
    )


def _bybit(frame: pl.DataFrame, cell: Cell, memory: dict[Any, str]) -> pl.DataFrame:
    """An inverse contract's value is in coins: its quantity divided by its price."""
    in_coins = (_roughly(cell("execValue")) * _roughly(pl.col("price")) / _roughly(pl.col("qty")) - 1).abs() < 0.01
    return _as_inverse(
        frame, pl.col("symbol").str.contains(r"USD([FGHJKMNQUVXZ][0-9]{2})?$") & in_coins.fill_null(True)
    )


def _as_inverse(frame: pl.DataFrame, is_inverse: pl.Expr) -> pl.DataFrame:
    return frame.with_columns(
        instrument_type=pl.when(is_inverse).then(pl.lit("inverse")),
        currency=pl.when(is_inverse).then(pl.lit("USD")).otherwise(_mapped("currency")),
        amount=pl.when(is_inverse).then(None).otherwise(_mapped("amount")),
    )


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


def _thinkorswim(frame: pl.DataFrame, cell: Cell, memory: dict[Any, str]) -> pl.DataFrame:
    """Only a spread's first leg has the time, and the name of the spread."""
    is_later_leg = cell("Spread").is_null() & pl.col("time").is_null() & pl.col("price").is_not_null()
    kind = cell("Type").str.to_uppercase()
    is_option = kind.is_in(["CALL", "PUT"])
    return frame.with_columns(
        time=pl.when(is_later_leg).then(pl.col("time").forward_fill()).otherwise("time"),
        put_call=pl.when(is_option).then(kind),
        instrument_type=pl.when(is_option).then(pl.lit("option")).otherwise(kind),
    )


def _tastytrade(frame: pl.DataFrame, cell: Cell, memory: dict[Any, str]) -> pl.DataFrame:
    """A future's "Average Price" is its gain or loss, and only the description has the price at which it traded."""
    is_future = cell("Instrument Type").str.to_lowercase() == "future"
    traded_at = cell("Description").str.extract(r"@ *(-?[0-9][0-9.,']*)$")
    reason = "the description of this future gives no price"
    return frame.with_columns(
        price=pl.when(is_future).then(traded_at).otherwise("price"),
        # These two keep its price from being taken for cash.
        **{name: pl.when(is_future).then(None).otherwise(_mapped(name)) for name in ("amount", "multiplier")},
        fault=pl.coalesce(pl.col("^fault$"), pl.when(is_future, traded_at.is_null()).then(pl.lit(reason))),
    )


def _okx_export(frame: pl.DataFrame, cell: Cell, memory: dict[Any, str]) -> pl.DataFrame:
    """A spot trade has a row for each of its two assets, and its fee is on the row of the one that was received."""
    is_spot = pl.col("symbol").str.count_matches("-") == 1
    is_cash = is_spot & (pl.col("symbol").str.split("-").list.last() == cell("Balance Unit"))
    return frame.with_columns(
        non_trade=pl.coalesce(pl.col("^non_trade$"), pl.when(is_cash).then(pl.lit("cash leg"))),
        fee=pl.when(is_spot, pl.col("side").str.to_lowercase() == "sell").then(None).otherwise(_mapped("fee")),
    )


def _degiro(frame: pl.DataFrame, cell: Cell, memory: dict[Any, str]) -> pl.DataFrame:
    """Newer files name the fee's currency in its header."""
    headers = ("Total EUR", "Totaal EUR", "Gesamt EUR")
    in_euros = pl.when(pl.any_horizontal(cell(header).is_not_null() for header in headers)).then(pl.lit("EUR"))
    return frame.with_columns(fee_currency=_mapped("fee_currency").fill_null(in_euros))


def _metatrader(frame: pl.DataFrame, cell: Cell, memory: dict[Any, str]) -> pl.DataFrame:
    kind = metatrader.deal_type(pl.col("side"))
    is_cancelled = kind.replace_strict(metatrader.ACTIONS, default=None) == "cancel"
    return frame.with_columns(
        side=kind.replace({"0": "buy", "1": "sell", "13": "buy", "14": "sell"}).str.replace("canceled", ""),
        time=metatrader.server_time(pl.col("time")),
        action=pl.when(is_cancelled).then(pl.lit("bust")),
        supersedes=pl.when(is_cancelled).then("exec_id"),
        non_trade=pl.coalesce(
            pl.col("^non_trade$"), pl.when(kind.str.contains(metatrader.MOVES_MONEY)).then(pl.lit("balance operation"))
        ),
    )


QUIRKS: dict[str, Quirk] = {
    "ibkr-statement": _ibkr_statement,
    "ibkr-flex": _ibkr_flex,
    "binance": _binance,
    "binance-export": _binance_export,
    "bybit": _bybit,
    "coinbase": _coinbase,
    "degiro": _degiro,
    "metatrader-5": _metatrader,
    "okx-export": _okx_export,
    "tastytrade": _tastytrade,
    "thinkorswim": _thinkorswim,
}
