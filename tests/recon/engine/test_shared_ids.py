"""One id for two orders, and two days' rows for one order."""

import pytest

from tests.books import exceptions, exported, fill, order, reconcile
from tests.recon.model.engines import story

DAY = 86_400


def both(*fills, **more):
    return story(firm=fills, exchange=fills, **more)


def test_two_sessions_may_use_one_client_order_id():
    orders = [
        order("1", 100, at, session=session, venue_order_id=venue_id)
        for session, at, acknowledged in (("A", 0, "V1"), ("B", 30, "V2"))
        for venue_id in ("", acknowledged)
    ]
    fills = fill("E1", "1", 100, 8, 40, venue_order_id="V1"), fill("E2", "1", 100, 8, 41, venue_order_id="V2")
    assert both(*fills, orders=orders) == []
    ended = order("1", 100, 35, session="A", status="cancelled")
    assert both(*fills, orders=[*orders, ended]) == ["over-fill trading-system exchange E1 E1"]


def test_a_drop_copys_session_is_no_second_order():
    orders = [order("1", 100, session="A"), order("1", 100, 1, session="COPY", venue_order_id="V1")]
    assert both(fill("E1", "1", 100, 8, 0.5), fill("E2", "1", 5, 8, 9), orders=orders)[0].startswith("over-fill")


def test_one_id_may_serve_both_sides_of_a_quote():
    orders = [order("Q", 100), order("Q", 100, side="sell"), order("Q", 100, 9, status="cancelled")]
    assert both(fill("E1", "Q", 100, 8, 5), fill("E2", "Q", 100, 9, 60, side="sell"), orders=orders) == []


def test_a_rejected_change_of_price_does_not_end_the_order():
    orders = [order("A1", 100), order("A2", 100, 5, orig_client_order_id="A1", status="rejected")]
    assert both(fill("E1", "A1", 100, 8, 60), orders=orders) == []


def spread(lots, far_lots=5):
    legs = [fill("L1", "S", 5, 8, 5, symbol="NEAR", side="sell"), fill("L2", "S", far_lots, 9, 5, symbol="FAR")]
    return {
        "firm": legs,
        "exchange": [fill("E", "S", lots, 1, 5, symbol="N-F"), *({**leg, "leg": "yes"} for leg in legs)],
    }


def test_a_spread_that_the_firm_books_as_its_legs_ties_out():
    assert story(orders=[order("S", 5, symbol="N-F")], **spread(5, far_lots=10)) == []


def test_a_spread_that_its_legs_do_not_bear_out_is_raised():
    assert story(orders=[order("S", 9, symbol="N-F")], **spread(7)) == ["missing-pair no-firm-fill E"]


def test_a_spread_booked_as_legs_can_still_be_over_filled():
    assert story(orders=[order("S", 4, symbol="N-F")], **spread(5)) == ["over-fill exchange E"]


@pytest.mark.django_db
def test_legs_from_which_orders_are_inferred_tie_out_with_their_spread():
    reconcile(**spread(5), infer_orders=True)
    assert exceptions() == []


def restated(first_fill, size=1000, second_fill=600, venue_id="V1", more=()):
    orders = [order("G", 1000, venue_order_id="V1"), order("G", size, DAY, venue_order_id=venue_id), *more]
    return both(fill("E1", "G", first_fill, 8, 5), fill("E2", "G", second_fill, 8, DAY + 5), orders=orders)


def test_an_order_restated_before_it_has_filled_is_the_same_order():
    assert restated(600) == ["over-fill trading-system exchange E2 E2"]


def test_an_order_may_be_restated_as_what_is_left_of_it():
    assert (restated(600, size=400, second_fill=400), len(restated(600, size=400, second_fill=401))) == ([], 1)


def test_ids_that_come_round_after_an_order_has_filled_or_ended_start_another():
    assert restated(1000) == restated(600, venue_id="V2") == []
    assert restated(600, more=[order("G", 1000, 60, status="expired")]) == []


@pytest.mark.django_db
@pytest.mark.parametrize("days", [(0, 1, 4), (4, 0, 1), (4, 1, 0)])
def test_an_order_restated_each_day_stays_one_in_whatever_order_the_days_are_loaded(days):
    for day in days:
        fills = [fill(f"E{day}", "G", 400, 8, day * DAY + 5)]
        reconcile(orders=[order("G", 1000, day * DAY, venue_order_id="V1")], firm=fills, exchange=fills)
    assert [e.split()[0] for e in exceptions()] == ["over-fill"]
    assert len({row["key"] for row in exported("fills")}) == 1
