"""Writes tables as JSON Lines, CSV, XLSX or Parquet, a frame at a time. Users' text stays text in a spreadsheet."""

import io
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import partial
from itertools import chain, count, islice
from typing import IO, Any

import msgspec
import polars as pl

FORMATS = {
    "jsonl": "application/x-ndjson",
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
}
_ROWS_AT_ONCE = 50_000
_PYTHON_ROWS_AT_ONCE = 10_000
_SHEET_ROWS = 1_048_575
_SPREADSHEET_DIGITS = 15
_CELL_CHARACTERS = 32_767
_ROWS_MEASURED = 1000
_WIDEST = 80
_NAMES_A_TIME = re.compile(r"(^|[_ ])(at|time|date)$")
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d(?P<time>T[\d:.]+Z)?")
_CUT = " [too long for a cell: the CSV and JSON exports have it all]"


@dataclass(frozen=True)
class Table:
    """At least one frame, all with the same columns. `numbers` names the text columns that hold exact decimals."""

    frames: Iterable[pl.DataFrame]
    numbers: Sequence[str] = ()
    # Text columns of ISO times or dates, beyond those whose names say so: `raised_at`, `valid_time`, `trade_date`.
    times: Sequence[str] = ()

    def is_time(self, column: str) -> bool:
        return column in self.times or bool(_NAMES_A_TIME.search(column))


def frames_of(rows: Iterable[Any], schema: dict[str, Any]) -> Iterator[pl.DataFrame]:
    """Frames from dicts or tuples."""
    yield pl.DataFrame(schema=schema)
    remaining = iter(rows)
    while some := list(islice(remaining, _PYTHON_ROWS_AT_ONCE)):
        columns = (
            ([row.get(name) for row in some] for name in schema)
            if isinstance(some[0], dict)
            else zip(*some, strict=True)
        )
        yield pl.DataFrame([_column(*named, values) for named, values in zip(schema.items(), columns, strict=True)])


def _column(name: str, dtype: Any, values: Sequence[Any]) -> pl.Series:
    if not dtype.is_nested():
        return pl.Series(name, values, dtype)
    # From Python, Polars would make a series of each list, at several kilobytes apiece.
    return pl.Series(name, [msgspec.json.encode(value).decode() for value in values]).str.json_decode(dtype)


def write(table: Table, format: str) -> Iterator[bytes]:
    frames = (piece for frame in table.frames for piece in list(frame.iter_slices(_ROWS_AT_ONCE)) or [frame])
    if format in _WHOLE_FILES:
        with tempfile.TemporaryFile() as file:
            _WHOLE_FILES[format](frames, table, file)
            file.seek(0)
            yield from iter(partial(file.read, 1 << 20), b"")
        return
    for position, frame in enumerate(frames):
        buffer = io.BytesIO()
        if format == "jsonl":
            frame.write_ndjson(buffer)
        else:
            text = pl.selectors.string().exclude(table.numbers)
            safe = _flat(frame).with_columns(text.str.replace(r"^(\s*[=+\-@]|[\t\r])", "'${1}"))
            safe.write_csv(buffer, include_header=position == 0)
        yield buffer.getvalue()


def _unnested(frame: pl.DataFrame) -> pl.DataFrame:
    """A field of `risk_delta` becomes `risk_delta_cash`."""
    nested = [name for name, dtype in frame.schema.items() if isinstance(dtype, pl.Struct)]
    return frame.unnest(nested, separator="_") if nested else frame


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    return _unnested(frame).with_columns(pl.selectors.list().cast(pl.List(pl.String)).list.join(" "))


