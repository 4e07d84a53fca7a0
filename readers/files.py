"""Recognises a file's format from its content, and hands it to that format's reader."""

import re
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import BinaryIO

import polars as pl

from journal.errors import Refused
from readers import content, headers, holdings, schemas, specs, tabular
from readers.contract import Chunk, Kind, Notes, Reading
from readers.fix import fixml, wire
from readers.fix.log import FixLog
from readers.options import ReadOptions
from readers.spec import Spec
from readers.typed import TextOf

SPECS = {
    "orders": specs.ORDERS,
    "firm": specs.FIRM_FILLS,
    "exchange": specs.FILLS,
    "clearing": specs.CLEARING,
    "clock": specs.CLOCK,
    "positions": holdings.POSITIONS,
    "firm-positions": holdings.POSITIONS,
}


@dataclass(frozen=True)
class TableReading:
    format: str
    # Each chunk's typed rows, and its quarantined ones.
    chunks: Callable[[], Iterator[tuple[pl.DataFrame, pl.DataFrame]]]
    original: Callable[[], Iterator[bytes]]
    notes: Notes = field(default_factory=Notes)


def read_table(
    stream: BinaryIO, name: str, spec: Spec, options: ReadOptions, *, row_by_row: bool = False
) -> TableReading:
    with content.naming(name):
        plain = content.unpacked(stream)
        table = tabular.MappedTable(tabular.open_table(plain, spec, options), spec, options, row_by_row=row_by_row)
        table.check()

    def chunks() -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        with content.naming(name):
            yield from table.typed_rows()

    return TableReading(table.format, chunks, lambda: content.byte_blocks(plain), table.notes)


def read(stream: BinaryIO, name: str, kind: Kind, options: ReadOptions, *, row_by_row: bool = False) -> Reading:
    """`stream` must be seekable, and stay open while the reading is in use.

    `row_by_row` is for a feed. No row is read by another's evidence, and a doubtful one is quarantined.
    """
    with content.naming(name):
        plain = content.unpacked(stream)
        if is_fix(plain, SPECS[kind], options):
            return _read_fix(plain, name, kind, options)
    table = read_table(plain, name, SPECS[kind], options, row_by_row=row_by_row)
    if SPECS[kind] is holdings.POSITIONS:
        return Reading(table.format, lambda: _holdings(plain, name, table, options), table.original, table.notes)
    return Reading(
        table.format, lambda: (_chunk(kind, *frames) for frames in table.chunks()), table.original, table.notes
    )


def without_secrets(stream: BinaryIO, name: str) -> Iterator[bytes]:
    """The bytes to keep of a file that is not yet known to be readable."""
    with content.naming(name):
        plain = content.unpacked(stream)
        is_log = is_fix(plain, specs.FILLS, ReadOptions())
    return _read_fix(plain, name, "firm", ReadOptions()).original() if is_log else content.byte_blocks(stream)


def is_fix(stream: BinaryIO, spec: Spec, options: ReadOptions) -> bool:
    """A table that quotes a FIX message in one of its columns is still a table."""
    if content.start_of(stream, 4) in (tabular.PARQUET, content.ZIP):
        return False
    head = content.head_of(stream, options.encoding)
    if fixml.is_fixml(head):
        return True
    start = wire.START.search(head)
    if not start:
        return False
    words = re.split(r'[,;\t|\n"]', head[: min(start.start(), 4096)])
    return headers.recognised(words, spec, options) < 4


def original_rows(stream: BinaryIO, lines: Collection[int], options: ReadOptions, kind: Kind) -> dict[int, str]:
    """The text of the rows at these places, as a reading of the same original numbered them."""
    found: dict[int, str] = {}
    for frame, text_of in _numbered(stream, SPECS[kind], options):
        here = frame["line"].filter(frame["line"].is_in(list(lines))).to_list()
        found.update(zip(here, text_of(here), strict=True) if here else [])
        if frame.height and frame["line"][-1] >= max(lines, default=0):
            break
    return found


def _numbered(stream: BinaryIO, spec: Spec, options: ReadOptions) -> Iterator[tuple[pl.DataFrame, TextOf]]:
    if is_fix(stream, spec, options):
        for lines in wire.numbered(_fix_blocks(stream, options)):
            yield lines, partial(wire.text_at, lines)
    else:
        for rows in tabular.open_table(stream, spec, options).rows():
            yield rows.frame, rows.text_of


def _holdings(stream: BinaryIO, name: str, table: TableReading, options: ReadOptions) -> Iterator[Chunk]:
    chunks = list(table.chunks())
    with content.naming(name):
        holdings.once_each([rows for rows, _ in chunks], options)
    if table.format == "xml":
        # A Flex report lists what moved its positions among its trades, if it has that section.
        with suppress(Refused):
            trades = read_table(stream, name, specs.CLEARING, options)
            deque(trades.chunks(), maxlen=0)
            table.notes.adjustments += trades.notes.adjustments
    for rows, rejects in chunks:
        yield Chunk(holdings=rows[schemas.HOLDINGS.names()], rejects=rejects)


def _chunk(kind: Kind, rows: pl.DataFrame, rejects: pl.DataFrame) -> Chunk:
    if kind == "orders":
        return Chunk(orders=rows[schemas.ORDERS.names()], rejects=rejects)
    if kind == "clock":
        return Chunk(clock=rows[schemas.CLOCK.names()], rejects=rejects)
    return Chunk(fills=rows[schemas.FILLS.names()], rejects=rejects)


def _is_fixml(stream: BinaryIO, options: ReadOptions) -> bool:
    return fixml.is_fixml(content.head_of(stream, options.encoding))


def _fix_blocks(stream: BinaryIO, options: ReadOptions) -> Iterator[bytes]:
    return (fixml.as_tags if _is_fixml(stream, options) else content.utf8_blocks)(stream, options.encoding)


def _read_fix(stream: BinaryIO, name: str, kind: Kind, options: ReadOptions) -> Reading:
    notes = Notes()

    def chunks() -> Iterator[Chunk]:
        notes.start_again()
        with content.naming(name):
            log = FixLog(kind, options, notes)
            yield from log.read(_fix_blocks(stream, options))
            log.check_any_was_read()

    def original() -> Iterator[bytes]:
        # Secrets cannot be found in UTF-16 as it stands.
        is_wide = content.encoding_of(stream, options.encoding).startswith(("utf-16", "utf-32"))
        blocks = content.utf8_blocks(stream, options.encoding) if is_wide else content.byte_blocks(stream)
        with content.naming(name):
            yield from map(wire.masked, wire.whole_messages(blocks))

    return Reading("fixml" if _is_fixml(stream, options) else "fix", chunks, original, notes)
