"""Numbers that are written with their unit: a fee of 0.003 LTC, a price of USD 20.12 or of 99.5%."""

import polars as pl

from readers import currencies

# An exponent is no unit, so one of two or more letters is needed.
_UNIT = r"\p{L}{2}[\p{L}0-9]{0,8}"
_AFTER, _BEFORE = rf"^[-+(]?[0-9.,' ]*[0-9]\)? ?({_UNIT})$", r"^-?([A-Za-z]{3,5}) ?[-+(]?[0-9]"


def _unit(name: str) -> pl.Expr:
    return pl.coalesce(pl.col(name).str.extract(_AFTER), pl.col(name).str.extract(_BEFORE))


def _without(name: str, is_unit: pl.Expr) -> pl.Expr:
    bare = pl.col(name).str.replace(r"^(-?)[A-Za-z]{3,5} ?", "${1}").str.replace(rf" ?{_UNIT}$", "")
    return pl.when(is_unit).then(bare).otherwise(pl.col(name)).alias(name)


def set_apart(cells: pl.DataFrame, charges: list[str]) -> pl.DataFrame:
    """Moves each unit to the column that holds it. One that is not understood stays, and so spoils its number."""
    symbol = pl.col("symbol").str.to_uppercase()
    for name in charges:
        cells = cells.with_columns(pl.col("fee_currency").fill_null(_unit(name)))
        cells = cells.with_columns(
            _without(name, _unit(name).str.to_uppercase() == pl.col("fee_currency").str.to_uppercase())
        )
    written = cells.select(_unit("price")).to_series().drop_nulls().unique()
    money = [code for code in written if code in currencies.MINOR_UNITS or currencies.is_iso(code)]
    is_money = _unit("price").is_in(money) | symbol.str.ends_with(_unit("price"))
    is_percent = pl.col("price").str.ends_with("%")
    return cells.with_columns(
        # The price's own unit wins: a price of 2500 GBp may stand beside a currency of GBP.
        pl.when(is_money).then(_unit("price")).otherwise("currency").alias("currency"),
        _without("price", is_money).str.strip_suffix("%").str.strip_chars(),
        pl.when(is_percent).then(pl.lit("percent")).otherwise("price_type").alias("price_type"),
        _without("qty", symbol.str.starts_with(_unit("qty")) | _unit("qty").str.contains("(?i)^(shares?|shs|stk)$")),
        _without("amount", _unit("amount") == pl.coalesce(_unit("price"), "currency")),
    )
