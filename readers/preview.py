"""How a file would be read, for a person to check before anything is stored."""

from dataclasses import dataclass, field
from typing import Any, BinaryIO

import polars as pl

from journal.errors import Refused
from readers import content, files, tabular
from readers.contract import Kind
from readers.options import ReadOptions
from readers.questions import Question, Unanswered
from readers.spec import Spec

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
    # The refusal's parts, where settings would answer it.
    questions: list[Question] = field(default_factory=list)
    header_row: int | None = None
    non_trades: dict[str, int] = field(default_factory=dict)
    # The settings that the file's own values proved.
    proved: dict[str, str] = field(default_factory=dict)

    def refused(self, refusal: Refused, name: str) -> None:
        self.refusal = str(refusal).removeprefix(f"{name}: ")
        self.questions = refusal.questions if isinstance(refusal, Unanswered) else []


def preview(stream: BinaryIO, name: str, kind: Kind, options: ReadOptions) -> Preview:
    shown = Preview()
    try:
        with content.naming(name):
            plain = content.unpacked(stream)
            if not files.is_fix(plain, files.SPECS[kind], options):
                show_columns(shown, plain, files.SPECS[kind], options)
        reading = files.read(plain, name, kind, options)
        shown.format = reading.format
        chunks = reading.chunks()
        if chunk := next(chunks, None):
            rows = {"orders": chunk.orders, "clock": chunk.clock}.get(
                kind, chunk.holdings if chunk.holdings.height else chunk.fills
            )
            shown.rows, shown.row_count = rows.head(SHOWN_ROWS).to_dicts(), rows.height
            shown.rejects, shown.reject_count = chunk.rejects.head(SHOWN_ROWS).to_dicts(), chunk.rejects.height
            shown.non_trades, shown.proved = dict(reading.notes.non_trades), dict(reading.notes.proved)
            shown.has_more = next(chunks, None) is not None
    except Refused as refusal:
        shown.refused(refusal, name)
    return shown


def show_columns(shown: Preview, stream: BinaryIO, spec: Spec, options: ReadOptions) -> None:
    table = tabular.open_table(stream, spec, options)
    shown.header = list(dict.fromkeys(filter(None, map(str.strip, table.header))))
    shown.header_row = table.header_row
    if (rows := table.first_rows()) is not None:
        first = rows.head(100).select(pl.col(r"^\d+$").replace("", None).drop_nulls().first())
        shown.examples = {header.strip(): first[str(at)][0] or "" for at, header in enumerate(table.header)}
    mapped = tabular.MappedTable(table, spec, options)
    shown.format, shown.is_known_layout = mapped.format, bool(mapped.layout_name)
    for column, places in mapped.places.items():
        shown.mapping[column] = [table.header[at].strip() for at in places[: 1 if mapped.layout_name else None]]
