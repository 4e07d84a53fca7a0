from collections.abc import Sequence

from django.db import connection, models, transaction

from journal import bulk, log

_OUTGROWN = """
SELECT relname FROM pg_class WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace
AND pg_relation_size(oid) / current_setting('block_size')::int > 50 + 2 * relpages
"""
_LITTERED = """
SELECT relname FROM pg_stat_user_tables
WHERE schemaname = current_schema() AND relname = ANY(%s) AND n_dead_tup > %s + n_live_tup / 100
"""
_MOST_DEAD_ROWS = 4_000


@transaction.atomic
def refresh() -> None:
    """Samples the tables that have doubled since the planner last looked.

    The private PostgreSQL stops with the command, before autovacuum wakes. Without statistics, a look-up of
    many ids reads the whole table.
    """
    if log.is_rehearsing():
        return  # The samples would be rolled back, but the note of the tables' sizes would not.
    with connection.cursor() as cursor:
        cursor.execute(_OUTGROWN)
        if tables := [name for (name,) in cursor.fetchall()]:
            cursor.execute(f"SET LOCAL default_statistics_target = 10; ANALYZE (SKIP_LOCKED) {bulk.quoted(tables)}")


def vacuum(busy: Sequence[type[models.Model]]) -> None:
    """For tables whose few rows change many times a second. Call it outside any transaction.

    Each look-up passes over a row's dead versions, and autovacuum lets them grow to a fifth of the whole table.
    """
    with connection.cursor() as cursor:
        cursor.execute(_LITTERED, [[model._meta.db_table for model in busy], _MOST_DEAD_ROWS])
        if tables := [name for (name,) in cursor.fetchall()]:
            cursor.execute(f"VACUUM (SKIP_LOCKED, INDEX_CLEANUP ON, TRUNCATE OFF) {bulk.quoted(tables)}")
