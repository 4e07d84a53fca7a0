"""Parquet, a batch at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import BinaryIO

import polars as pl
import pyarrow
import pyarrow.parquet

from journal.errors import Refused
from readers import content
from readers.tables.table import CHUNK_ROWS, SAMPLE_ROWS, Rows, Table, check_width
from readers.values.numbers import written

CHUNK_CELLS = 20 * CHUNK_ROWS
MAX_ROW_BYTES = 100_000


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (
        pyarrow.ArrowException,
        OSError,
        ValueError,
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
    ) as error:
        raise Refused(f"its Parquet data is damaged or of an unusual type ({str(error)[:100]!r})") from error


def open_table(stream: BinaryIO) -> Table:
    size = content.size_of(stream)
    with _refusing_damage():
        file = pyarrow.parquet.ParquetFile(stream)
        check_width(file.metadata.num_columns)
        stored = sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups))
        # A run of one value takes no space, so each cell counts too.
        content.check_expansion(size, stored + file.metadata.num_rows * file.metadata.num_columns)
        header = [field.name for field in file.schema_arrow if not pyarrow.types.is_nested(field.type)]
        # Text stays in its dictionary, so that one long value is not copied into every row.
        file = pyarrow.parquet.ParquetFile(stream, metadata=file.metadata, read_dictionary=header)
    return Table(
        "parquet", header, partial(_rows, file, header, CHUNK_ROWS), sample=partial(_rows, file, header, SAMPLE_ROWS)
    )


def _rows(file: pyarrow.parquet.ParquetFile, header: list[str], count: int) -> Iterator[Rows]:
    first_line = 1
    with _refusing_damage():
        for batch in file.iter_batches(min(count, CHUNK_CELLS // len(header)), columns=header):
            batch.validate(full=True)
            frame = pl.DataFrame([_text(_series(column)).alias(str(at)) for at, column in enumerate(batch.columns)])
            if sum(column.str.len_bytes().max() or 0 for column in frame) > MAX_ROW_BYTES:  # type: ignore[misc]
                raise Refused(f"it has a row of more than {MAX_ROW_BYTES:,} bytes")
            lines = pl.int_range(first_line, first_line + frame.height)
            yield Rows(frame.with_columns(line=lines), partial(_texts, frame, header, first_line))
            first_line += frame.height


def _series(column: pyarrow.Array) -> pl.Series:
    if pyarrow.types.is_dictionary(column.type):
        return pl.Series(column.dictionary).gather(pl.Series(column.indices))
    return pl.Series(column)


def _text(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.Datetime):
        # The storage unit says nothing of the clock; the finest digit that the column uses does.
        finest = column.dt.microsecond()
        fraction = "%.6f" if (finest % 1000 != 0).any() else "%.3f" if (finest != 0).any() else ""
        zone = "Z" if column.dtype.time_zone else ""
        as_utc = column.to_physical().cast(pl.Datetime(column.dtype.time_unit))
        return as_utc.dt.to_string(f"%Y-%m-%dT%H:%M:%S{fraction}{zone}")
    if column.dtype == pl.Time:
        return column.dt.to_string("%H:%M:%S%.f")
    if column.dtype.is_float():
        # pandas stores whole numbers with gaps as floats. Beyond 2^53 their last digits are lost.
        text = pl.first().cast(pl.String).str.strip_suffix(".0")
        rounded = pl.format("{}E+{}", text.str.replace("^([0-9])", "${1}."), text.str.len_bytes() - 1)
        inexact = (pl.first() >= 2**53) & text.str.contains("^[0-9]+$")
        return column.to_frame().select(pl.when(inexact).then(rounded).otherwise(text)).to_series()
    if column.dtype.is_decimal():
        # A column's scale pads every value with zeros that the source never wrote.
        return pl.select(written(pl.lit(column))).to_series()
    return column.cast(pl.Int64 if column.dtype == pl.Duration else column.dtype).cast(pl.String)


def _texts(frame: pl.DataFrame, header: list[str], first_line: int, lines: Sequence[int]) -> list[str]:
    rows = frame[[line - first_line for line in lines]].rows()
    return [", ".join(f"{name}={cell or ''}" for name, cell in zip(header, row, strict=True)) for row in rows]
