"""Rows in and out of PostgreSQL as Polars frames, by COPY."""

import io
from collections.abc import Sequence
from functools import cache
from typing import Any

import msgspec
import polars as pl
import psycopg
from django.db import connection, models

from journal import sql
from journal.background import Submit, at_once
from journal.domain.frames import no_rows
from journal.models import Part

LONG_LIST = 10_000  # Of values to look up. For more, reading the whole table may be quicker.
_WORTH_COMPACTING = 2_000  # Rows.
_TYPES: dict[str, pl.DataType] = {
    "BigIntegerField": pl.Int64(),
    "BigAutoField": pl.Int64(),
    "IntegerField": pl.Int64(),
    "BooleanField": pl.Boolean(),
    "DateField": pl.Date(),
    "TextField": pl.String(),
    # A numeric column keeps the decimals that it was given, so its text comes back as it went in.
    "ExactField": pl.String(),
}


def type_of(field: "models.Field[Any, Any]") -> pl.DataType:
    return _TYPES[field.get_internal_type()]


@cache
def schema_of(model: type[models.Model]) -> pl.Schema:
    return pl.Schema({field.column: type_of(field) for field in model._meta.fields if field.column})


def compact(frame: pl.DataFrame, schema: pl.Schema | None = None) -> pl.DataFrame:
    """Holds each column that is wholly null, or that only `schema` has, as one value. Sorts and filters skip those."""
    schema = schema or frame.schema
    if frame.height < _WORTH_COMPACTING and frame.columns == schema.names():
        return frame
    given = {column.name for column in frame if column.null_count() < frame.height}
    nulls = [pl.lit(None, dtype).alias(name) for name, dtype in schema.items() if name not in given]
    return frame.with_columns(nulls)[schema.names()] if given else frame


def as_csv(frame: pl.DataFrame, separator: str = ",") -> bytes:
    """The bytes that a batch's digests cover."""
    buffer = io.BytesIO()
    frame.write_csv(buffer, include_header=False, separator=separator)
    return buffer.getvalue()


def write(model: type[models.Model], frame: pl.DataFrame, submit: Submit = at_once) -> None:
    if frame.height:
        # With tabs between the cells, an array needs no quotes.
        write_csv(model, frame.columns, as_csv(frame, "\t"), submit, "\t")


def write_csv(
    model: type[models.Model], columns: Sequence[str], content: bytes, submit: Submit = at_once, separator: str = ","
) -> None:
    # With nothing quoted or escaped, it is also in the text format, which PostgreSQL takes an eighth sooner.
    format = "csv" if b'"' in content or b"\\" in content else "text"
    options = f"FORMAT {format}, DELIMITER '{separator}', NULL ''"
    statement = f"COPY {model._meta.db_table} ({quoted(columns)}) FROM STDIN ({options})"

    def send(cursor: psycopg.Cursor[Any]) -> None:
        with cursor.copy(statement) as copy:
            copy.write(memoryview(content))

    submit(send, len(content))


def from_csv(csv: bytes, schema: pl.Schema) -> pl.DataFrame:
    if not csv:
        return no_rows(schema)
    flags = [name for name, dtype in schema.items() if isinstance(dtype, pl.Boolean)]
    as_text = {**schema, **dict.fromkeys(flags, pl.String())}
    rows = pl.read_csv(csv, has_header=False, schema=as_text)
    return rows.with_columns(pl.col(flags).str.starts_with("t")) if flags else rows


def read(query: str, params: Sequence[Any], schema: pl.Schema) -> pl.DataFrame:
    buffer = io.BytesIO()
    statement = connection.ops.compose_sql(f"COPY ({query}) TO STDOUT (FORMAT csv)", params)  # type: ignore[attr-defined]
    with connection.wrap_database_errors, connection.cursor() as cursor, cursor.copy(statement) as copy:
        buffer.writelines(copy)
    return from_csv(buffer.getvalue(), schema)


def read_few(query: str, params: Sequence[Any], schema: pl.Schema) -> pl.DataFrame:
    """As `read`, for a query that is asked often and gives few rows. See `journal.sql`."""
    rows = sql.rows(query, *params)
    return pl.DataFrame(rows, schema, orient="row") if rows else no_rows(schema)


def select(model: type[models.Model], where: str, params: Sequence[Any]) -> pl.DataFrame:
    schema = schema_of(model)
    return read(f"SELECT {quoted(schema.names())} FROM {model._meta.db_table} WHERE {where}", params, schema)


def select_parts(
    model: type[models.Model], parts: Sequence[Part], also: str = "true", params: Sequence[Any] = ()
) -> pl.DataFrame:
    schema = schema_of(model)
    if not parts:
        return no_rows(schema)
    query = (
        f"SELECT {quoted(schema.names())} FROM unnest(%s::bigint[], %s::bigint[]) AS part (low, high), "
        f"LATERAL (SELECT * FROM {model._meta.db_table} WHERE id BETWEEN low AND high AND {also} OFFSET 0) AS stored"
    )
    return read(query, [[part.first_id for part in parts], [part.last_id for part in parts], *params], schema)


def select_among(model: type[models.Model], column: str, values: pl.Series, also: str = "true") -> pl.DataFrame:
    """The rows whose `column` is one of `values`, at the cost of whichever is smaller: the table or the list."""
    if values.is_empty():
        return no_rows(schema_of(model))
    if len(values) > LONG_LIST:
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT FROM {model._meta.db_table} WHERE {also} OFFSET %s LIMIT 1", [len(values)])
            if not cursor.rowcount:
                return select(model, also, []).join(values.to_frame(column), on=column, how="semi")
    # A long list is read sooner in the index's order, and a short one is not worth sorting.
    wanted = values.unique().sort() if len(values) > 100 else values
    return select(model, f"{column} = ANY(%s) AND {also}", [array(wanted)])


def array(values: pl.Series) -> str:
    """A PostgreSQL array literal, made at once because psycopg would adapt each element in Python."""
    values = values.drop_nulls() if values.has_nulls() else values
    if values.dtype != pl.String:
        return "{" + msgspec.json.encode(values.to_list()).decode()[1:-1] + "}"
    # Stored text holds no line ends, so one can stand between the elements while they are escaped together.
    escaped = "\n".join(values.to_list()).replace("\\", "\\\\").replace('"', '\\"')
    return '{"' + escaped.replace("\n", '","') + '"}' if len(values) else "{}"


def reserve_ids(sequence: str, count: int) -> int:
    """The first of `count` consecutive numbers that nobody else will be given."""
    return int(sql.value("SELECT journal_reserve(%s, %s)", sequence, count))


def quoted(columns: Sequence[str]) -> str:
    return ", ".join(map(connection.ops.quote_name, columns))
