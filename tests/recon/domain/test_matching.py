"""Which fills tie out, told as stories to the pure core. With no clock sample the window is 150 ms."""

from tests.books import fill, order, sample
from tests.recon.model.engines import story


def fills(prefix, *figures):
    return [fill(f"{prefix}{number}", "A", *each) for number, each in enumerate(figures, start=1)]


def tie_out(firm, exchange, **more):
    return story(orders=[order("A", 10**6)], firm=fills("F", *firm), exchange=fills("E", *exchange), **more)


def test_a_later_group_does_not_undo_pairs_that_a_coarse_clock_allows():
    firm = fills("F", (100, "10.00", 5), (100, "10.01", 6), (300, 10, 600))
    in_whole_seconds = [row | {"time": row["time"].replace(".000000", "")} for row in firm]
    exchange = fills("E", (100, "10.01", 5.3), (100, "10.00", 5.7), (100, 10, 600.1), (200, 10, 600.2))
    assert story(orders=[order("A", 500)], firm=in_whole_seconds, exchange=exchange) == []


def test_chance_runs_do_not_absorb_a_fill_that_is_minutes_late():
    firm = [(300, 10, 5.0001), (500, 10, 5.0001), (200, 10, 5.0003), (100, 9.99, 14)]
    exchange = [(300, 10, 170), (500, 10, 5.0004), (200, 10, 5.0005), (100, 9.99, 14)]
    assert tie_out(firm, exchange, clock=[sample("0.0003", 0)]) == ["missing-pair time F1 E1"]


def test_a_burst_that_agrees_in_total_ties_out_though_it_looks_like_crossed_pairs():
    assert tie_out([(290, "66.28965517", 5), (10, "66.29", 5)], [(290, "66.29", 5.001), (10, "66.28", 5.002)]) == []


def test_such_a_burst_ties_out_beside_a_break():
    firm = [(7, 66, 1), (290, "66.28965517", 5), (10, "66.29", 5)]
    assert tie_out(firm, [(290, "66.29", 5.001), (10, "66.28", 5.002)]) == ["missing-pair no-exchange-fill F1"]


def test_a_burst_does_not_dilute_wrong_prices():
    firm, exchange = [(290, "66.29", 5), (289, "66.30", 5)], [(290, "66.30", 5.001), (289, "66.29", 5.002)]
    assert tie_out(firm, exchange) == ["missing-pair price F1 F2 E1 E2"]


def test_a_wrong_summary_is_not_pooled_with_the_pair_beside_it():
    firm = [(10, "66.29", 5), (20, "66.29", 5.01), (5000, "66.30", 5.02)]
    assert tie_out(firm, [(5000, "66.30", 5.02), (30, "66.28", 5.03)]) == ["missing-pair price F1 F2 E2"]


def test_a_chance_group_within_rounding_does_not_strand_a_price_difference():
    firm = [(81, "960.93", 1), (55, "960.93", 2.1821), (181, "960.94458564", 2.1822), (54, "960.95", 2.1823)]
    exchange = [(87, "960.93", 1.06), (49, "960.94", 2.246), (98, "960.935", 2.248), (54, "960.95", 2.25)]
    assert tie_out(firm, [*exchange, (83, "960.95", 2.253)]) == []
    assert tie_out(firm, [*exchange, (83, "960.96", 2.253)]) == ["missing-pair price F1 F2 F3 E1 E2 E3 E5"]


def test_a_tick_on_part_of_a_many_to_many_group_is_not_rounding():
    firm = [(100, "400.00", 1), (200, "400.00", 5)]
    assert tie_out(firm, [(150, "400.00", 3), (150, "400.00", 5)]) == []
    assert tie_out(firm, [(150, "400.00", 3), (150, "400.01", 5)]) == ["missing-pair price F1 F2 E1 E2"]


def test_legs_may_trade_places_with_their_neighbours_at_both_ends_of_a_run():
    lost = [(7, 9, 0.5)]
    legs = [(11, 10, 1), (13, 11, 5), (900, 10, 5.001), (17, 12, 9), (800, 14, 13), (19, 13, 13.001), (23, 14, 17)]
    summaries = [(911, 10, 5), (49, "12.122449", 13), (823, 14, 17)]
    assert tie_out(lost + legs, summaries) == ["missing-pair no-exchange-fill F1"]
