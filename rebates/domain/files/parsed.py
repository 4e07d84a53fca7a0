from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import BinaryIO

import polars as pl

from journal.errors import Refused
from readers import content, schemas
from readers.contract import Notes
from readers.files import TableReading
from readers.options import ReadOptions
from readers.preview import SHOWN_ROWS, Preview, show_columns
from readers.spec import Spec

REASONS_SHOWN = 100
USUAL = ReadOptions()


@dataclass(frozen=True)
class ParsedFile:
    """A table that has been read to its end, so that nothing is stored from a file that is refused half way."""

    name: str
    kind: str
    format: str
    options: ReadOptions
    original: Callable[[], Iterator[bytes]]
    rows: pl.DataFrame
    rejects: pl.DataFrame
    notes: Notes
    not_data: int = 0
    keeps_masters: bool = False  # It is of partners, and has no column for their masters.

    def reasons(self) -> list[dict[str, object]]:
        if self.rejects.is_empty():
            return []
        return self.rejects.select("line", "reason").sort("line").head(REASONS_SHOWN).to_dicts()


def parse(name: str, kind: str, reading: TableReading, schema: pl.Schema, options: ReadOptions) -> ParsedFile:
    rows, rejects = [schema.to_frame()], [schemas.REJECTS.to_frame()]
    for good, bad in reading.chunks():
        rows.append(good.select(pl.col(column).cast(dtype) for column, dtype in schema.items()))
        rejects.append(bad)
    return ParsedFile(
        name, kind, reading.format, options, reading.original, pl.concat(rows), pl.concat(rejects), reading.notes
    )


def preview_of(
    stream: BinaryIO, name: str, spec: Spec, options: ReadOptions, read: Callable[[], ParsedFile]
) -> Preview:
    shown = Preview()
    try:
        show_columns(shown, content.unpacked(stream), spec, options)
        file = read()
        shown.format, shown.row_count, shown.reject_count = file.format, file.rows.height, file.rejects.height
        shown.rows, shown.rejects = file.rows.head(SHOWN_ROWS).to_dicts(), file.rejects.head(SHOWN_ROWS).to_dicts()
        shown.non_trades = {"balance row": file.not_data} if file.not_data else {}
    except Refused as refusal:
        shown.refused(refusal, name)
    return shown
