"""Faults that the random books turned up, each cut down to a story."""

import pytest

from escalation.models import Case
from escalation.operations import settling
from tests.books import configure, exceptions, fill, order, reconcile, states, store
from tests.recon.model.engines import story

DAY = 86_400


def both(*fills):
    return {"firm": [row | {"exec_id": f"F{row['exec_id']}"} for row in fills], "exchange": list(fills)}


@pytest.mark.django_db
def test_a_bust_of_a_lost_fill_spares_the_next_days_fill_with_that_exec_id():
    reconcile(orders=[order("A", 10), order("B", 10, DAY)], **both(fill("1", "B", 10, 4, DAY + 5)))
    reconcile(exchange=[fill("2", "A", 10, 4, 60, action="bust", ref_exec_id="1")])
    assert states()["1"] == "matched"
    assert exceptions() == ["missing-pair orphan-correction"]


@pytest.mark.django_db
def test_an_over_fill_lapses_when_its_fill_only_overtook_an_order_that_reuses_an_id():
    configure(sources=[{"side": "trading-system", "live_allowance_s": 600}])
    store(orders=[order("A", 10)], **both(fill("1", "A", 10, 4, 5)), live=True)
    store(exchange=[fill("2", "A", 10, 4, DAY + 5)], live=True)
    settling.settle()
    assert exceptions() == ["over-fill exchange"]
    store(orders=[order("A", 10, DAY)], live=True)
    settling.settle()
    assert Case.objects.get().resolution == "lapsed"


@pytest.mark.django_db
def test_an_order_keeps_one_over_fill_even_after_its_fills_went_to_a_later_order():
    reconcile(orders=[order("A", 10, venue_order_id="V")], **both(fill("1", "A", 15, 4, DAY + 5)))
    reconcile(orders=[order("A", 20, DAY)])
    reconcile(exchange=[fill("2", "", 11, 4, 5, venue_order_id="V")])
    assert exceptions() == ["missing-pair no-firm-fill", "over-fill exchange"]


def test_a_fill_in_the_wrong_symbol_does_not_split_a_later_group():
    found = story(
        orders=[order("A", 100)],
        firm=[fill("F1", "A", 10, 4, 5), fill("F2", "A", 10, 4, 15), fill("F3", "A", 25, 4, 35)],
        exchange=[fill("E1", "A", 10, 4, 5, symbol="OTHER"), fill("E2", "A", 20, 4, 25), fill("E3", "A", 15, 4, 35)],
    )
    assert found == ["missing-pair instrument F1 E1"]


def test_a_chance_run_does_not_strand_part_of_a_many_to_many_group():
    legs = [fill("E1", "A", 3, 10, 8), fill("E2", "A", 1, 10, 8.004), fill("E3", "A", 2, "10.005", 11)]
    firm = [fill("F1", "A", 1, 10, 5), fill("F2", "A", 5, "10.002", 11)]
    assert story(orders=[order("A", 6)], firm=firm, exchange=legs) == []


def test_a_correction_that_names_an_order_still_follows_a_target_that_names_none():
    correction = fill("2", "A", 10, 5, 60, action="correct", ref_exec_id="1")
    found = story(orders=[order("A", 10)], exchange=[fill("1", "STRANGER", 10, 4, 5), correction])
    assert found == ["unknown-key unregistered 2"]


def test_a_fill_on_the_wrong_side_does_not_cut_the_next_summary_from_its_legs():
    exchange = [fill("E1", "A", 1, 4, 5, side="sell"), fill("E2", "A", 1, 5, 10), fill("E3", "A", 3, 5, 15)]
    firm = [fill("F1", "A", 1, 4, 5), fill("F2", "A", 4, 5, 15)]
    assert story(orders=[order("A", 5)], firm=firm, exchange=exchange) == ["missing-pair side F1 E1"]
