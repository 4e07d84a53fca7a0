import pytest

from recon.queries import books
from tests.books import exceptions, fill, order, reconcile, sample, states


def tie(firm, exchange, **more):
    """Each side is a list of (quantity, price, seconds)."""
    reconcile(
        orders=[order("C1", 10**9)],
        firm=[fill(f"F{number}", "C1", *row) for number, row in enumerate(firm, 1)],
        exchange=[fill(f"X{number}", "C1", *row) for number, row in enumerate(exchange, 1)],
        **more,
    )
    return sorted(exec_id for exec_id, state in states().items() if state != "matched")


TIED = {
    "a summary at its last leg": ([(1, "20.10", 1), (2, "20.20", 700)], [(3, "20.1667", 700)], {"s": 3}),
    "a summary at its first leg": ([(30, "20.20", 1)], [(10, "20.00", 1), (20, "20.30", 90)], {"s": 3}),
    "a line for each price": (
        [(1, 7, 1), (2, 8, 9), (3, 7, 19), (4, 8, 29)],
        [(4, 7, 19), (6, 8, 29)],
        {"s": 6},
    ),
    "two ways of cutting": ([(5, 4, 1), (10, "4.5", 30)], [(10, "4.2", 10), (5, "4.6", 30)], {"m": 4}),
    "a sweep in another order": ([(1, 7, 1), (2, 8, 1.001)], [(2, 8, 1.002), (1, 7, 1.003)], {"1": 4}),
    "a chance pair among two runs": (
        [(50, 7, 1), (50, 7, 5), (100, 7, 5.01), (100, 7, 11)],
        [(100, 7, 5), (200, 7, 5.02)],
        {"s": 6},
    ),
    "legs that the window lets swap": (
        [(10, "7.00", 1), (35, "7.20", 9), (20, "7.30", 9.01), (45, "7.40", 20)],
        [(30, "7.20", 9.01), (80, "7.3125", 20)],
        {"s": 6},
    ),
    "two ways of cutting, whose last leg the window lets swap": (
        [(26, "62.32", 1.4), (26, "62.325", 5.9), (26, "62.325", 10.5)],
        [(13, "62.32", 0.1), (13, "62.33", 5.82), (39, "62.323333", 5.84), (13, "62.32", 10.4)],
        {"m": 4, "s": 3},
    ),
    "float noise": (
        [("0.1", "2.2", 1), ("0.2", "2.2", 5)],
        [("0.30000000000000004", "2.1999999999999997", 5)],
        {"s": 3},
    ),
    "prices below zero": ([(1, "-1.25", 1), (2, "-1.50", 5)], [(3, "-1.4167", 5)], {"s": 3}),
    "the largest price": ([(1, "9" * 20 + "." + "9" * 18, 1)], [(1, "9" * 20 + "." + "9" * 18, 1)], {"1": 2}),
}


@pytest.mark.parametrize("story", TIED)
def test_fills_tie_out_as(story):
    firm, exchange, shapes = TIED[story]
    assert tie(firm, exchange) == []
    assert books.counts_by_state() == shapes


BROKEN = {
    "a short price": ([(9, "50.03", 1)], [(9, 50, 1)], "price", ["F1", "X1"]),
    "a short quantity": ([(9, 5, 1)], [("8.99", 5, 1)], "quantity", ["F1", "X1"]),
    "errors that cancel": ([(9, 5, 1), (9, 5, 9)], [(9, "5.1", 1), (9, "4.9", 9)], "price", ["F1", "F2", "X1", "X2"]),
    "errors that cancel in a run longer than the window": (
        [(10, 5, 1), (20, 5, 1.2)],
        [(10, "5.2", 1.1), (20, "4.9", 1.2)],
        "price",
        ["F1", "F2", "X1", "X2"],
    ),
    "a tick lost in a large burst": (
        [(100, "10.00", 1), (50_000, "10.00", 1), (50_000, "10.00", 1)],
        [(100, "10.01", 1), (100_000, "10.00", 1)],
        "price",
        ["F1", "X1"],
    ),
    "a fill out of time": ([(1, 5, 1), (2, 6, 60)], [(2, 6, 60), (1, 5, 60.01)], "time", ["F1", "X2"]),
    "an average rounded to cents": ([(1, "20.10", 1), (2, "20.20", 9)], [(3, "20.17", 9)], "price", ["F1", "F2", "X1"]),
    "a cent on legs of one price": ([(1, 500, 1), (2, 500, 9)], [(3, "500.01", 9)], "price", ["F1", "F2", "X1"]),
    "a summary after its legs": ([(1, 5, 1), (2, 5, 9)], [(3, 5, 99)], "time", ["F1", "F2", "X1"]),
    "a summary that lacks a leg": ([(1, 5, 1), (2, 5, 9)], [(7, 5, 9)], "quantity", ["F1", "F2", "X1"]),
}


