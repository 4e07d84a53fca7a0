"""A document as XLSX. Names stay text, whatever they start with, and amounts are numbers."""

import io
from datetime import date, datetime
from decimal import Decimal
from functools import cache
from itertools import chain, islice
from typing import Any

from journal.domain.words import exact
from rebates.domain.documents.sections import Document, Row, Section

ROWS_ON_A_SHEET = 1_000_000
_SPREADSHEET_DIGITS = 15


def write(document: Document) -> bytes:
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as workbook:
        sheets = _Sheets(workbook)
        sheets.start("Summary", [44, *[18] * 10])
        sheets.line([document.title], font_size=15, bold=True)
        sheets.line([document.subtitle], bold=True)
        for fact in document.facts:
            sheets.line(fact)
        for section in document.overview:
            sheets.line([])
            sheets.line([section.title], font_size=12, bold=True)
            sheets.table(section, section.rows())
            sheets.finish(section)
        for section in document.lists:
            _write_list(sheets, section)
    return file.getvalue()


def _write_list(sheets: "_Sheets", section: Section) -> None:
    rows, number = iter(section.rows()), 0
    for first in rows:
        number += 1
        name = section.title[:27] + f" {number}" * (number > 1)
        sheets.start(name, [16 if column.is_number else 26 for column in section.columns]).freeze_panes(1, 0)
        sheets.table(section, chain([first], islice(rows, ROWS_ON_A_SHEET - 1)))
    if number:
        sheets.finish(section)


class _Sheets:
    def __init__(self, workbook: Any) -> None:
        self._workbook = workbook
        self._style = cache(lambda **look: workbook.add_format(look))

    def start(self, name: str, widths: list[int]) -> Any:
        self._sheet, self._row = self._workbook.add_worksheet(name), 0
        for place, width in enumerate(widths):
            self._sheet.set_column(place, place, width)
        self._sheet.set_landscape()
        self._sheet.fit_to_pages(1, 0)
        return self._sheet

    def line(self, texts: Any, **look: object) -> None:
        for place, text in enumerate(texts):
            self._sheet.write_string(self._row, place, text, self._style(**look))
        self._row += 1

    def table(self, section: Section, rows: Any) -> None:
        for place, column in enumerate(section.columns):
            look = self._style(bold=True, bottom=1, align="right" if column.is_number else "left")
            self._sheet.write_string(self._row, place, column.name, look)
        self._row += 1
        for row in rows:
            self._cells(section, row)

    def finish(self, section: Section) -> None:
        if section.total:
            self._cells(section, section.total, bold=True, top=1)
        if section.note:
            self.line([section.note], italic=True)

    def _cells(self, section: Section, row: Row, **look: object) -> None:
        for place, (cell, column) in enumerate(zip(row, section.columns, strict=True)):
            at = self._row, place
            if isinstance(cell, date):
                form = "yyyy-mm-dd hh:mm:ss" if isinstance(cell, datetime) else "yyyy-mm-dd"
                self._sheet.write_datetime(*at, cell, self._style(num_format=form, align="left", **look))
            elif isinstance(cell, int | Decimal):
                self._number(at, exact(cell, section.least_places(column)), cell, look)
            else:
                self._sheet.write_string(*at, cell or "", self._style(**look))
        self._row += 1

    def _number(self, at: tuple[int, int], shown: str, number: int | Decimal, look: dict[str, object]) -> None:
        if len("".join(filter(str.isdigit, shown)).strip("0")) > _SPREADSHEET_DIGITS:
            self._sheet.write_string(*at, f"{number:f}", self._style(align="right", **look))
        else:
            form = ("#,##0." + "0" * len(shown.partition(".")[2])).rstrip(".")
            self._sheet.write_number(*at, float(number), self._style(num_format=form, **look))
