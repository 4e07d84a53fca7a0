"""What the built-in agent makes of the evidence. These books are written by hand, not by the simulator."""

from random import Random

import pytest

from agents.domain import likeness
from agents.operations import tier
from escalation.domain.gate.symbols import spelled_alike
from escalation.models import Case
from tests.agents.stories import answers, damaged, holding, said
from tests.books import configure, fill, order, reconcile

pytestmark = pytest.mark.django_db

CHILDREN = ["BLK-4071", "BLK-4072", "BLK-4073"]


def children(**written):
    """Three orders, each filled alike. `written` maps a child's number to the id that the venue gives its fill."""
    return {
        "orders": [order(name, 500) for name in CHILDREN],
        "firm": [fill(f"F{n}", name, 100, "10.00", 1) for n, name in enumerate(CHILDREN)],
        "exchange": [fill(f"X{n}", written.get(f"X{n}", name), 100, "10.00", 1) for n, name in enumerate(CHILDREN)],
    }


def on_separate_orders(rows):
    """Each row is an order's own firm fills and exchange fills, as changes to a plain fill. One answer a row."""
    books = {"orders": [], "firm": [], "exchange": []}
    for n, (firm, exchange) in enumerate(rows.values()):
        terms = {name: value for name, value in firm[0].items() if name in ("symbol", "currency")}
        books["orders"].append(order(f"O{n}", 10**7, **terms))
        for side, fills in (("firm", firm), ("exchange", exchange)):
            for k, changes in enumerate(fills):
                plain = {"qty": 100, "price": "10.00", "at": 1, **terms, **changes}
                books[side].append(fill(f"{side}-{n}-{k}", f"O{n}", **plain))
    answers(**books)
    found = {case.client_order_id: case.suggestion for case in Case.objects.filter(kind="missing-pair")}
    return {
        name: " ".join(reading["rule"] for reading in found[f"O{n}"].get("readings", [])) or found[f"O{n}"]["action"]
        for n, name in enumerate(rows)
    }


def test_an_unknown_key_and_its_missing_pair_get_one_suggestion_and_stay_open():
    stray, pair = damaged()
    assert (stray.tier, stray.awaits) == ("agent", "built-in")
    tier.run()
    stray.refresh_from_db()
    pair.refresh_from_db()
    assert stray.suggestion == pair.suggestion
    assert said(stray) == "suggest-match ORD-1001"
    assert stray.suggestion["fill_ids"] == sorted(stray.fill_ids + pair.fill_ids)
    assert {(case.status, case.tier) for case in (stray, pair)} == {("open", "human")}


@pytest.mark.parametrize(
    ("first", "second"),
    [("oms:BLK-4071", "BLK-4072#2"), ("blk_4071", "BLK4072"), ("BLK-0471", "4072"), ("XBLK-4071", "BLK-4072A")],
)
def test_likeness_decides_where_several_orders_would_tie_out(first, second):
    found = answers(**children(X0=first, X1=second))
    assert found == {f"{side}{n}": f"suggest-match {CHILDREN[n]}" for side in "FX" for n in (0, 1)}
    assert not holding("X0").suggestion.get("verified")


def test_a_blank_id_gets_the_order_that_better_evidence_leaves():
    assert answers(**children(X0="", X1="BLK-4072.1"))["X0"] == "suggest-match BLK-4071"


@pytest.mark.parametrize("written", ["", "BLK-407"])
def test_two_equally_good_orders_are_escalated_and_both_are_shown(written):
    books = children(X0=written)
    del books["exchange"][1]
    assert set(answers(**books).values()) == {"escalate"}
    assert sorted(holding("X0").suggestion["alternatives"]) == [holding("F0").id, holding("F1").id]


def test_two_equally_good_strays_for_one_gap_are_escalated():
    books = children(X0="")
    books["exchange"].append(fill("X9", "", 100, "10.00", 1))
    assert answers(**books) == dict.fromkeys(["F0", "X0", "X9"], "escalate")


def test_a_neighbours_id_is_no_evidence():
    assert not likeness.of_ids("BLK-4072", "BLK-4071").is_evidence
    assert likeness.of_ids("GW-A11", "A11") > likeness.of_ids("GW-A11", "A1")


def test_a_look_alike_of_a_matched_fill_is_not_a_match():
    books = children()
    books["exchange"].append(fill("X9", "GW-BLK-4071", 100, "10.00", 1))
    assert "suggest-match" not in answers(**books)["X9"]


@pytest.mark.parametrize(("exec_id", "written"), [("X9", "GW-BLK-4071"), ("X0", "")])
def test_a_look_alike_of_a_matched_fill_does_not_fill_another_orders_gap(exec_id, written):
    books = children()
    books["exchange"][1] = fill(exec_id, written, 100, "10.00", 1)
    assert answers(**books) == {exec_id: "escalate", "F1": "suggest-break"}


