"""For migrations that give a table to another app. A new database never had the old table."""

from django.db import migrations
from django.db.migrations.operations.base import Operation


def adopting(old_and_new_tables: dict[str, str], *creations: Operation) -> list[Operation]:
    """The rows wait in temporary tables, because the new tables reuse the names of the old ones' constraints."""
    pairs = old_and_new_tables.items()
    return [
        *(migrations.RunSQL([_SET_ASIDE.format(old=old)]) for old in old_and_new_tables),
        *creations,
        *(migrations.RunSQL([_RESTORE.format(old=old, new=new)]) for old, new in pairs),
    ]


_SET_ASIDE = """
DO $$ BEGIN
    IF to_regclass('{old}') IS NOT NULL THEN
        CREATE TEMPORARY TABLE adopted_{old} ON COMMIT DROP AS TABLE {old};
        DROP TABLE {old} CASCADE;
    END IF;
END $$
"""

_RESTORE = """
DO $$ BEGIN
    IF to_regclass('adopted_{old}') IS NOT NULL THEN
        INSERT INTO {new} SELECT (jsonb_populate_record(NULL::{new}, to_jsonb(kept))).* FROM adopted_{old} AS kept;
        IF EXISTS (SELECT FROM pg_attribute WHERE attrelid = '{new}'::regclass AND attidentity <> '') THEN
            PERFORM setval(pg_get_serial_sequence('{new}', 'id'), max(id)) FROM {new};
        END IF;
    END IF;
END $$
"""
