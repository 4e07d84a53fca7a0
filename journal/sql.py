"""The small statements that every live request and round runs.

The ORM takes several times longer to write one than PostgreSQL takes to answer it, and PostgreSQL longer to plan it.
So these are plain SQL, prepared once on each connection. Their text must not vary.
"""

from typing import Any

import psycopg
from django.db import connection


def rows(statement: str, *params: object) -> list[tuple[Any, ...]]:
    return _executed(statement, params).fetchall()


def value(statement: str, *params: object) -> Any:
    """The first column of the first row, or None if there is no row."""
    row = _executed(statement, params).fetchone()
    return None if row is None else row[0]


def run(statement: str, *params: object) -> None:
    _executed(statement, params)


def _executed(statement: str, params: tuple[object, ...]) -> psycopg.Cursor[Any]:
    connection.close_if_health_check_failed()
    connection.ensure_connection()
    with connection.wrap_database_errors:
        return psycopg.Cursor(connection.connection).execute(statement, params, prepare=True, binary=True)
