"""Copies of tables that only this connection sees, for work that will be rolled back and must hold up nobody."""

import re
from collections.abc import Sequence

from django.db import connection, models

from journal import bulk


def stand_in_for(originals: Sequence[type[models.Model]]) -> None:
    """Until the caller rolls back, these tables' names mean copies of them as they all were at one moment.

    PostgreSQL looks for a name among the session's temporary tables first.
    """
    tables = [model._meta.db_table for model in originals]
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT current_schema(), array_agg(indexdef) FROM pg_indexes "
            "WHERE schemaname = current_schema() AND tablename = ANY(%s) AND indexname <> tablename || '_pkey'",
            [tables],
        )
        schema, indexes = cursor.fetchone()
        schema = bulk.quoted([schema])
        steps = [f"CREATE TEMP TABLE {table} (LIKE {schema}.{table} INCLUDING DEFAULTS)" for table in tables]
        # One statement reads one snapshot.
        inserts = (f"to_{table} AS (INSERT INTO pg_temp.{table} SELECT * FROM {schema}.{table})" for table in tables)
        steps.append(f"WITH {', '.join(inserts)} SELECT")
        for model, table in zip(originals, tables, strict=True):
            key = bulk.quoted([str(field.column) for field in model._meta.pk_fields])
            steps.append(f"ALTER TABLE pg_temp.{table} ADD PRIMARY KEY ({key})")
            if field := model._meta.auto_field:
                sequence = f"pg_get_serial_sequence('{schema}.{table}', '{field.column}')"
                steps.append(f"ALTER TABLE pg_temp.{table} ALTER {field.column} SET DEFAULT nextval({sequence})")
        steps += [re.sub(r' ON ("[^"]+"|\w+)\.', " ON pg_temp.", index, count=1) for index in indexes or ()]
        steps += ["SET LOCAL default_statistics_target = 10", f"ANALYZE {', '.join(tables)}"]
        # A prepared statement would otherwise go on reading the originals.
        cursor.execute("; ".join([*steps, "DISCARD PLANS"]))