def test_a_venue_id_that_was_never_acknowledged_is_matched_on_its_terms():
    exchange = [fill("X", "", 100, "10.00", 1, venue_order_id="88231")]
    found = answers(orders=[order("A", 100)], firm=[fill("F", "A", 100, "10.00", 1)], exchange=exchange)
    assert found == {"F": "suggest-match A", "X": "suggest-match A"}


def test_legs_with_no_id_are_one_suggestion_with_their_summary():
    legs = [fill(f"X{n}", "", 100, price, n) for n, price in enumerate(["10.00", "10.02", "10.04"], 1)]
    found = answers(orders=[order("A", 300)], firm=[fill("F", "A", 300, "10.02", 3)], exchange=legs)
    assert set(found.values()) == {"suggest-match A"}
    assert len(holding("F").suggestion["case_ids"]) == 4


@pytest.mark.parametrize("odd", [0, 2])
def test_one_damaged_leg_is_found_though_it_is_minutes_from_the_others(odd):
    legs = [fill(f"X{n}", "A_1" if n == odd else "A-1", 100, f"10.0{n}", 120 * n + 1) for n in range(3)]
    found = answers(orders=[order("A-1", 300)], firm=[fill("F", "A-1", 300, "10.01", 121)], exchange=legs)
    assert found == {"F": "suggest-match A-1", f"X{odd}": "suggest-match A-1"}


def test_a_stray_is_matched_beside_another_break_but_that_proves_nothing():
    firm = [fill("F1", "ORD-1", 100, "10.00", 1), fill("F2", "ORD-1", 70, "10.00", 9)]
    found = answers(orders=[order("ORD-1", 500)], firm=firm, exchange=[fill("X1", "ORD_1", 100, "10.00", 1)])
    assert found["X1"] == "suggest-match ORD-1"
    assert holding("X1").suggestion["held"] == "something else is wrong with the order"


def test_a_resembling_id_at_another_price_is_escalated():
    books = {"orders": [order("ORD-1", 500)], "firm": [fill("F", "ORD-1", 100, "10.00", 1)]}
    assert answers(**books, exchange=[fill("X", "ORD-1.1", 100, "10.01", 1)]) == {"F": "escalate", "X": "escalate"}


def test_a_stray_that_comes_in_a_later_run_replaces_the_suggested_break():
    assert answers(orders=[order("ORD-1", 500)], firm=[fill("F", "ORD-1", 100, "10.00", 1)]) == {"F": "suggest-break"}
    assert set(answers(exchange=[fill("X", "ORD1", 100, "10.00", 1)]).values()) == {"suggest-match ORD-1"}


def test_a_rival_that_comes_later_withdraws_the_suggested_match():
    damaged(written="")
    tier.run()
    found = answers(exchange=[fill("X9", "", 100, "10.00", 1)])
    assert (found["X9"], found["F-ORD-1001"]) == ("escalate", None)


def test_new_facts_get_a_new_suggestion_and_the_person_keeps_the_exception():
    answers(orders=[order("A", 500)], firm=[fill("F", "A", 100, "10.00", 1)])
    reconcile(exchange=[fill("X", "A", 100, "10.00", 3601)])
    assert (holding("F").tier, said(holding("F"))) == ("human", None)
    tier.run()
    assert said(holding("F")) == "suggest-match A"


@pytest.mark.parametrize("seed", range(3))
def test_crowds_of_look_alikes_with_counted_ids_draw_no_wrong_match(seed):
    random = Random(seed)
    damages = [str.lower, "DC/{}".format, "{}-R".format, "X{}".format, lambda name: name.replace("-", ""), lambda _: ""]
    books, truth = {"orders": [], "firm": [], "exchange": []}, {}
    for number in range(95, 395):
        name, at = f"ALGO-{number}", number // 12
        books["orders"].append(order(name, 500))
        pair = {side: fill(f"{side}{number}", name, 100, "10.00", at) for side in ("firm", "exchange")}
        if random.random() < 0.25:
            odd = pair[random.choice(list(pair))]
            odd["client_order_id"] = random.choice(damages)(name)
            truth[odd["exec_id"]] = (f"suggest-match {name}", bool(odd["client_order_id"]))
        elif random.random() < 0.1:
            books["exchange"].append(fill(f"stranger{number}", f"OTHER-{number}7", 100, "10.00", at))
            truth[f"stranger{number}"] = (None, False)
        for side, row in pair.items():
            books[side].append(row)
    found = answers(**books)
    for exec_id, (right, must_be_found) in truth.items():
        assert found[exec_id] == right or not (must_be_found or "match" in found[exec_id]), exec_id


def test_a_break_states_what_is_at_stake():
    answers(orders=[order("A", 500)], exchange=[fill("X", "A", 100, "10.25", 1)])
    assert said(holding("X")) == "suggest-break"
    assert "position changes by 100 and cash by -1025" in holding("X").suggestion["reason"]