@pytest.mark.parametrize("story", BROKEN)
def test_no_group_hides(story):
    firm, exchange, cause, unpaired = BROKEN[story]
    assert tie(firm, exchange) == unpaired
    assert exceptions() == [f"missing-pair {cause}"]


def test_legs_must_be_consecutive():
    assert tie([(1, 7, 1), (5, 8, 10), (3, 9, 20)], [(4, "8.5", 20)]) == ["F1", "F2", "F3", "X1"]


def test_one_wrong_fill_leaves_the_rest_of_a_long_order_matched():
    fills = [(100, 5, at) for at in range(1, 401)]
    assert tie(fills, [*fills[:57], (99, 5, 58), *fills[58:]]) == ["F58", "X58"]


def test_groups_of_every_shape_survive_an_earlier_break():
    firm = [(7, 3, 1), (1, 4, 10), (2, 4, 20), (5, 4, 30), (10, "4.5", 50), (6, 6, 60)]
    assert tie(firm, [(3, 4, 20), (10, "4.2", 40), (5, "4.6", 50), (6, 6, 60)]) == ["F1"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"side": "sell"}, "side"), ({"symbol": "ACME.N"}, "instrument"), ({"currency": "EUR"}, "currency")],
)
def test_a_pair_that_disagrees_says_why(change, cause):
    reconcile(orders=[order("C1", 9)], firm=[fill("F", "C1", 9, 5, 1)], exchange=[fill("X", "C1", 9, 5, 1, **change)])
    assert exceptions() == [f"missing-pair {cause}"]


@pytest.mark.parametrize(("theirs", "found"), [("gbp", []), ("", []), ("GBp", ["missing-pair price"])])
def test_currencies_ignore_case_but_pence_are_not_pounds(theirs, found):
    reconcile(
        orders=[order("C1", 9)],
        firm=[fill("F", "C1", 9, 5, 1, currency="GBP")],
        exchange=[fill("X", "C1", 9, 5, 1, currency=theirs, side="BUY")],
    )
    assert exceptions() == found


@pytest.mark.parametrize(("skew", "unpaired"), [("0.006001", []), ("0.006002", ["F1", "X1"])])
def test_the_window_is_three_dispersions_and_the_resolution(skew, unpaired):
    clock = [sample("0.5", -90), sample("0.002", -30), sample("0.5", 30)]
    assert tie([(9, 5, 0)], [(9, 5, skew)], clock=clock) == unpaired


def test_a_late_clock_sample_judges_stored_fills_again():
    assert tie([(9, 5, 1)], [(9, 5, 1.4)]) == ["F1", "X1"]
    reconcile(clock=[sample("0.2", -5)])
    assert exceptions() == []


def test_a_bad_clock_cannot_widen_the_window_without_limit():
    assert tie([(9, 5, 1)], [(9, 5, 61)], clock=[sample(3600, -5)]) == ["F1", "X1"]


def test_whole_seconds_widen_the_window_by_a_second():
    reconcile(
        orders=[order("C1", 9, 3.3)],
        firm=[fill("F", "C1", 9, 5, 3.95)],
        exchange=[fill("X", "C1", 9, 5, 0, time="2026-06-03T16:30:03+02:00")],
        clock=[sample("0.0001", -5)],
    )
    assert exceptions() == []


def test_float_noise_is_no_break_in_a_large_burst_reported_in_another_order():
    prices = [f"{10 + cents / 100:.2f}" for cents in range(450)]
    assert tie([(1, price + "0000000000002", 5) for price in prices], [(1, price, 5) for price in prices[::-1]]) == []
