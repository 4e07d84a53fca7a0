import pytest

from tests.books import exceptions, fill, order, reconcile, states

MIDNIGHT = 34_200


def trade(qty, at):
    return {"firm": [fill("F", "C1", qty, 5, at)], "exchange": [fill("X", "", qty, 5, at, venue_order_id="V2")]}


def test_an_acknowledgement_may_come_just_after_midnight():
    reconcile(orders=[order("C1", 10, MIDNIGHT - 1)], **trade(10, MIDNIGHT - 0.5))
    reconcile(orders=[order("C1", 10, MIDNIGHT + 1, venue_order_id="V2")])
    assert states() == {"F": "matched", "X": "matched"}


@pytest.mark.parametrize(("sizes", "expected"), [((100, 50, 100), 0), ((50, 100, 50), 1)])
def test_an_amendment_in_place_may_go_back_to_an_earlier_size(sizes, expected):
    reconcile(orders=[order("C1", qty, at, venue_order_id="V2") for at, qty in enumerate(sizes)], **trade(100, 9))
    assert exceptions() == ["over-fill trading-system exchange"] * expected


@pytest.mark.parametrize(
    "before",
    [
        [order("C1", 10, 1, status="rejected")],
        [order("C1", 10, venue_order_id="V1"), order("C1", 10, 1, status="cancelled")],
    ],
)
def test_an_id_whose_order_has_ended_may_name_a_new_one_that_day(before):
    reconcile(orders=[*before, order("C1", 10, 20, venue_order_id="V2")], **trade(10, 25))
    assert exceptions() == []
