from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from journal.errors import Refused

CHUNK_ROWS = 250_000
SAMPLE_ROWS = 10_000
MAX_COLUMNS = 1000
MAX_TITLE_ROWS = 50
# Scores a row by how much it looks like the header.
HeaderScore = Callable[[Iterable[str]], int]


@dataclass(frozen=True)
class Rows:
    # `line`, the columns "0", "1"... as text, and `fault` if some rows could not be split into columns.
    # If some are known not to be trades, `non_trade` says what they are.
    frame: pl.DataFrame
    text_of: Callable[[Sequence[int]], Sequence[str]]
    # Every cell is known to be plain ASCII with no padding, which spares a look at each column.
    is_tidy: bool = False


@dataclass(frozen=True)
class Table:
    format: str
    header: list[str]
    rows: Callable[[], Iterator[Rows]]
    # Spreadsheets separate with semicolons where the comma is the decimal mark.
    comma_is_likely: bool = False
    # With no records there is no header, and nothing is missing from it.
    is_empty: bool = False
    header_row: int | None = None
    # The zone that a title row names.
    timezone: str | None = None
    # The same rows in small chunks, where that makes the first one quicker to get.
    sample: Callable[[], Iterator[Rows]] | None = None

    def __post_init__(self) -> None:
        check_width(len(self.header))

    def first_rows(self) -> pl.DataFrame | None:
        rows = next((self.sample or self.rows)(), None)
        return None if rows is None else rows.frame.head(SAMPLE_ROWS)


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise Refused(f"it has more than {MAX_COLUMNS} columns")


def text_schema(width: int) -> pl.Schema:
    return pl.Schema({str(place): pl.String for place in range(width)})


def frame_of(records: Sequence[tuple[int, Sequence[str | None], str | None]], width: int) -> pl.DataFrame:
    """From (line, cells, fault) records, cut or padded to the width."""
    padding = [None] * width
    rows = [(line, *[*cells, *padding][:width], fault) for line, cells, fault in records]
    return pl.DataFrame(rows, schema={"line": pl.Int64, **text_schema(width), "fault": pl.String}, orient="row")
