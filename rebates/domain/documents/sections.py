"""A document is a few facts and some tables."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from typing import NamedTuple

from journal.domain.words import exact

Cell = str | int | Decimal | date | datetime | None
Row = Sequence[Cell]


class Holds(Enum):
    TEXT = "text"
    COUNT = "count"
    LOTS = "lots"
    MONEY = "money"


class Column(NamedTuple):
    name: str
    holds: Holds = Holds.TEXT

    @property
    def is_number(self) -> bool:
        return self.holds is not Holds.TEXT


@dataclass(frozen=True)
class Section:
    title: str
    columns: Sequence[Column]
    rows: Callable[[], Iterable[Row]]  # A long list is read only if it is shown.
    places: int  # The decimals of its currency.
    total: Row | None = None
    note: str = ""
    # For a list too long to print: the same sums in fewer rows.
    in_brief: "Section | None" = None

    def least_places(self, column: Column) -> int:
        """An exact amount may have more, since only a statement's total is rounded."""
        return {Holds.MONEY: self.places, Holds.LOTS: 2}.get(column.holds, 0)

    def as_text(self, row: Row) -> list[str]:
        return [_as_text(cell, self.least_places(column)) for cell, column in zip(row, self.columns, strict=True)]


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    file_name: str  # Without its ending.
    facts: Sequence[tuple[str, str]]
    overview: Sequence[Section]  # These share the first sheet of a workbook.
    lists: Sequence[Section] = ()  # Each of these has a sheet of its own.


def _as_text(cell: Cell, least_places: int) -> str:
    if isinstance(cell, datetime):
        return f"{cell:%Y-%m-%d %H:%M:%S}"
    if isinstance(cell, int | Decimal):
        return exact(cell, least_places)
    return "" if cell is None else str(cell)
