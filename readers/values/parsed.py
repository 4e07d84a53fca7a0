from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Parsed:
    values: pl.Series
    # Why each unreadable value is so, worded to follow "qty 'abc'". None if all were read.
    faults: pl.Series | None = None

    def without(self, is_unread: pl.Series, reason: str) -> "Parsed":
        if not is_unread.any():
            return self
        reasons = pl.select(first_fault((pl.lit(is_unread), reason))).to_series()
        faults = reasons if self.faults is None else reasons.fill_null(self.faults)
        return Parsed(self.values.clone().scatter(is_unread.arg_true(), None), faults)


def first_fault(*checks: tuple[pl.Expr, str | pl.Expr]) -> pl.Expr:
    """The reason of the first check that holds, or null."""
    return pl.coalesce(
        pl.when(failed).then(pl.lit(reason) if isinstance(reason, str) else reason) for failed, reason in checks
    )


def by_distinct(column: pl.Series, meanings: Mapping[str, str | None]) -> pl.Series:
    return column.replace_strict(meanings, default=None, return_dtype=pl.String)
