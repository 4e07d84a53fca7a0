"""Excel workbooks."""

import datetime
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, BinaryIO
from xml.parsers.expat import ExpatError

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from journal.errors import Refused
from readers import content
from readers.tables import sections, shared_strings
from readers.tables.records import CHUNK_RECORDS
from readers.tables.table import MAX_TITLE_ROWS, SAMPLE_ROWS, Rows, Table, frame_of
from readers.values.numbers import unmistakable

# A sheet is held in memory whole, with every empty cell between its corners.
MAX_CELLS = 10_000_000
MAX_UNPACKED_BYTES = 512 * content.MIB
EXACT_BELOW = 1e15
COLUMN_OF_CELL = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]+)[0-9]""")
ROW_OF_CELL = re.compile(rb"""\sr\s*=\s*["'][A-Za-z]*([0-9]{1,20})""")
Sheet = list[list[Any]]


def open_table(stream: BinaryIO, sheet: str | None, wanted: sections.Wanted) -> Table:
    try:
        _check_size(stream)
        stream.seek(0)
        book = CalamineWorkbook.from_filelike(stream)
        names = [found.name for found in book.sheets_metadata if found.typ == SheetTypeEnum.WorkSheet]
        if sheet and sheet not in names:
            raise Refused(f"it has no sheet {sheet!r}, only {', '.join(map(repr, names[:10]))}")
        # One pass in which only the tops are kept, so that one sheet is in memory at a time.
        scores = {name: _score(_cells(book, name, MAX_TITLE_ROWS), wanted) for name in ([sheet] if sheet else names)}
        best = [name for name, score in scores.items() if score == max(scores.values())]
        if len(best) > 1 and scores[best[0]]:
            raise Refused(f"the sheets {', '.join(map(repr, best[:10]))} all fit; choose with the setting `sheet`")
        rows = _cells(book, best[0], None) if best else []
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        OSError,
        EOFError,
        RuntimeError,
        ValueError,
        ExpatError,
    ) as error:
        raise Refused(f"it is not a workbook that can be read ({str(error)[:100]!r})") from error
    if not rows:
        raise Refused("it is empty")
    _restore_midnights(rows)
    top = sections.header_among(list(islice(_grid(rows), wanted.header_row or MAX_TITLE_ROWS)), wanted)
    header = [str(cell) for cell in rows[top]]
    wordy = (row for row in rows if all(isinstance(cell, str) for cell in row))
    if any(sections.is_another_header(row, header, wanted) for row in wordy):
        return sections.open_table("xlsx", partial(_grid, rows), wanted)
    return Table(
        "xlsx",
        header,
        partial(_rows, rows, top + 1),
        header_row=top + 1,
        sample=lambda: _rows(rows[: top + 1 + SAMPLE_ROWS], top + 1),
    )


def _restore_midnights(rows: Sheet) -> None:
    """The library gives a time of exactly midnight as a bare date. The rest of its column shows that it is a time."""
    for place, cells in enumerate(zip(*rows, strict=True)):
        if {datetime.date, datetime.datetime} <= set(map(type, cells)):
            for row in rows:
                if type(row[place]) is datetime.date:
                    row[place] = datetime.datetime.combine(row[place], datetime.time())


def _grid(rows: Sheet) -> Iterator[tuple[int, list[str]]]:
    return ((line, list(map(_cell, row))) for line, row in enumerate(rows, 1))


def _cells(book: CalamineWorkbook, name: str, count: int | None) -> Sheet:
    return book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False, nrows=count)


def _score(rows: Sheet, wanted: sections.Wanted) -> int:
    return max((wanted.score(map(str, row)) for row in rows), default=0)


def _check_size(stream: BinaryIO) -> None:
    size = content.size_of(stream)
    with zipfile.ZipFile(stream) as archive:
        unpacked = sum(part.file_size for part in archive.infolist())
        content.check_expansion(size, unpacked)
        if unpacked > MAX_UNPACKED_BYTES:
            raise Refused(f"it unpacks to more than {MAX_UNPACKED_BYTES // content.MIB} MiB; save it as CSV")
        for part in archive.infolist():
            rows, columns, tail = 0, 0, b""
            with archive.open(part) as xml:
                while block := xml.read(content.MIB):
                    rows = max([rows, *map(int, set(ROW_OF_CELL.findall(tail + block)))])
                    columns = max([columns, *map(_column_number, set(COLUMN_OF_CELL.findall(tail + block)))])
                    tail = block[-100:]
            if rows * columns > MAX_CELLS:
                raise Refused(f"a sheet spans more than {MAX_CELLS:,} cells; save it as CSV")
        shared_strings.check_expansion(archive, MAX_UNPACKED_BYTES)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**power for power, letter in enumerate(reversed(letters[:9].upper())))


def _rows(rows: Sheet, first: int) -> Iterator[Rows]:
    def texts(lines: Sequence[int]) -> list[str]:
        return [", ".join(_shown(cell) for cell in rows[line - 1]) for line in lines]

    for start in range(first, len(rows), CHUNK_RECORDS):
        chunk = enumerate(rows[start : start + CHUNK_RECORDS], start + 1)
        yield Rows(frame_of([(line, list(map(_cell, row)), None) for line, row in chunk], len(rows[0])), texts)


def _cell(value: object) -> str:
    return unmistakable(_shown(value)) if isinstance(value, float) else _shown(value)


def _shown(value: object) -> str:
    if isinstance(value, float | int) and not isinstance(value, bool):
        # Excel keeps 15 digits. The exponent marks a longer id as one whose end is lost.
        return f"{value:.15g}" if abs(value) < EXACT_BELOW else f"{value:.14E}"
    if isinstance(value, datetime.datetime | datetime.time):
        return value.isoformat(timespec="milliseconds" if value.microsecond else "seconds")
    return str(value)
