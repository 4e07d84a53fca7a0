"""How a kind of table is declared: its columns, their types, and the rules that a row must keep."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from readers.options import ReadOptions


@dataclass(frozen=True)
class Column:
    """A `time` column comes out as `valid_us`, `resolution_us` and `utc_offset_s`; a `date` column is joined to it
    first. A `day` is a date that stands alone. A `code` is an ISIN, CUSIP or SEDOL, as its name says."""

    name: str
    type: Literal["text", "number", "time", "date", "day", "expiry", "code", "currency", "choice"] = "text"
    # The file must have the column. Its cells must have values too, unless `may_be_empty`.
    required: bool = False
    may_be_empty: bool = False
    # Other headers that mean this column, and two ranks of those that do only if nothing better is there.
    spellings: str = ""
    loose_spellings: str = ""
    last_spellings: str = ""
    # For a choice: each meaning, with its other spellings.
    choices: Mapping[str, str] = field(default_factory=dict)
    default: str | None = None
    # A cell that cannot be read is left empty and counted, and its row is kept.
    is_lenient: bool = False
    # Few files have it. Of rival headers the first spelling wins, and a correction shows it only if its file had it.
    is_rare: bool = False
    # Every column that fits is read, and their sum is the value.
    adds_up: bool = False


@dataclass(frozen=True)
class Spec:
    name: str
    columns: tuple[Column, ...]
    # Runs on the typed columns, before the checks.
    derive: Callable[[pl.DataFrame, ReadOptions], pl.DataFrame] = lambda frame, options: frame
    # A row for which an expression holds is quarantined with its reason.
    checks: tuple[tuple[pl.Expr, str], ...] = ()
    # In a statement with several sections, a pattern for the titles of those that hold these rows.
    titles: str = "(?i)trade|execution|fill|deal|transaction"
    # Runs on the rows that passed the checks.
    finish: Callable[[pl.DataFrame], pl.DataFrame] = lambda frame: frame
    # Its rows are placed by their day alone, so they need no time of day and no zone.
    is_by_day: bool = False

    def has(self, name: str) -> bool:
        return any(column.name == name for column in self.columns)

    @property
    def is_any_check_broken(self) -> pl.Expr:
        return pl.any_horizontal(check for check, _ in self.checks).any()

    @property
    def holds_fills(self) -> bool:
        return self.name == "fills"
