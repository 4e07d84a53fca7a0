"""How a file would be read, for a person to check before anything is stored."""

from dataclasses import dataclass, field
from typing import Any, BinaryIO

import polars as pl

from journal.errors import Refused
from readers import content, files, tabular
from readers.contract import Kind
from readers.options import ReadOptions

SHOWN_ROWS = 8


@dataclass
class Preview:
    format: str = ""
    # Empty for a format that has no columns to choose from.
    header: list[str] = field(default_factory=list)
    # Under each header, a value from the first rows.
    examples: dict[str, str] = field(default_factory=dict)
    # For each of Tieout's columns, the header that is read, or the several that could be.
    mapping: dict[str, list[str]] = field(default_factory=dict)
    is_known_layout: bool = False
    rows: list[dict[str, Any]] = field(default_factory=list)
    rejects: list[dict[str, Any]] = field(default_factory=list)
    # These count the file's first chunk, which for most files is all of it.
    row_count: int = 0
    reject_count: int = 0
    has_more: bool = False
    refusal: str | None = None


def preview(stream: BinaryIO, name: str, kind: Kind, options: ReadOptions) -> Preview:
    shown = Preview()
    try:
        with content.naming(name):
            plain = content.unpacked(stream)
            if not files.is_fix(plain, files.SPECS[kind], options):
                _show_columns(shown, plain, kind, options)
        reading = files.read(plain, name, kind, options)
        shown.format = reading.format
        chunks = reading.chunks()
        if chunk := next(chunks, None):
            rows = {"orders": chunk.orders, "clock": chunk.clock}.get(kind, chunk.fills)
            shown.rows, shown.row_count = rows.head(SHOWN_ROWS).to_dicts(), rows.height
            shown.rejects, shown.reject_count = chunk.rejects.head(SHOWN_ROWS).to_dicts(), chunk.rejects.height
            shown.has_more = next(chunks, None) is not None
    except Refused as refusal:
        shown.refusal = str(refusal).removeprefix(f"{name}: ")
    return shown


def _show_columns(shown: Preview, stream: BinaryIO, kind: Kind, options: ReadOptions) -> None:
    table = tabular.open_table(stream, files.SPECS[kind], options)
    shown.header = list(dict.fromkeys(filter(None, map(str.strip, table.header))))
    if rows := next(table.rows(), None):
        first = rows.frame.head(100).select(pl.col(r"^\d+$").replace("", None).drop_nulls().first())
        shown.examples = {header.strip(): first[str(at)][0] or "" for at, header in enumerate(table.header)}
    mapped = tabular.MappedTable(table, files.SPECS[kind], options)
    shown.format, shown.is_known_layout = mapped.format, bool(mapped.layout_name)
    for column, places in mapped.places.items():
        shown.mapping[column] = [table.header[at].strip() for at in places[: 1 if mapped.layout_name else None]]
