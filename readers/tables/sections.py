"""Which row is the header, and which part of a statement in sections holds the rows that are wanted."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from journal.errors import Refused
from readers.tables.records import Record, table_of
from readers.tables.table import HeaderScore, Table

# A number, a date or a time, which a header does not hold.
VALUE = r"[-+($€£ ]*[.]?[0-9]"
MIN_HEADER_CELLS = 3
# Sections that may well have a time, a quantity and a price, and are still not trades.
OTHER_TITLES = r"(?i)order|position|holding|balance|summary|cancel|reject|working|pending"
UNKNOWN_SECTION = "it is under a second header, on line {}; if these are trades too, load them as a file of their own"
# Each row's line and cells.
Grid = Callable[[], Iterator[tuple[int, list[str]]]]


@dataclass(frozen=True)
class Wanted:
    """What is known of the table that is being looked for."""

    score: HeaderScore
    # Whether a header has every column that the rows need.
    fits: Callable[[Sequence[str]], bool]
    # A pattern for the titles of the sections that hold such rows.
    titles: str
    header_row: int | None


@dataclass(frozen=True)
class Heading:
    line: int
    cells: list[str]
    title: str


def header_among(top: Sequence[tuple[int, Sequence[str]]], wanted: Wanted) -> int:
    """The place in `top` of the header. A title such as "Date:, 2 March" is narrower, or holds values."""
    places = [at for at, (line, _) in enumerate(top) if wanted.header_row in (None, line)]
    if not places:
        raise Refused(f"it has no columns in row {wanted.header_row}, which the setting `header_row` names")
    widths = [len(_filled(cells)) for _, cells in top]

    def likeness(at: int) -> tuple[bool, int, int]:
        cells = top[at][1]
        score = wanted.score(cell for cell in cells if not cell.rstrip().endswith(":")) - 2 * _values_in(cells)
        return score > MIN_HEADER_CELLS or 2 * widths[at] > max(widths), score, 0 if score > 0 else widths[at]

    return max(places, key=likeness)


def is_another_header(cells: Sequence[str], header: Sequence[str], wanted: Wanted) -> bool:
    return _may_be_header(cells) and _filled(cells) != _filled(header) and wanted.score(cells) > 0


def open_table(format: str, grid: Grid, wanted: Wanted) -> Table:
    """The wanted sections as one table. The rows of any other are counted under its title, or quarantined."""
    headings = list(_headings(grid, wanted))
    if not headings:
        raise Refused("it has no table with a header that Tieout knows")

    def is_named(heading: Heading) -> bool:
        return bool(re.search(wanted.titles, heading.title))

    def is_other(heading: Heading) -> bool:
        return not wanted.fits(heading.cells) or (
            bool(re.search(OTHER_TITLES, heading.title)) and not is_named(heading)
        )

    best = max(
        headings, key=lambda h: (h.line == wanted.header_row, not is_other(h), is_named(h), wanted.score(h.cells))
    )

    def is_read(heading: Heading) -> bool:
        is_alike = _filled(heading.cells) == _filled(best.cells) or (is_named(heading) and not wanted.header_row)
        return heading is best or (is_alike and not is_other(heading))

    def records() -> Iterator[Record]:
        by_line, heading, names = {heading.line: heading for heading in headings}, None, list[str]()
        other = None
        for line, cells in grid():
            text = partial(",".join, cells)
            if line in by_line:
                heading = by_line[line]
                names = _distinct(heading.cells) if is_read(heading) else []
                other = (heading.title[:60] or "other section") if is_other(heading) else None
            elif names:
                fault = "it has more cells than its section's header" if _filled(cells[len(names) :]) else None
                yield Record(line, dict(zip(names, cells, strict=False)), text, fault)
            elif heading and _values_in(cells) and len(_filled(cells)) > 1:
                yield Record(line, {}, text, None if other else UNKNOWN_SECTION.format(heading.line), other)

    return replace(table_of(format, records, _distinct(best.cells)), header_row=best.line, is_empty=False)


def _headings(grid: Grid, wanted: Wanted) -> Iterator[Heading]:
    title, follows_a_gap = "", True
    for line, cells in grid():
        filled = _filled(cells)
        is_header = _may_be_header(cells) and wanted.score(cells) >= (1 if follows_a_gap else MIN_HEADER_CELLS)
        if is_header or line == wanted.header_row:
            yield Heading(line, cells, title)
        follows_a_gap = len(filled) <= 1
        if filled:
            title = filled[0] if follows_a_gap else ""


def _filled(cells: Iterable[str]) -> list[str]:
    return [word for cell in cells if (word := cell.strip())]


def _values_in(cells: Iterable[str]) -> int:
    return sum(bool(re.match(VALUE, cell)) for cell in cells)


def _may_be_header(cells: Sequence[str]) -> bool:
    filled = _filled(cells)
    return len(filled) >= MIN_HEADER_CELLS and not _values_in(filled) and not filled[0].endswith(":")


def _distinct(header: Sequence[str]) -> list[str]:
    """A record's fields need names of their own, and padding is no part of a header."""
    return [name + " " * header[:place].count(name) for place, name in enumerate(header)]