def _parquet(frames: Iterator[pl.DataFrame], table: Table, file: IO[bytes]) -> None:
    from pyarrow.parquet import ParquetWriter

    def typed(name: str) -> pl.Expr:
        text = pl.col(name)
        if name in table.numbers:
            return text.replace("", None).cast(pl.Decimal(38, 18))
        if name.endswith("date"):
            return text.str.to_date("%F")
        if table.is_time(name):
            return text.str.replace(r"^(.{10})$", "${1}T00:00:00Z").str.to_datetime("%+", time_unit="us")
        return text

    def as_arrow(frame: pl.DataFrame) -> Any:
        frame = _unnested(frame)
        return frame.with_columns(typed(name) for name, dtype in frame.schema.items() if dtype == pl.String).to_arrow()

    first = as_arrow(next(frames))
    with ParquetWriter(file, first.schema, compression="zstd") as writer:
        for rows in chain([first], map(as_arrow, frames)):
            writer.write_table(rows.cast(first.schema))


def _xlsx(frames: Iterator[pl.DataFrame], table: Table, file: IO[bytes]) -> None:
    write_workbook({"Sheet1": replace(table, frames=frames)}, file)


def write_workbook(tables: Mapping[str, Table], file: IO[bytes]) -> None:
    """Each table on a sheet of that name."""
    import xlsxwriter

    options = {"constant_memory": True, "strings_to_formulas": False, "strings_to_urls": False, "use_zip64": True}
    with xlsxwriter.Workbook(file, options | {"remove_timezone": True}) as workbook:
        for name, table in tables.items():
            frames = map(_flat, table.frames)
            sample = next(frames)
            if sample.is_empty():
                sample = next((frame for frame in frames if frame.height), sample)
            sheets = _Sheets(workbook, name, sample, table)
            for row in chain.from_iterable(frame.iter_rows() for frame in chain([sample], frames)):
                sheets.add(row)


# These formats end with an index, so they cannot be sent as they are made.
_WHOLE_FILES = {"xlsx": _xlsx, "parquet": _parquet}


class _Sheets:
    """Rows go on to another sheet when one is full. The first rows set the columns' widths."""

    def __init__(self, workbook: Any, title: str, sample: pl.DataFrame, table: Table) -> None:
        self._workbook, self._header = workbook, sample.columns
        self._titles = chain([title], (f"{title} ({number})" for number in count(2)))
        self._is_number = [name in table.numbers for name in self._header]
        self._is_time = list(map(table.is_time, self._header))
        self._time_format = workbook.add_format({"num_format": "yyyy-mm-dd hh:mm:ss.000"})
        self._date_format = workbook.add_format({"num_format": "yyyy-mm-dd"})
        longest = sample.head(_ROWS_MEASURED).select(pl.all().cast(pl.String).str.len_chars().max()).row(0)
        self._widths = [
            min(max(len(name), most or 0) + 2, _WIDEST) for name, most in zip(self._header, longest, strict=True)
        ]
        self._start_sheet()

    def add(self, row: Sequence[Any]) -> None:
        if self._rows == _SHEET_ROWS:
            self._start_sheet()
        self._rows += 1
        for column, value in enumerate(row):
            self._write(column, value)

    def _start_sheet(self) -> None:
        self._sheet, self._rows = self._workbook.add_worksheet(next(self._titles)), 0
        for column, width in enumerate(self._widths):
            self._sheet.set_column(column, column, width)
        self._sheet.write_row(0, 0, self._header, self._workbook.add_format({"bold": True}))
        self._sheet.freeze_panes(1, 0)

    def _write(self, column: int, value: Any) -> None:
        sheet, row = self._sheet, self._rows
        if isinstance(value, date):
            sheet.write_datetime(row, column, value, self._date_format)
        elif not isinstance(value, str):
            sheet.write(row, column, value)
        elif self._is_time[column] and (found := _ISO_TIME.fullmatch(value)):
            shown_as = self._time_format if found["time"] else self._date_format
            sheet.write_datetime(row, column, datetime.fromisoformat(value), shown_as)
        elif self._is_number[column] and len(value.replace(".", "").strip("-0")) <= _SPREADSHEET_DIGITS:
            sheet.write_number(row, column, float(value))
        elif len(value) > _CELL_CHARACTERS:
            sheet.write_string(row, column, value[: _CELL_CHARACTERS - len(_CUT)] + _CUT)
        else:
            # Also for a number with more digits than a spreadsheet keeps.
            sheet.write_string(row, column, value)
