"""The tables of a saved web page, which is how MetaTrader writes its reports."""

from html.parser import HTMLParser
from typing import BinaryIO

from journal.errors import Refused
from readers import content
from readers.tables import sections
from readers.tables.table import Table

MAX_PAGE_BYTES = 256 * content.MIB
OPENINGS = ("<!doctype html", "<html", "<table")


def open_table(stream: BinaryIO, encoding: str | None, wanted: sections.Wanted) -> Table:
    if content.size_of(stream) > MAX_PAGE_BYTES:
        raise Refused(f"it is a web page of more than {MAX_PAGE_BYTES // content.MIB} MiB; split it by date")
    page = _Cells()
    try:
        page.feed(b"".join(content.utf8_blocks(stream, encoding)).decode())
    except AssertionError:  # How the parser reports markup that it cannot follow.
        raise Refused("its HTML is damaged") from None
    return sections.open_table("html", lambda: enumerate(page.rows, 1), wanted)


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
