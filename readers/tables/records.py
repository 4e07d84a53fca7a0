"""A table from records that name their own fields, as JSON objects and XML elements do."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import polars as pl

from readers.tables.table import SAMPLE_ROWS, Rows, Table, check_width
from readers.values.numbers import unmistakable

CHUNK_RECORDS = 50_000
# Anything but printable ASCII, and the marks that a spreadsheet leaves in a cell.
_REMARKABLE = re.compile(r"[^!-<>-~]|\+(?<=[Ee]\+)")


class Record(NamedTuple):
    line: int
    fields: Mapping[str, object]
    text: Callable[[], str]
    fault: str | None = None
    non_trade: str | None = None


def table_of(format: str, records: Callable[[], Iterator[Record]], header: Sequence[str] = ()) -> Table:
    first = list(islice(records(), CHUNK_RECORDS))
    again = records if len(first) == CHUNK_RECORDS else first.__iter__
    # A field may first appear in the last record, as `action` does on a day's only bust.
    names: dict[str, object] = dict.fromkeys(header)
    for record in again():
        names.update(record.fields)
        check_width(len(names))
    return Table(
        format,
        list(names),
        partial(_rows, again, list(names)),
        is_empty=not first,
        sample=partial(_rows, first[:SAMPLE_ROWS].__iter__, list(names)),
    )


def _rows(records: Callable[[], Iterator[Record]], header: list[str]) -> Iterator[Rows]:
    remaining = records()
    while chunk := list(islice(remaining, CHUNK_RECORDS)):
        fields = [record.fields for record in chunk]
        columns = {str(place): _cells([each.get(name) for each in fields]) for place, name in enumerate(header)}
        is_tidy = all(map(_is_tidy, columns.values()))
        columns["fault"] = [record.fault for record in chunk]
        columns["non_trade"] = [record.non_trade for record in chunk]
        lines = pl.Series("line", [record.line for record in chunk], pl.Int64)
        frame = pl.DataFrame([*(pl.Series(name, cells, pl.String) for name, cells in columns.items()), lines])
        yield Rows(frame, partial(_texts, chunk), is_tidy)


def _is_tidy(cells: list[str | None]) -> bool:
    return "" not in cells and not _REMARKABLE.search("".join(filter(None, cells)))


def _texts(chunk: list[Record], lines: Sequence[int]) -> list[str]:
    by_line = {record.line: record for record in chunk}
    return [by_line[line].text() for line in lines]


def _cells(values: list[Any]) -> list[str | None]:
    """Most columns are text already, which is seen without a call for each cell."""
    return values if set(map(type, values)) <= {str, type(None)} else list(map(_cell, values))


def _cell(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    # No parser takes a control character, so a list or an object is quarantined if its column is read.
    return unmistakable(str(value)) if isinstance(value, int | Decimal) else "\x1b(nested)"
