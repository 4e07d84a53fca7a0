import pytest
from django.apps import apps
from django.db import DatabaseError, connection, transaction

from journal.models import Row
from journal.verification import batch_faults
from rebates.domain import boundaries
from rebates.domain.tallies import merged
from rebates.operations import checking, rebuild
from rebates.queries import verification
from tests.rebates.desk import amounts, cancel, deal, send, store


def execute(sql):
    with connection.cursor() as cursor:
        cursor.execute(sql)


def test_postgres_refuses_to_change_any_rebate_record(db):
    tables = [model._meta.db_table for model in apps.get_app_config("rebates").get_models() if issubclass(model, Row)]
    assert "rebates_posting" in tables
    execute("SET LOCAL session_replication_role = replica")
    for table in tables:
        for sql in (f"UPDATE {table} SET line = 0", f"DELETE FROM {table}", f"TRUNCATE {table}"):
            with pytest.raises(DatabaseError, match="append-only"), transaction.atomic():
                execute(sql)


@pytest.mark.parametrize(
    "sql", ["UPDATE rebates_posting SET amount = 1 WHERE kind = 'correction'", "DELETE FROM rebates_posting"]
)
def test_verify_finds_a_posting_that_was_changed_behind_the_triggers(standard, sql):
    send(deal("B", 100, 1))
    send(deal("A", 100))
    execute(f"ALTER TABLE rebates_posting DISABLE TRIGGER append_only; {sql}")
    assert "rebates_posting" in next(batch_faults())


def test_verify_finds_a_rate_that_the_boundary_check_should_have_corrected(standard, monkeypatch):
    monkeypatch.setattr(boundaries, "check", lambda checked, fresh, *_: ([], merged([*checked, *fresh])))
    send(deal("B", 100, 1))
    send(deal("A", 100))
    assert "Deal A stands at a rebate of 7 a lot, but in true order it earns 5." in verification.faults()


@pytest.mark.parametrize(
    ("sql", "fault"),
    [
        ("UPDATE rebates_statement SET total = 1", "differs from its postings"),
        ("UPDATE rebates_tally SET lots = 1", "differs from its postings"),
        ("DELETE FROM rebates_statement", "differs from its postings"),
        ("DELETE FROM rebates_pendingrun", "neither accrued, waiting nor held"),
        ("DELETE FROM rebates_hold", "neither held nor decided"),
        ("DELETE FROM rebates_pendingreversal", "still earn a rebate"),
    ],
)
def test_verify_finds_a_damaged_cache_and_rebuild_mends_it(standard, sql, fault):
    send(deal("A", 100), deal("A", 5), deal("B", 1, 1))
    store(deal("C", 2, 2), cancel("B"))
    assert list(verification.faults()) == []
    execute(sql)
    assert fault in " ".join(verification.faults())
    rebuild.rebuild()
    checking.catch_up()
    assert (list(verification.faults()), amounts()) == ([], {"A": "500", "C": "14"})
