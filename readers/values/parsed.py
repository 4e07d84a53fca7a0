from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Parsed:
    values: pl.Series
    # Why each unreadable value is so, worded to follow "qty 'abc'". None if all were read.
    faults: pl.Series | None = None
    resolution_us: pl.Series | None = None


def first_fault(*checks: tuple[pl.Expr, str | pl.Expr]) -> pl.Expr:
    """The reason of the first check that holds, or null."""
    return pl.coalesce(
        pl.when(failed).then(pl.lit(reason) if isinstance(reason, str) else reason) for failed, reason in checks
    )


def by_distinct(column: pl.Series, meanings: dict[str, str | None]) -> pl.Series:
    return column.replace_strict(meanings, default=None, return_dtype=pl.String)
