"""CSV, and its cousins with tabs, semicolons or bars."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import BinaryIO

import polars as pl

from journal.errors import Refused
from readers import content
from readers.tables import cuts, sections
from readers.tables.table import MAX_TITLE_ROWS, Rows, Table, frame_of, text_schema

SEPARATORS = ",;\t|"
MAX_LINES_IN_ROW = 50
MAX_WORDY_ROWS = 1000
SAMPLE_BYTES = content.MIB // 2
ZONE_IN_TITLE = re.compile(r"(?i)time ?zone\W{1,3}((?:UTC|GMT)(?:[-+]\d\d?(?::\d\d)?)?)(?![-+\w])")
UNREMARKABLE = bytes(letter for letter in range(ord("!"), ord("~") + 1) if letter not in b"+=") + b"\n"


def open_table(stream: BinaryIO, encoding: str | None, wanted: sections.Wanted) -> Table:
    head = content.head_of(stream, encoding)
    splits = [
        (number, separator, cells)
        for number, line in enumerate(head.split("\n")[: wanted.header_row or MAX_TITLE_ROWS], 1)
        for separator in SEPARATORS
        if separator in line and "\x00" not in line and len(cells := _split([line], separator)[0]) > 1
    ]
    if not splits:
        raise Refused("its format is not one that Tieout reads")
    number, separator, header = splits[sections.header_among([(line, cells) for line, _, cells in splits], wanted)]
    # A statement in sections has a title, or else shows its second header early.
    blocks = content.whole_lines(content.utf8_blocks(stream, encoding)) if number > 1 else [head.encode()]
    if any(sections.is_another_header(cells, header, wanted) for cells in _wordy_rows(blocks, separator)):
        table = sections.open_table("csv", partial(_grid, stream, encoding, separator), wanted)
    else:
        rows = partial(_rows, stream, encoding, separator, len(header), number)
        sample = partial(rows, SAMPLE_BYTES)
        table = Table("csv", header, partial(rows, content.BLOCK_BYTES), header_row=number, sample=sample)
    zone = ZONE_IN_TITLE.search("\n".join(head.split("\n")[: number - 1]))
    return replace(table, comma_is_likely=separator == ";", timezone=zone and zone[1])


def _wordy_rows(blocks: Iterable[bytes], separator: str) -> Iterator[list[str]]:
    for lines in map(content.lines_of, blocks):
        wordy = lines.filter(~lines.str.contains(f'(^|[{separator}])"?{sections.VALUE}')).unique(maintain_order=True)
        yield from (_split([line], separator)[0] for line in wordy.head(MAX_WORDY_ROWS))


def _grid(stream: BinaryIO, encoding: str | None, separator: str) -> Iterator[tuple[int, list[str]]]:
    """A line at a time, so that a stray quote in a comment cannot swallow the rows after it."""
    last = 0
    for number, line in content.numbered_lines(stream, encoding):
        if number > last + 1:
            yield number - 1, []
        yield (last := number), _split([line], separator)[0] or line.split(separator)


def _split(lines: Sequence[str], separator: str) -> tuple[list[str], int]:
    """The first row's cells, and how many lines it takes. No cells if its quotes do not close."""
    padded_quote = re.compile(f'" +(?={re.escape(separator)}|$)')
    fed = (padded_quote.sub('"', line) + "\n" for line in lines)
    reader = csv.reader(fed, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        return next(reader, []), reader.line_num
    except csv.Error:
        return [], 1


def _rows(
    stream: BinaryIO, encoding: str | None, separator: str, width: int, header_line: int, size: int
) -> Iterator[Rows]:
    first_line = 1
    for block in _whole_rows(content.whole_lines(content.utf8_blocks(stream, encoding, size))):
        while first_line <= header_line and block:
            block, first_line = block.partition(b"\n")[2], first_line + 1
        if block:
            count = block.count(b"\n") + (not block.endswith(b"\n"))
            frame = _regular(block, separator, width, count)
            is_tidy = frame is not None and _is_tidy(block, separator.encode())
            if frame is None:
                frame = _irregular(block, separator, width)
            if not block.endswith((b"\n", b'"')):
                frame = cuts.with_last_row_checked(frame, str(width - 1), count - 1)
            yield Rows(frame.with_columns(pl.col("line") + first_line), partial(_text_of, block, first_line), is_tidy)
            first_line += count


def _whole_rows(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Keeps a quoted cell that spans lines within one block."""
    block = next(blocks, b"")
    for following in blocks:
        cut = len(block)
        if b'"' in block and block.count(b'"') % 2:
            lines = block.rsplit(b"\n", MAX_LINES_IN_ROW)
            opening = max((at for at in range(1, len(lines)) if lines[at].count(b'"') % 2), default=len(lines))
            cut -= len(b"\n".join(lines[opening:]))
        yield block[:cut]
        block = block[cut:] + following
    yield block


def _text_of(block: bytes, first_line: int, lines: Sequence[int]) -> list[str]:
    return content.lines_of(block).gather([line - first_line for line in lines]).to_list()


def _parse(block: bytes, separator: str, width: int) -> pl.DataFrame:
    # The header line stops Polars from taking the first bytes for a compressed file's mark.
    header = separator.join(text_schema(width)).encode() + b"\n"
    return pl.read_csv(header + block, separator=separator, schema=text_schema(width))


def _regular(block: bytes, separator: str, width: int, count: int) -> pl.DataFrame | None:
    """The block, if it has no quotes and every line has the header's width."""
    if b'"' not in block and block.count(separator.encode()) == count * (width - 1):
        with suppress(pl.exceptions.ComputeError):
            frame = _parse(block, separator, width)
            if frame.height == count:
                return frame.with_columns(line=pl.int_range(count))
    return None


def _is_tidy(block: bytes, separator: bytes) -> bool:
    unusual = block.translate(None, UNREMARKABLE + separator)
    if unusual.strip(b" +") or (b"+" in unusual and re.search(rb"\+(?<=[Ee]\+)", block)):
        return False
    # A space at either end of a cell. The pattern starts with the space, so that the search can skip to each one.
    inside = b"[^\n" + re.escape(separator) + b"]"
    return b" " not in unusual or not re.search(b" (?:(?!%b)|(?<!%b ))" % (inside, inside), block)


def _irregular(block: bytes, separator: str, width: int) -> pl.DataFrame:
    """Polars still reads the well-formed lines; only the others are split one by one."""
    lines = content.lines_of(block)
    mark = f"\\x{ord(separator):02x}"
    cell = f'(?:"(?:[^"]|"")*"|[^"{mark}]*)'
    well_formed = lines.str.contains(f"^{cell}(?:{mark}{cell})*$") & (
        lines.str.replace_all('"[^"]*"', "").str.count_matches(separator, literal=True) == width - 1
    )
    records, taken = [], set[int]()
    odd = (~well_formed & (lines != "")).arg_true().to_list()
    texts = lines.to_list() if odd else []
    for at in odd:
        if at in taken:
            continue
        cells, span = _split(texts[at : at + MAX_LINES_IN_ROW], separator)
        # Two stray quotes must not swallow the good rows between them.
        if span > 1 and (
            len(cells) != width or any(text.count(separator) >= width - 1 for text in texts[at + 1 : at + span - 1])
        ):
            cells, span = [], 1
        taken.update(range(at, at + span))
        is_cut = at == len(texts) - 1 and not block.endswith(b"\n")
        records.append((at, cells or texts[at].split(separator), _fault(cells, width, is_cut=is_cut)))
    places = well_formed.arg_true().cast(pl.Int64)
    places = places.filter(~places.is_in(taken))
    frame = _parse(lines.gather(places).str.join("\n").item().encode() + b"\n" * bool(len(places)), separator, width)
    frame = frame.with_columns(line=places)
    return pl.concat([frame, frame_of(records, width)], how="diagonal").sort("line") if records else frame


def _fault(cells: list[str], width: int, *, is_cut: bool) -> str | None:
    if not cells:
        return "its quotation marks do not pair up"
    is_footnote = not any(cells[:width]) and not re.search("[0-9]", "".join(cells))
    if any(cell.strip() for cell in cells[width:]) and not is_footnote:
        return f"it has {len(cells)} cells, and the header has {width}; a value may hold an unquoted separator"
    if len(cells) < width and is_cut and "".join(cells).strip(" \t\x1a"):
        return "the file ends in the middle of this row"
    return None
