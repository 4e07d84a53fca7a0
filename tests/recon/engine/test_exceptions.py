from decimal import Decimal

import pytest
from django.apps import apps
from django.db import DatabaseError, connection, transaction

from escalation.models import Case
from escalation.operations import settling
from escalation.queries import history, risk, verification
from recon.operations import rounds
from tests.books import exceptions, exported, fill, order, reconcile, store


def test_an_exception_carries_its_value_and_what_changes_if_the_exchange_is_right():
    reconcile(
        orders=[order("C1", 90, side="sell")],
        firm=[fill("F1", "C1", 50, "2.5", 1, side="sell")],
        exchange=[fill("X1", "C1", 80, "2.5", 1, side="sell")],
    )
    (row,) = exported("exceptions")
    assert (row["qty"], row["price"], row["value"]) == ("80", "2.5", "200")
    assert row["risk_delta"] == {"position": "-30", "cash": "75"}


def test_risk_is_raised_until_an_event_closes_the_exception_and_currencies_stay_apart():
    rows = [fill("T1", "C1", 10, 3, 1), fill("T2", "C2", 5, 7, 1, currency="EUR")]
    reconcile(orders=[order("C1", 10), order("C2", 5)], exchange=rows)
    assert [(row["currency"], row["gross_value"], row["net_position"]) for row in risk.state("symbol")] == [
        ("EUR", 35, 5),
        ("USD", 30, 10),
    ]
    reconcile(firm=rows[:1])
    assert [row["currency"] for row in risk.state()] == ["EUR"]
    closed = Case.objects.get(status="resolved")
    last = history.of_case(closed.id).last()
    assert (last.kind, closed.tier, last.body["at_stake"]["value"]) == ("exception.resolved", "deterministic", "30")


def test_an_order_has_one_open_missing_pair_that_follows_its_fills():
    reconcile(orders=[order("C1", 90)], firm=[fill("F1", "C1", 10, 3, 1)])
    reconcile(firm=[fill("F2", "C1", 20, 3, 9)])
    assert Case.objects.get().firm_exec_ids == ["F1", "F2"]


@pytest.mark.parametrize(
    ("qty", "currency", "queue"),
    [(1, "USD", "below-threshold"), (300, "USD", "risk"), (2000, "USD", "size"), (1, "XXX", "size")],
)
def test_the_log_records_the_row_and_policy_that_routed_it(qty, currency, queue):
    reconcile(exchange=[fill("X1", "GHOST", qty, 100, 1, currency=currency)])
    routed = history.entries().first().body["placement"]
    assert (routed["queue"], routed["policy_version"]) == (queue, 0)
    assert routed["route"]


def test_values_keep_every_digit():
    big = "1" * 20 + "." + "1" * 18
    reconcile(exchange=[fill("X1", "GHOST", big, big, 1)])
    assert Case.objects.get().value == Decimal(f"{int('1' * 38) ** 2}e-36")


def test_a_load_larger_than_one_round_raises_nothing_in_passing(monkeypatch):
    monkeypatch.setattr(rounds, "ROWS_PER_ROUND", 1)
    rows = [fill("T1", "C1", 60, 3, 5)]
    store(firm=rows, orders=[order("C1", 50)])
    store(exchange=[*rows, fill("T2", "C2", 1, 3, 9)])
    store(orders=[order("C2", 70, 5.1, orig_client_order_id="C1")])
    settling.settle()
    assert (exceptions(), exceptions("resolved")) == (["missing-pair no-firm-fill"], [])
    settling.rebuild()
    assert [*verification.case_faults(), *verification.book_faults()] == []


PROTECTED = [
    *(f"journal_{name}" for name in ("entry", "batch", "part", "block")),
    *(f"recon_{name}" for name in ("childfill", "orderevent", "clocksample", "quarantinedrow", "report")),
    *(f"recon_{name}" for name in ("mark", "ruling", "revocation")),
]


@pytest.mark.parametrize("table", PROTECTED)
def test_raw_sql_cannot_change(table):
    column = next(model for model in apps.get_models() if model._meta.db_table == table)._meta.pk.column
    for role in ("origin", "replica"):
        for change in (f"UPDATE {table} SET {column} = {column}", f"DELETE FROM {table}", f"TRUNCATE {table} CASCADE"):
            with pytest.raises(DatabaseError, match="append-only"), transaction.atomic(), connection.cursor() as cursor:
                cursor.execute(f"SET LOCAL session_replication_role = {role}")
                cursor.execute(change)