def test_encodings_are_recognised():
    configure(instruments={"ES": {"type": "future", "multiplier": 50}})
    gbp, coin = {"symbol": "VOD", "currency": "GBP", "price": "0.7215"}, {"symbol": "ETH-USD", "qty": "2"}
    legs = [{"price": "10.01"}, {"price": "10.02", "qty": 200, "at": 2}]
    rows = {
        "symbol": ([{"symbol": "BTC/USD"}], [{"symbol": "XXBTZUSD"}]),
        "price-scale": ([gbp], [{"price": "72.15"}]),
        "symbol price-scale": ([gbp], [{"symbol": "VOD LN Equity", "price": "72.15"}]),
        "contract-size": ([{"qty": 3, "symbol": "ESH7"}], [{"qty": 150}]),
        "hour-shift": ([{"at": 5 * 3600}, {"at": 5 * 3600 + 40}], [{"at": "0.02"}, {"at": 40}]),
        "rounded-average": (legs, [{"qty": 300, "price": "10.02", "at": 2}]),
        "hour-shift rounded-average": (legs, [{"qty": 300, "price": "10.01", "at": 7202}]),
        "fee": ([coin], [{"qty": "1.9985", "fee": "0.0015", "fee_currency": "ETH"}]),
        "spread": (
            [{"symbol": "FLY", "qty": 5, "price": "-0.5"}],
            [
                {"symbol": "H", "qty": 5, "price": "97"},
                {"symbol": "M", "qty": 10, "price": "98", "side": "sell"},
                {"symbol": "U", "qty": 5, "price": "98.5"},
            ],
        ),
    }
    assert on_separate_orders(rows) == {name: name for name in rows}


def test_errors_that_look_like_encodings_are_breaks():
    legs = [{"price": "10.01"}, {"price": "10.02", "qty": 200, "at": 2}]

    def calendar(at, near):
        return [{"symbol": "H", "price": near, "at": at}, {"symbol": "M", "price": "98", "side": "sell", "at": at}]

    rows = {
        "another share class": ([{"symbol": "BRK.A"}], [{"symbol": "BRK.B"}]),
        "another spelling and price": ([{"symbol": "VOD"}], [{"symbol": "VOD.L", "price": "10.01"}]),
        "a slipped point in dollars": ([{}], [{"price": "1000.00"}]),
        "a slipped zero": ([{}], [{"qty": 1000}]),
        "two slipped zeros": ([{"symbol": "BOLT"}], [{"qty": 10000}]),
        "another hour and account": (
            [{"account": "P1"}, {"account": "P2", "at": 9}],
            [{"account": "P2", "at": 3601}, {"account": "P2", "at": 3609}],
        ),
        "an average with another fee": (
            [leg | {"fee": 1} for leg in legs],
            [{"qty": 300, "price": "10.0167", "at": 2, "fee": 90}],
        ),
        "another month's description": ([{"symbol": "ESH7"}], [{"symbol": "JUN 27 EMINI S&P 500"}]),
        "double": ([{}], [{"qty": 200}]),
        "two slipped zeros beside a right fill": ([{}, {"at": 9}], [{}, {"at": 9, "qty": 1}]),
        "an hour and a minute": ([{}], [{"at": 3661}]),
        "a whole day": ([{}], [{"at": 86401}]),
        "an average a tick out": (legs, [{"qty": 300, "price": "10.03", "at": 2}]),
        "an average that merely ends in a zero": (legs, [{"qty": 300, "price": "10", "at": 2}]),
        "a fee in cash": ([{}], [{"qty": 99, "fee": "1", "fee_currency": "USD"}]),
        "legs at the wrong price": ([{"symbol": "H-M", "price": "-1"}], calendar(1, "97.25")),
        "leg errors that cancel": (
            [{"symbol": "H-M", "price": "-1"}, {"symbol": "H-M", "price": "-1", "at": 9}],
            calendar(1, "97.25") + calendar(9, "96.75"),
        ),
    }
    assert on_separate_orders(rows) == dict.fromkeys(rows, "suggest-break")


def test_a_description_with_the_contracts_series_is_suggested_but_not_verified():
    rows = {
        "future": ([{"symbol": "ESH7"}], [{"symbol": "MAR 27 EMINI S&P 500"}]),
        "option": ([{"symbol": "ACME  270115C00250000"}], [{"symbol": "CALL ACME CORP JAN 15 2027 250.00"}]),
    }
    assert on_separate_orders(rows) == dict.fromkeys(rows, "suggest-match")
    assert not any(case.suggestion.get("verified") for case in Case.objects.all())


def test_symbols_are_alike_only_in_spelling():
    alike = ["BRK.B|BRK B", "XNAS:AAPL|AAPL", "0700.HK|700", "ESH7|ESH27", "btcusdt|BTC-USDT", "/NQM7|NQM7"]
    apart = ["GOOG|GOOGL", "BRK|BRK.B", "BTC-USDT|BTC-USDT-SWAP", "BTC-USD|BTC-USDT", "ESH7|ESH7-ESM7", "ESH7|ESH8"]
    assert [pair for pair in alike + apart if spelled_alike(*pair.split("|"))] == alike
