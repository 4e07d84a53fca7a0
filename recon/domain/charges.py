"""What a stored fill states about its fees. A column of zeros states nothing, so that depends on its file."""

import polars as pl

from readers.currencies import MINOR_UNITS
from recon.domain.conventions import FEE_COLUMNS
from recon.domain.numbers import PLACES


def columns_in_use(fills: pl.DataFrame) -> set[str]:
    """The fee columns in which some of these rows have another figure than zero."""
    return {column for column in FEE_COLUMNS if fills[column].str.contains("[1-9]").any()}


def stated(fills: pl.DataFrame) -> pl.DataFrame:
    """Turns the fee columns into units of the major currency. `fee_columns` lists those in use in each row's file."""
    if fills["fee"].null_count() == fills.height:
        return fills.with_columns(pl.lit(None, pl.Int128).alias(column) for column in FEE_COLUMNS)
    fills = fills.with_columns(_stated(fills, column) for column in FEE_COLUMNS)
    if not fills["fee_currency"].is_in(list(MINOR_UNITS)).any():
        return fills
    divisors = {code: 10**minor.places for code, minor in MINOR_UNITS.items()}
    return fills.with_columns(
        pl.col(FEE_COLUMNS) // pl.col("fee_currency").replace_strict(divisors, default=1),
        pl.col("fee_currency").replace({code: minor.major for code, minor in MINOR_UNITS.items()}),
    )


def _stated(fills: pl.DataFrame, column: str) -> pl.Expr:
    if fills[column].null_count() == fills.height:
        return pl.lit(None, pl.Int128).alias(column)
    amount = pl.col(column).cast(pl.Decimal(38, PLACES)).to_physical()
    in_use = pl.col("fee_columns").str.contains(f'"{column}"', literal=True)
    return pl.when(pl.col("compared"), (amount != 0) | in_use).then(amount).alias(column)
