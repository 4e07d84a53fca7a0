from django.db import connection, transaction

from journal import bulk, log

_OUTGROWN = """
SELECT relname FROM pg_class WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace
AND pg_relation_size(oid) / current_setting('block_size')::int > 50 + 2 * relpages
"""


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
