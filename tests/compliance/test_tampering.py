"""The database's owner switches the triggers off. Whatever is then done must be found."""

from itertools import pairwise

import pytest
from django.apps import apps

from compliance.queries import integrity
from journal import checkpoints, vault
from journal.errors import Refused
from journal.models import Entry
from tests.books import fill, reconcile, store
from tests.compliance.desk import busy_day, filled_tables, finding, hash_again, sql, triggers_off, undone

ALTERED = {
    "text": "coalesce({0}, '') || 'x'",
    "bigint": "coalesce({0}, 0) + 100000",
    "integer": "coalesce({0}, 0) + 1",
    "numeric": "coalesce({0}, 0) * 1.0",  # The same number, written with one more decimal.
    "date": "coalesce({0}, '2026-01-01') + 1",
    "boolean": "NOT coalesce({0}, false)",
    "timestamp with time zone": "{0} + interval '1 microsecond'",
    "ARRAY": "{0} || ARRAY['x']",
    "jsonb": """{0} || '{{"x": 1}}'""",
    "bytea": "{0} || 'x'::bytea",
}
# These only number their rows: nothing reads them.
MEANINGLESS = {("journal_block", "id"), ("recon_ruling", "id")}


@pytest.fixture(autouse=True)
def whole_store(cast):
    busy_day(cast)
    assert finding() is None


def after(statement, table="journal_entry"):
    with undone():
        with triggers_off([table]):
            sql(statement)
        return finding()


def columns_of(table):
    return sql("SELECT column_name, data_type FROM information_schema.columns WHERE table_name = %s", table)


def rows_of(table):
    key = next(model._meta.pk.column for model in apps.get_models() if model._meta.db_table == table)
    return key, [value for (value,) in sql(f"SELECT {key} FROM {table} ORDER BY 1")]


def test_a_change_to_any_column_of_any_row_is_found():
    tables, missed = filled_tables(), []
    assert {"recon_childfill", "recon_mark", "recon_ruling", "recon_revocation", "recon_quarantinedrow"} <= set(tables)
    for table in tables:
        key, rows = rows_of(table)
        columns = [column for column in columns_of(table) if (table, column[0]) not in MEANINGLESS]
        for turn in range(max(len(rows), len(columns))):
            (name, kind), row = columns[turn % len(columns)], rows[turn % len(rows)]
            change = f'"{name}" = ' + ALTERED[kind].format(f'"{name}"')
            if not after(f"UPDATE {table} SET {change} WHERE {key} = {row}", table):
                missed.append((table, name, row))
    assert missed == []


def test_a_row_deleted_or_inserted_at_any_position_is_found():
    missed = []
    for table in filled_tables():
        key, rows = rows_of(table)
        moved = ", ".join(
            f"{name} = {name} + 100000" for name, _ in columns_of(table) if name in (key, "seq", "number")
        )
        for row in rows:
            copy = f"CREATE TEMP TABLE copy AS SELECT * FROM {table} WHERE {key} = {row}"
            insert = f"{copy}; UPDATE copy SET {moved}; INSERT INTO {table} SELECT * FROM copy"
            missed += [s for s in (f"DELETE FROM {table} WHERE {key} = {row}", insert) if not after(s, table)]
    assert missed == []


def test_neighbours_that_change_places_are_found():
    for table in ("journal_entry", "recon_childfill", "recon_orderevent", "recon_clocksample"):
        key, rows = rows_of(table)
        for a, b in pairwise(rows):
            swap = ";".join(
                f"UPDATE {table} SET {key} = {new} WHERE {key} = {old}" for old, new in ((a, -1), (b, a), (-1, b))
            )
            assert after(swap, table), (table, a, b)


def test_a_tail_cut_at_any_position_is_found():
    for seq in rows_of("journal_entry")[1]:
        assert "lost its tail" in after(f"DELETE FROM journal_entry WHERE seq >= {seq}")


def test_a_chain_hashed_again_after_an_edit_at_any_position_is_found_and_never_signed():
    signed = vault.checkpoints()
    for seq in rows_of("journal_entry")[1]:
        with undone():
            with triggers_off():
                renamed = """replace(payload, '{"actor":"' || actor, '{"actor":"nobody')"""
                sql(f"UPDATE journal_entry SET actor = 'nobody', payload = {renamed} WHERE seq = {seq}")
                hash_again()
            assert "has been rewritten" in finding()
            store(firm=[fill("L", "G", 1, "1", 20)])
            for attempt in (checkpoints.sign, lambda: checkpoints.rotate_key("system")):
                with pytest.raises(Refused, match="has been rewritten"):
                    attempt()
    assert vault.checkpoints() == signed


def test_a_break_after_the_last_checkpoint_is_never_signed():
    store(firm=[fill("L", "G", 1, "1", 20)])
    with triggers_off():
        sql("UPDATE journal_entry SET payload = payload || ' ' WHERE seq = %s", Entry.objects.count())
    with pytest.raises(Refused, match="does not match its hash"):
        checkpoints.sign()


DAMAGE = [
    ("UPDATE recon_book SET states = translate(states, 'x', '1')", "Book"),
    ("UPDATE recon_book SET fill_ids = '{}'", ""),
    ("UPDATE recon_book SET states = 'zzzzzzz'", "Book"),
    ("DELETE FROM recon_book", ""),
    ("DELETE FROM recon_alias", "aliases"),
    ("INSERT INTO recon_alias VALUES ('x', 1, 99999, 1, NULL, NULL, false)", "book 99999"),
    ("UPDATE recon_tally SET count = count + 1", "tallies"),
    ("INSERT INTO recon_tally VALUES (0, 'ELSEWHERE', '1', 5)", "tallies"),
    ("UPDATE escalation_case SET status = 'resolved'", "Exception"),
    ("UPDATE escalation_case SET value = 1", "value"),
    ("DELETE FROM escalation_case", "Exception"),
    ("ALTER TABLE recon_childfill ENABLE TRIGGER append_only", "trigger on recon_childfill"),
    ("DROP TRIGGER append_only ON recon_mark", "trigger on recon_mark"),
    (
        "CREATE OR REPLACE FUNCTION journal_refuse_change() RETURNS trigger LANGUAGE plpgsql AS "
        "'BEGIN RETURN NULL; END'",
        "trigger",
    ),
    ("DROP TABLE recon_clocksample", "cannot be read"),
    ("UPDATE journal_entry SET at = 'infinity'", "cannot be read"),
]


def test_damage_to_caches_triggers_or_schema_gets_a_finding_of_one_line():
    for statement, named in DAMAGE:
        found = after(statement)
        assert found and named in found and found.isprintable(), (statement, found)


def test_a_busy_venues_matches_are_checked_while_new_fills_wait():
    reconcile(firm=[fill("L1", "G", 1, "1", 20)], live=True)
    store(firm=[fill("L2", "G", 1, "1", 21), fill("L3", "G", 1, "1", 22, action="bust", ref_exec_id="E1")], live=True)
    assert finding() is None
    assert "Book" in after("UPDATE recon_book SET states = translate(states, 'x', '1')")


def test_the_verdict_says_what_it_could_not_cover():
    store(firm=[fill("L", "G", 1, "1", 20)])
    unsigned, pending = integrity.examine().caveats
    assert f"entry {Entry.objects.count()} or later" in unsigned
    assert "pending for XNYS" in pending
