"""What a FIX message says of its instrument, under Tieout's column names."""

import polars as pl

from readers import currencies
from readers.fix.wire import tag

TAGS = (15, 22, 48, 55, 65, 107, 167, 200, 201, 202, 205, 231, 423, 460, 461, 541, 1028)
CODE_SOURCES = {"cusip": "1", "sedol": "2", "isin": "4"}
FX_TYPES = ["FOR", "FXSPOT", "FXFWD", "FXNDF", "FXSWAP", "SPOT", "FX"]
CFI_CATEGORIES = {"E": "stock", "F": "future", "O": "option", "D": "bond"}
PAIR = r"^(?<base>[A-Z]{3}|[A-Z0-9]{2,10}[-/.])(?<quote>[A-Z]{3,5})$"


def columns(found: pl.DataFrame) -> dict[str, pl.Expr]:
    # CME puts a product group in 55, and the instrument in 107. Elsewhere 107 is only a description.
    is_cme = pl.col("counterparty").str.starts_with("CME") | (tag(1028).is_not_null() & tag(167).is_in(["FUT", "OPT"]))
    # 65 is a share class, but CD is only a way of quoting.
    ticker = pl.when(tag(55) != "[N/A]").then(
        pl.concat_str(tag(55), tag(65).replace("CD", None), separator=".", ignore_nulls=True)
    )
    kind = pl.coalesce(
        pl.when(tag(423) == "1", ~tag(167).is_in(["FUT", "OPT", "OOF"]).fill_null(False)).then(pl.lit("bond")),
        tag(167),
        tag(461).str.head(1).replace_strict(CFI_CATEGORIES, default=None),
    )
    # A future is known by its month, and it may mature in the month before. An option is known by its day.
    month = pl.coalesce(tag(200).str.extract("^([0-9]{6})$") + tag(205).str.zfill(2), tag(200))
    is_future = kind.is_in(["FUT", "future"])
    return {
        "symbol": pl.coalesce(pl.when(is_cme).then(tag(107)), ticker, tag(48), tag(107)),
        "instrument_type": kind,
        "multiplier": tag(231),
        "expiry": pl.when(is_future).then(tag(200).fill_null(tag(541))).otherwise(tag(541).fill_null(month)),
        "strike": tag(202),
        "put_call": tag(201).replace({"0": "put", "1": "call"}).fill_null(tag(461).str.extract("^O([CP])")),
        **{name: pl.when(tag(22) == source).then(tag(48)) for name, source in CODE_SOURCES.items()},
        "currency": tag(15),
    } | _of_pairs(found, kind)


def _of_pairs(found: pl.DataFrame, kind: pl.Expr) -> dict[str, pl.Expr]:
    """In FX, tag 15 is the currency of the quantity, and the price is in the pair's second."""
    parts = found.select(tag(55).unique()).with_columns(parts=tag(55).str.extract_groups(PAIR)).unnest("parts")
    pairs = {symbol: (base.rstrip("-/."), quote) for symbol, base, quote in parts.drop_nulls().rows()}
    if not pairs:
        return {}
    base, quote = (
        tag(55).replace_strict({symbol: pair[at] for symbol, pair in pairs.items()}, default=None) for at in (0, 1)
    )
    of_money = [symbol for symbol, pair in pairs.items() if all(map(currencies.is_iso, pair))]
    is_dealt = (tag(15) == base) | (tag(15) == quote)
    is_fx = tag(167).is_in(FX_TYPES) | (tag(167).is_null() & ((tag(460) == "4") | (tag(55).is_in(of_money) & is_dealt)))
    counts_base = tag(167).is_null() & (tag(15) == base)
    return {
        "instrument_type": pl.when(is_fx).then(pl.lit("fx")).otherwise(kind),
        "currency": pl.when(is_fx | counts_base).then(quote.fill_null(tag(15))).otherwise(tag(15)),
        "qty_currency": pl.when(is_fx | counts_base).then(tag(15)),
    }
