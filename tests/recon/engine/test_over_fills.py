import pytest

from escalation.models import Case
from escalation.operations import settling
from escalation.queries import risk
from tests.books import configure, exceptions, fill, order, reconcile, store

BOTH = ["over-fill trading-system exchange"]


def traded(orders, *fills):
    rows = [fill(f"T{number}", "C1", *row) for number, row in enumerate(fills)]
    reconcile(orders=orders, firm=rows, exchange=rows)
    return exceptions()


def replace(qty, at, **more):
    return order("C2", qty, at, orig_client_order_id="C1", **more)


def test_an_over_fill_is_worth_its_excess_and_goes_straight_to_a_person():
    assert traded([order("C1", 50)], (30, 4, 1), (35, 6, 9)) == BOTH
    case = Case.objects.get()
    assert (case.qty, case.value, case.position, case.tier, case.queue) == (15, 90, 0, "human", "over-fill")


def test_a_reduction_does_not_condemn_earlier_fills():
    assert traded([order("C1", 50), replace(10, 30)], (40, 4, 1)) == []


def test_an_increase_does_not_excuse_earlier_fills():
    assert traded([order("C1", 50), replace(99, 30)], (60, 4, 1)) == BOTH


def test_an_increase_within_the_window_counts():
    assert traded([order("C1", 50), replace(99, 1.1)], (60, 4, 1)) == []


@pytest.mark.parametrize("status", ["cancelled", "rejected", "expired"])
def test_nothing_is_authorised_after_the_end(status):
    assert traded([order("C1", 50), order("C1", 50, 10, status=status)], (10, 4, 10.1), (7, 4, 30)) == BOTH
    assert Case.objects.get().qty == 7


def test_a_rejected_replace_changes_nothing():
    assert traded([order("C1", 50), replace(99, 5, status="rejected")], (50, 4, 30)) == []


def test_the_largest_quantities_do_not_overflow():
    most = "9" * 20
    assert traded([order("C1", most)], (most, 1, 1), (most, 1, 9)) == BOTH


def test_a_summary_is_judged_over_the_span_of_its_legs():
    reconcile(
        orders=[order("C1", 50), replace(80, 10)],
        firm=[fill("F1", "C1", 50, 4, 1), fill("F2", "C2", 30, 4, 20)],
        exchange=[fill("X1", "C1", 80, 4, 1)],
    )
    assert exceptions() == []


def test_neither_a_bust_nor_a_back_dated_amendment_closes_one():
    reconcile(orders=[order("C1", 50)], exchange=[fill("X1", "C1", 60, 4, 5)])
    assert [row["net_position"] for row in risk.state("symbol")] == [60]
    reconcile(orders=[replace(99, 1)], exchange=[fill("X2", "C1", 60, 4, 60, action="bust", ref_exec_id="X1")])
    assert exceptions() == ["over-fill exchange"]


def test_it_is_raised_at_once_and_lapses_if_the_amendment_was_only_late():
    configure(sources=[{"side": "trading-system", "live_allowance_s": 600}])
    store(orders=[order("C1", 50)], exchange=[fill("X1", "C1", 60, 4, 5)], live=True)
    settling.settle()
    assert exceptions() == ["over-fill exchange"]
    store(orders=[replace(99, 1)], live=True)
    settling.settle()
    assert Case.objects.get().resolution == "lapsed"


def test_a_replace_may_give_the_remainder():
    configure(sources=[{"side": "trading-system", "replace_qty": "remainder"}])
    traded([order("C1", 50), replace(30, 10)], (40, 4, 1), (30, 4, 20), (2, 4, 30))
    assert Case.objects.get().qty == 2


def test_orders_may_be_sized_in_cash():
    configure(sources=[{"side": "trading-system", "order_size": "cash"}])
    traded([order("C1", 1000)], (2, 400, 1), (1, 400, 20))
    assert Case.objects.get().value == 200
