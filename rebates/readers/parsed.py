from collections.abc import Callable, Iterator
from dataclasses import dataclass

import polars as pl

from journal import batches, originals
from readers import schemas
from readers.files import TableReading

REASONS_SHOWN = 100


@dataclass(frozen=True)
class ParsedFile:
    """A table that has been read to its end, so that nothing is stored from a file that is refused half way."""

    name: str
    kind: str
    format: str
    fingerprint: str
    original: Callable[[], Iterator[bytes]]
    rows: pl.DataFrame
    rejects: pl.DataFrame
    not_data: int = 0

    def reasons(self) -> list[dict[str, object]]:
        return self.rejects.select("line", "reason").sort("line").head(REASONS_SHOWN).to_dicts()


def parse(name: str, kind: str, reading: TableReading, schema: pl.Schema, manner: object) -> ParsedFile:
    rows, rejects = [schema.to_frame()], [schemas.REJECTS.to_frame()]
    for good, bad in reading.chunks():
        rows.append(good.select(pl.col(column).cast(dtype) for column, dtype in schema.items()))
        rejects.append(bad)
    fingerprint = batches.fingerprint(originals.sha256(reading.original()), [kind, manner])
    return ParsedFile(name, kind, reading.format, fingerprint, reading.original, pl.concat(rows), pl.concat(rejects))
