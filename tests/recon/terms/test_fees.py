from random import Random

import pytest

from recon.domain.book import Grace
from recon.domain.fold import fold
from recon.domain.settings import Settings, parse
from tests.books import configure, fill, order, reconcile
from tests.escalation.stories import faults
from tests.recon.model.engines import InMemory
from tests.recon.terms.desk import causes, figures, load, trade

pytestmark = pytest.mark.django_db


def charged(name, ours, theirs, **both):
    return trade(name, {"fee": ours}, {"fee": theirs}, **both)


def test_a_fee_is_worth_its_difference_as_cash():
    load(charged("A", "2.00", "2000.00"), charged("cent", "2.00", "2.01"), charged("two cents", "2.02", "2.00"))
    assert causes() == {"A": "fee", "two cents": "fee"}
    assert (figures("A"), figures("two cents")) == (("1998", "0", "-1998"), ("0.02", "0", "0.02"))


def test_fees_are_compared_over_the_group_with_a_minor_unit_a_row():
    legs = [{"fee": "1.17", "at": at} for at in (1, 2, 3)]
    load(*(trade(fee, legs, {"qty": 300, "at": 3, "fee": fee}) for fee in ("3.48", "3.47")))
    load(charged("yen", "100", "101", currency="JPY"), charged("coin", "0.001", "0.002", fee_currency="BNB"))
    assert causes() == {"3.47": "fee", "coin": "fee"}


@pytest.mark.parametrize(
    ("ours", "theirs", "cash"),
    [
        ({"Commission": "3.50"}, {"Commission": "3.50", "SEC Fee": "0.70"}, None),
        ({"Commission": "3.50"}, {"Commission": "4.50", "SEC Fee": "0.70"}, "-1"),
        ({"fee": "4.20"}, {"Commission": "3.50", "SEC Fee": "0.70"}, None),
        ({"fee": "9"}, {"Commission": "3.50", "SEC Fee": "0.70"}, "4.8"),
        ({"Commission": "3.50", "SEC Fee": "0.20"}, {"Commission": "3.50", "SEC Fee": "0.70"}, "-0.5"),
        ({"Commission": "3.50", "SEC Fee": "0"}, {"Commission": "3.50", "SEC Fee": "0.70"}, None),
    ],
)
def test_like_is_compared_with_like(ours, theirs, cash):
    assert (figures("A")[2] if load(trade("A", ours, theirs)) else None) == cash


def test_a_column_of_zeros_states_nothing_but_a_zero_among_fees_does():
    assert load(charged("A", "2", "0.00"), charged("B", "3", "0")) == []
    load(charged("C", "2", "0"), charged("D", "3", "3"))
    assert causes() == {"C": "fee"}


@pytest.mark.parametrize("firms_sign", [1, -1])
def test_a_file_may_write_charges_as_negative_and_a_rebate_has_the_other_sign(firms_sign):
    rows = {"charge": (2, -2), "another": (3, -3), "rebate": (-1, 1), "rebate charged": (-1, -1)}
    load(*(charged(name, firms_sign * ours, theirs) for name, (ours, theirs) in rows.items()))
    assert (causes(), figures("rebate charged"), faults()) == ({"rebate charged": "fee"}, ("2", "0", "-2"), [])
    load(charged("alone on a later day", -firms_sign, -1))
    assert "alone on a later day" in causes()


def test_a_setting_says_how_charges_are_written():
    configure(sources=[{"side": side, "charges_are": "positive"} for side in ("exchange", "trading-system")])
    load(charged("A", "-1", "-3"))
    assert figures("A")[2] == "2"


def test_one_number_in_two_currencies_is_not_one_fee():
    assert load(trade("A", {"fee_currency": "USD"}, {"fee_currency": "CHF"}, fee="2")) == ["missing-pair fee"]


def test_a_fee_is_added_to_what_else_is_wrong_with_its_order():
    load(trade("A", [{"fee": "2"}, {"at": 9}], {"fee": "5"}))
    assert (causes(), figures("A")) == ({"A": "no-exchange-fill fee"}, ("1003", "-100", "997"))


@pytest.mark.parametrize("allowed", [{"cash": "0.5"}, {"per_unit": "0.005"}, {"basis_points": 5}])
def test_a_fee_tolerance_is_in_cash_per_unit_or_in_basis_points(allowed):
    configure(sources=[{"fee_tolerance": allowed}])
    load(charged("within", "2", "2.50"), charged("beyond", "2", "2.55"))
    assert causes() == {"beyond": "fee"}


def test_fees_are_checked_against_a_tariff_where_the_firm_states_none():
    configure(sources=[{"tariff": {"per_unit": "0.005", "minimum": 1}}])
    load(
        trade("rate", theirs={"fee": "-5"}, qty=1000),
        trade("minimum", theirs={"fee": "-1"}),
        trade("minimum once", [{}, {"at": 9}], [{"fee": "-1"}, {"fee": "0", "at": 9}]),
        trade("too much", theirs={"fee": "-8"}, qty=1000),
    )
    assert (causes(), figures("too much")) == ({"too much": "fee"}, ("3", "0", "-3"))


def test_a_correction_ends_a_fee_break():
    load(charged("A", "2", "2000"))
    reconcile(exchange=[fill("X2", "A", 100, 10, 5, action="correct", ref_exec_id="E-A", fee="2")])
    assert causes() == {}


def test_a_fee_that_cannot_be_read_costs_no_fill():
    assert load(charged("A", "2", "see note"), charged("B", "2", "2")) == []


@pytest.mark.parametrize("seed", range(6))
def test_the_columnar_screen_passes_no_group_that_disagrees(seed):
    random = Random(seed)
    choices = {
        "account": ["P1", "P1", "P1", "P2", ""],
        "Commission": ["1.00", "1.00", "1.00", "1.01", "1.03", "0", ""],
        "SEC Fee": ["0.10", "0.10", "0.30", "0", ""],
        "fee_currency": ["USD", "USD", "", "", "", "EUR"],
        "settle_date": ["2026-06-04", "2026-06-04", "2026-06-05", ""],
        "multiplier": ["50", "50", "5", ""],
    }
    columns = {side: random.sample(sorted(choices), 4) for side in ("firm", "exchange")}
    rows = []
    for number in range(150):
        rows.append(("orders", order(f"O{number}", 1000)))
        for side, legs in zip(columns, random.choice([(1, 1), (2, 1), (1, 4)]), strict=True):
            for leg in range(legs):
                terms = {column: random.choice(choices[column]) for column in columns[side]}
                rows.append((side, fill(f"{side}{number}-{leg}", f"O{number}", 100 // legs, 10, 1, **terms)))
    engine = InMemory(parse({"sources": [{"tariff": {"minimum": 1}}] * (seed % 2)}, Settings, "settings"))
    engine.load(rows)
    screened, plain = (fold(engine.book_set(), Grace(), screened=each) for each in (True, False))
    assert 0 < len(plain.findings) < 150
    assert screened.fills["state"].equals(plain.fills["state"])
