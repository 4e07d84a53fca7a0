"""Writes tables as JSON Lines, CSV or XLSX, a frame at a time. Users' text stays text in a spreadsheet."""

import io
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Any

import polars as pl

FORMATS = {
    "jsonl": "application/x-ndjson",
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_ROWS_AT_ONCE = 50_000
_SHEET_ROWS = 1_048_575
_SPREADSHEET_DIGITS = 15
_CELL_CHARACTERS = 32_767
_CUT = " [too long for a cell: the CSV and JSON exports have it all]"


@dataclass(frozen=True)
class Table:
    """At least one frame, all with the same columns. `numbers` names the text columns that hold exact decimals."""

    frames: Iterable[pl.DataFrame]
    numbers: Sequence[str] = ()


def frames_of(rows: Iterable[Any], schema: dict[str, Any]) -> Iterator[pl.DataFrame]:
    """Frames from dicts or tuples."""
    yield pl.DataFrame(schema=schema)
    remaining = iter(rows)
    while some := list(islice(remaining, _ROWS_AT_ONCE)):
        yield pl.DataFrame(some, schema, orient="row")


def write(table: Table, format: str) -> Iterator[bytes]:
    frames = (piece for frame in table.frames for piece in list(frame.iter_slices(_ROWS_AT_ONCE)) or [frame])
    if format == "xlsx":
        yield from _xlsx(map(_flat, frames), table.numbers)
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


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    """A field of `risk_delta` becomes `risk_delta_cash`, and a list one cell."""
    nested = [name for name, dtype in frame.schema.items() if isinstance(dtype, pl.Struct)]
    frame = frame.unnest(nested, separator="_") if nested else frame
    return frame.with_columns(pl.selectors.list().cast(pl.List(pl.String)).list.join(" "))


def _xlsx(frames: Iterator[pl.DataFrame], numbers: Sequence[str]) -> Iterator[bytes]:
    import xlsxwriter

    options = {"constant_memory": True, "strings_to_formulas": False, "strings_to_urls": False, "use_zip64": True}
    with tempfile.TemporaryFile() as file:
        with xlsxwriter.Workbook(file, options) as workbook:
            first = next(frames)
            exact = [name in numbers for name in first.columns]
            sheet = _add_sheet(workbook, first.columns)
            for position, row in enumerate(row for frame in chain([first], frames) for row in frame.iter_rows()):
                if position and not position % _SHEET_ROWS:
                    sheet = _add_sheet(workbook, first.columns)
                for column, value in enumerate(row):
                    _write_cell(sheet, 1 + position % _SHEET_ROWS, column, value, exact[column])
        file.seek(0)
        yield from iter(partial(file.read, 1 << 20), b"")


def _add_sheet(workbook: Any, header: list[str]) -> Any:
    sheet = workbook.add_worksheet()
    sheet.write_row(0, 0, header, workbook.add_format({"bold": True}))
    sheet.freeze_panes(1, 0)
    return sheet


def _write_cell(sheet: Any, row: int, column: int, value: Any, is_number: bool) -> None:
    if not isinstance(value, str):
        sheet.write(row, column, value)
    elif is_number and len(value.replace(".", "").strip("-0")) <= _SPREADSHEET_DIGITS:
        sheet.write_number(row, column, float(value))
    elif len(value) > _CELL_CHARACTERS:
        sheet.write_string(row, column, value[: _CELL_CHARACTERS - len(_CUT)] + _CUT)
    else:
        # Also for a number with more digits than a spreadsheet keeps.
        sheet.write_string(row, column, value)
