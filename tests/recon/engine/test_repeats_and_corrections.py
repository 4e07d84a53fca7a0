from collections import Counter

import pytest

from journal.models import Entry
from tests.books import exceptions, exported, fill, order, reconcile, states

ORDER = [order("C1", 100, venue_order_id="V1")]
BOOKED = [fill("F1", "C1", 60, 8, 5)]


def count_states():
    return Counter(row["state"] for row in exported("fills"))


def test_a_fill_delivered_twice_counts_once_however_it_is_spelt():
    reconcile(orders=ORDER, firm=BOOKED, exchange=[fill("X1", "C1", 60, 8, 5)])
    reconcile(exchange=[fill("X1", "", "60.0", "8.00", 7, venue_order_id="V1")])
    assert count_states() == {"matched": 2, "duplicate": 1}


def test_the_same_file_again_changes_nothing():
    reconcile(orders=ORDER, firm=BOOKED)
    before = Entry.objects.count(), exported("fills")
    assert [receipt.already_stored for receipt in reconcile(orders=ORDER, firm=BOOKED).receipts] == [True, True]
    assert (Entry.objects.count(), exported("fills")) == before


def test_the_nth_identical_row_with_no_id_is_the_same_fill_in_every_file():
    row = fill("", "C1", 20, 8, 5)
    reconcile(orders=ORDER, firm=BOOKED, exchange=[row] * 2)
    reconcile(exchange=[row] * 3)
    assert count_states() == {"matched": 4, "duplicate": 2}


def test_one_id_with_another_price_is_a_second_fill():
    reconcile(orders=[order("C1", 500)], firm=BOOKED, exchange=[fill("X1", "C1", 60, price, 5) for price in (8, 9)])
    assert exceptions() == ["missing-pair no-firm-fill conflicting-duplicate"]


def test_a_trade_id_shared_by_both_sides_of_a_self_trade_is_two_fills():
    rows = [fill("T", "C1", 5, 8, 5), fill("T", "C2", 5, 8, 5, side="sell")]
    reconcile(orders=[*ORDER, order("C2", 5, side="sell")], firm=rows, exchange=rows)
    assert count_states() == {"matched": 4}


def test_corrections_chain_and_may_come_first_with_no_order_id():
    reconcile(orders=ORDER, firm=BOOKED, exchange=[fill("X3", "", 60, 8, 9000, action="correct", ref_exec_id="X2")])
    reconcile(exchange=[fill("X2", "", 50, 7, 4000, action="correct", ref_exec_id="X1")])
    reconcile(exchange=[fill("X1", "C1", 40, 6, 5)])
    assert states() == {"F1": "matched", "X1": "void", "X2": "void", "X3": "matched"}
    assert exceptions() == []


def test_a_bust_days_later_undoes_a_match():
    reconcile(orders=ORDER, firm=BOOKED, exchange=[fill("X1", "C1", 60, 8, 5)])
    reconcile(exchange=[fill("X2", "", 0, 0, 4 * 86_400, action="bust", ref_exec_id="X1")])
    assert states() == {"F1": "exception", "X1": "void", "X2": "void"}
    assert len({row["key"] for row in exported("fills")}) == 1


def test_a_bust_with_no_single_target_is_an_exception():
    rows = [fill("X1", "C1", 10, 8, 5), fill("X1", "C1", 20, 8, 9)]
    reconcile(orders=ORDER, firm=rows, exchange=[*rows, fill("X2", "C1", 0, 0, 20, action="bust", ref_exec_id="X1")])
    assert exceptions() == ["missing-pair orphan-correction"]


def test_corrections_that_loop_are_reported_and_not_followed():
    loop = [fill(own, "C1", 60, 8, 5, action="correct", ref_exec_id=other) for own, other in ("AB", "BA")]
    reconcile(orders=ORDER, exchange=loop)
    assert exceptions() == ["missing-pair orphan-correction"]
    assert states() == {"A": "exception", "B": "exception"}


@pytest.mark.parametrize("today", [{"client_order_id": "C2"}, {"client_order_id": "C1", "side": "sell"}])
def test_a_bust_of_a_lost_fill_spares_another_trade_of_yesterday_with_that_exec_id(today):
    reconcile(orders=[*ORDER, order("", 60, 86_400) | today], firm=BOOKED, exchange=[fill("X1", "C1", 60, 8, 5)])
    reconcile(exchange=[fill("X2", "", 60, 8, 86_500, action="bust", ref_exec_id="X1") | today])
    assert states() == {"F1": "matched", "X1": "matched", "X2": "exception"}


def test_a_bust_finds_yesterdays_fill_although_its_order_id_is_in_use_again():
    reconcile(orders=[*ORDER, order("C1", 5, 86_400)], firm=BOOKED, exchange=[fill("X1", "C1", 60, 8, 5)])
    reconcile(exchange=[fill("X2", "C1", 60, 8, 86_500, action="bust", ref_exec_id="X1")])
    assert states() == {"F1": "exception", "X1": "void", "X2": "void"}
