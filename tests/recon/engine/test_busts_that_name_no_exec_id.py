"""Each story is told in both orders of arrival, and the books must then equal a replay."""

import pytest

from recon.queries import verification
from tests.books import exported, fill, order, reconcile

DAY = 86_400
pytestmark = [pytest.mark.django_db, pytest.mark.parametrize("step", [1, -1], ids=["in order", "backwards"])]


def standing(step, *rows, kind="exchange"):
    if kind == "exchange":
        reconcile(orders=[order("C1", 100), order("C2", 100)])
    for row in rows[::step]:
        reconcile(**{kind: [row]})
    assert not [fault for fault in verification.cache_faults(set()) if isinstance(fault, str) and "alias" in fault]
    return sorted(row["exec_id"] or "" for row in exported("fills") if row["state"] != "void")


def bust(client_order_id, at, **more):
    return fill("B", client_order_id, 10, 8, at, action="bust", **more)


def line(exec_id, date, side="buy", **more):
    return {"exec_id": exec_id, "trade_date": date, "symbol": "ACME", "side": side, "qty": 10, "price": 8, **more}


def test_a_bust_may_name_the_last_nine_characters_within_its_order(step):
    fills = fill("7:M:1TN0000456", "C1", 10, 8, 5), fill("7:M:2TN0000456", "C2", 10, 8, 5)
    assert standing(step, *fills, bust("C1", 9, ref_exec_id="TN0000456")) == ["7:M:2TN0000456"]


def test_a_bust_may_name_the_trade_id_on_a_later_day_and_with_no_order(step):
    assert standing(step, fill("E1", "C1", 10, 8, 5, trade_id="T1"), bust("", 3 * DAY, ref_exec_id="T1")) == []


def test_a_trade_rebooked_under_its_trade_id_outlives_the_cancel(step):
    first, again = (fill(exec_id, "C1", 10, 8, 5, trade_id="T1") for exec_id in ("E1", "E2"))
    assert standing(step, first, bust("C1", 5, ref_exec_id="T1"), again) == ["E2"]


def test_a_bust_that_names_another_id_does_not_take_a_fill_with_its_figures(step):
    assert standing(step, fill("E1", "C1", 10, 8, 5), bust("C1", 9, ref_exec_id="E9")) == ["B", "E1"]


def test_a_cancellation_with_no_id_takes_one_fill_with_its_figures_from_an_earlier_statement(step):
    rows = line("R1", "2026-06-01"), line("R2", "2026-06-03"), line("R3", "2026-06-04", "sell")
    assert standing(step, *rows, line("X", "2026-06-08", action="bust"), kind="clearing") == ["R1", "R3"]


def test_a_later_version_supersedes_the_first_even_if_one_between_never_came(step):
    versions = [fill(f"0001f4e8.57427bd9.01.0{n}", "C1", 10, price, 5) for n, price in ((1, 8), (3, 9))]
    assert standing(step, *versions) == ["0001f4e8.57427bd9.01.03"]


def test_a_later_version_stands_when_the_first_is_also_busted(step):
    first, second = (fill(f"0001f4e8.57427bd9.01.0{n}", "C1", 10, 8, 5) for n in (1, 2))
    assert standing(step, first, bust("C1", 6, ref_exec_id=first["exec_id"]), second) == [second["exec_id"]]


def test_a_refusal_voids_its_fill_and_is_no_orphan_without_one(step):
    refusals = (fill("", "C1", 10, 8, at, action="bust", supersedes=named) for at, named in ((6, "E1"), (7, "E9")))
    assert standing(step, fill("E1", "C1", 10, 8, 5), *refusals) == []
