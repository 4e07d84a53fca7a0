"""MetaTrader 5's deals: the terminal's history report (HTML, XLSX or CSV), or a flat export of the same table."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import replace
from html.parser import HTMLParser
from typing import BinaryIO

import msgspec
import polars as pl

from journal.errors import Refused
from readers import content, tabular
from readers.headers import header_key
from readers.options import ReadOptions
from readers.spec import Spec
from readers.tables.delimited import SEPARATORS
from readers.tables.table import Rows, Table, frame_of

MAX_REPORT_BYTES = 256 * content.MIB
# ENUM_DEAL_TYPE, as words and as numbers. A deal that the broker cancels keeps its ticket and changes its type.
ACTIONS = {
    **dict.fromkeys(("buy", "sell", "0", "1"), "new"),
    **dict.fromkeys(("buycanceled", "sellcanceled", "canceledbuy", "canceledsell", "13", "14"), "cancel"),
}
MOVES_MONEY = (
    r"balance|credit|charge|correction|bonus|commission|agent|interest|dividend|tax|compensation|^([2-9]|1[0-25-9]|20)$"
)

Grid = Iterator[tuple[int, list[str]]]


def is_deals_header(cells: Sequence[str]) -> bool:
    keys = set(map(header_key, cells))
    return keys >= {"time", "type", "volume"} and bool(keys & {"deal", "ticket"}) and "action" not in keys


def open_table(stream: BinaryIO, spec: Spec, options: ReadOptions) -> Table:
    """The Deals section if this is a report, and otherwise the file's one table."""
    if content.head_of(stream, None).lstrip()[:20].lower().startswith(("<!doctype html", "<html")):
        if section := _deals_section(_html_rows(stream)):
            return section
        raise Refused("it is a web page with no MetaTrader 5 Deals table, in English")
    table = tabular.open_table(stream, spec, options)
    keys = set(map(header_key, table.header))
    may_be_report = keys >= {"symbol", "type", "volume"} and not keys & {"dealid", "ticket", "login", "partner"}
    if may_be_report and table.format in ("csv", "xlsx"):
        rows = _text_rows(stream) if table.format == "csv" else _sheet_rows(table)
        if section := _deals_section(rows):
            return replace(section, comma_is_likely=table.comma_is_likely)
    return table


class Trades:
    """A table of deals without its balance rows, which it counts. A type that is not known is quarantined."""

    def __init__(self, table: Table) -> None:
        self.balance_rows = 0
        self._all_rows = table.rows
        self._type = list(map(header_key, table.header)).index("type")
        self.table = replace(table, format="metatrader-5", rows=self._rows)

    def options(self, options: ReadOptions) -> ReadOptions:
        columns = options.columns | {"action": self.table.header[self._type]}
        words = options.words | {"action": ACTIONS | options.words.get("action", {})}
        return msgspec.structs.replace(options, columns=columns, words=words)

    def _rows(self) -> Iterator[Rows]:
        kind = pl.col(str(self._type))
        for rows in self._all_rows():
            frame = rows.frame.with_columns(kind.str.to_lowercase().str.replace_all(r"^deal_(type_)?|[\s_]", ""))
            trades = frame.filter(~kind.str.contains(MOVES_MONEY).fill_null(False))
            self.balance_rows += frame.height - trades.height
            yield Rows(trades, rows.text_of)


def _deals_section(grid: Grid) -> Table | None:
    """A report also has positions, orders, totals and results, each under a header or a label of its own."""
    header: list[str] = []
    rows, inside = {}, False
    for line, cells in grid:
        words = {cell.strip().lower() for cell in cells}
        if words >= {"symbol", "type", "volume"}:
            inside = "deal" in words and is_deals_header(cells)
            header = cells if inside and not header else header
        elif inside and ((cells and cells[0].strip()[:1].isdigit()) or words & {"buy", "sell"}):
            rows[line] = cells
    if not header:
        return None
    frame = frame_of([(line, cells, None) for line, cells in rows.items()], len(header))
    section = Rows(frame, lambda lines: [",".join(rows[line]) for line in lines])
    return Table("metatrader-5", header, lambda: iter([section]))


def _text_of(stream: BinaryIO) -> str:
    if content.size_of(stream) > MAX_REPORT_BYTES:
        raise Refused(f"a MetaTrader report may be at most {MAX_REPORT_BYTES // content.MIB} MiB; split it by date")
    return b"".join(content.utf8_blocks(stream, None)).decode()


def _text_rows(stream: BinaryIO) -> Grid:
    text = _text_of(stream)
    separator = max(SEPARATORS, key=lambda mark: sum(text.count(word + mark) for word in ("Symbol", 'Symbol"')))
    # A line at a time, so that a stray quote in a comment cannot swallow the deals after it.
    for number, line in enumerate(text.split("\n"), 1):
        try:
            yield number, next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        except csv.Error as error:
            raise Refused(f"line {number} cannot be split into cells ({error})") from None


def _sheet_rows(table: Table) -> Grid:
    yield 0, table.header
    for rows in table.rows():
        for line, *cells in rows.frame.drop("fault", strict=False).fill_null("").iter_rows():
            yield line, cells


def _html_rows(stream: BinaryIO) -> Grid:
    page = _Cells()
    try:
        page.feed(_text_of(stream))
    except AssertionError:  # How the parser reports markup that it cannot follow.
        raise Refused("its HTML is damaged") from None
    return enumerate(page.rows, 1)


class _Cells(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[list[str]] = []
        self._in_cell = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag == "tr":
            self.rows.append([])
            self._in_cell = False
        elif tag in ("td", "th") and self.rows:
            self.rows[-1].append("")
            self._in_cell = True

    def handle_endtag(self, tag: str) -> None:
        self._in_cell &= tag not in ("td", "th")

    def handle_data(self, data: str) -> None:
        if self._in_cell:
            self.rows[-1][-1] += data
