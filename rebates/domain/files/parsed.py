from collections.abc import Callable, Iterator
from dataclasses import dataclass

import polars as pl

from journal.errors import Refused
from readers import schemas
from readers.files import TableReading
from readers.options import ReadOptions
from readers.preview import SHOWN_ROWS, Preview
from readers.tabular import MappedTable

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
    not_data: int = 0

    def reasons(self) -> list[dict[str, object]]:
        return self.rejects.select("line", "reason").sort("line").head(REASONS_SHOWN).to_dicts()


def parse(name: str, kind: str, reading: TableReading, schema: pl.Schema, options: ReadOptions) -> ParsedFile:
    rows, rejects = [schema.to_frame()], [schemas.REJECTS.to_frame()]
    for good, bad in reading.chunks():
        rows.append(good.select(pl.col(column).cast(dtype) for column, dtype in schema.items()))
        rejects.append(bad)
    return ParsedFile(name, kind, reading.format, options, reading.original, pl.concat(rows), pl.concat(rejects))


def preview_of(name: str, mapped: Callable[[], MappedTable], parsed: Callable[[], ParsedFile]) -> Preview:
    shown = Preview()
    try:
        table = mapped()
        header = [cell.strip() for cell in table.table.header]
        shown.header = list(dict.fromkeys(filter(None, header)))
        shown.mapping = {column: [header[at] for at in places] for column, places in table.places.items()}
        file = parsed()
        shown.format, shown.row_count, shown.reject_count = file.format, file.rows.height, file.rejects.height
        shown.rows, shown.rejects = file.rows.head(SHOWN_ROWS).to_dicts(), file.rejects.head(SHOWN_ROWS).to_dicts()
    except Refused as refusal:
        shown.refusal = str(refusal).removeprefix(f"{name}: ")
    return shown
