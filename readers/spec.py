"""How a kind of table is declared: its columns, their types, and the rules that a row must keep."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from readers.options import ReadOptions


@dataclass(frozen=True)
class Column:
    """A `time` column comes out as `valid_us` and `resolution_us`; a `date` column is joined to it first."""

    name: str
    type: Literal["text", "number", "time", "date", "currency", "choice"] = "text"
    # The file must have the column. Its cells must have values too, unless `may_be_empty`.
    required: bool = False
    may_be_empty: bool = False
    # Other headers that mean this column, and those that do only if nothing better is there.
    spellings: str = ""
    loose_spellings: str = ""
    # For a choice: each meaning, with its other spellings.
    choices: Mapping[str, str] = field(default_factory=dict)
    default: str | None = None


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
