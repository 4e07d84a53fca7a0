import pytest

from escalation.models import Case
from escalation.operations import settling
from escalation.queries import risk
from recon.operations import batch_status
from tests.books import configure, exceptions, fill, order, reconcile
from tests.escalation.stories import faults
from tests.recon.terms.desk import causes, figures, load, trade
from tests.recon.test_instruments import APPLE, SANOFI, SANTANDER

pytestmark = pytest.mark.django_db

WORTH = {
    "a column": ({"symbol": "CLG7", "multiplier": 1000, "qty": 300, "price": "70"}, "21000000"),
    "a gross amount": ({"symbol": "GCJ7", "amount": "530010.00", "qty": 2, "price": "2650.05"}, "530010"),
    "an amount that omits the multiplier": ({"symbol": "ACME 15JAN27 250 P", "amount": "1000"}, "100000"),
    "an amount in another currency": ({"symbol": "SAP", "amount": "1083.20"}, "1000"),
    "a listed option": ({"symbol": "ACME  270115C00250000"}, "100000"),
    "an adjusted option": ({"symbol": "ACME1 270115C00250000", "multiplier": 150}, "150000"),
    "a bond's coupon and maturity": ({"symbol": "T 4 02/15/34", "qty": 1000000, "price": "99.5"}, "995000"),
    "pence": ({"symbol": "VOD", "currency": "GBX", "price": "7250", "amount": "7250"}, "7250"),
    "cents a bushel": ({"symbol": "ZCH7", "currency": "USd", "qty": 1, "price": "450", "multiplier": 5000}, "22500"),
}


def test_value_is_quantity_times_price_times_multiplier():
    load(*(trade(name, theirs=[], **row) for name, (row, _) in WORTH.items()))
    assert {name: figures(name)[0] for name in WORTH} == {name: value for name, (_, value) in WORTH.items()}
    assert not Case.objects.filter(valuation="unknown")


def test_the_table_outranks_a_row_and_changes_no_quantity():
    configure(instruments={"ESH7": {"multiplier": 50, "aliases": ["MAR 27 EMINI"]}})
    load(trade("A", {"multiplier": 5}, {"symbol": "MAR 27 EMINI", "price": "6001"}, symbol="ESH7", qty=4, price="6000"))
    case = Case.objects.get()
    assert (case.qty, case.price, figures("A")) == (4, 6001, ("1200200", "0", "-200"))


def test_an_inverse_contract_is_worth_its_quantity():
    configure(instruments={"BTCUSD": {"type": "inverse"}})
    coin = {"symbol": "BTCUSD", "qty": 1200, "price": "60000"}
    load(trade("A", ours=[], **coin), trade("B", theirs={"price": "60600"}, **coin))
    assert figures("A") == ("1200", "1200", "-1200")
    assert figures("B") == ("1200", "0", "-11.88118812")
    assert Case.objects.get(unknown_id="A").worth.risk == 1200


def test_a_contract_of_unknown_size_is_above_every_threshold_until_any_record_gives_it():
    load(trade("A", theirs=[], symbol="QQZH7", qty=1, price="0.5"))
    assert (Case.objects.get().queue, Case.objects.get().crossed) == ("size", ["size", "risk", "complexity"])
    later = reconcile(exchange=[fill("X", "B", 1, 1, 9, venue="OTHER", symbol="/QQZH27", multiplier=20)])
    case = Case.objects.get(client_order_id="A")
    assert (case.value, case.queue, faults()) == (10, "below-threshold", [])
    batch_status.withdraw(later.receipts[0].batch, "system", "Not ours")
    settling.settle()
    assert (Case.objects.get(client_order_id="A").valuation, faults()) == ("unknown", [])


def test_a_new_row_of_the_table_values_open_exceptions_again_and_ties_out_its_aliases():
    load(trade("A", theirs=[], symbol="CLG7"), trade("B", theirs={"symbol": "CRUDE FEB"}, symbol="CLG7"))
    configure(instruments={"CL": {"type": "future", "multiplier": 1000}, "CLG7": {"aliases": ["CRUDE FEB"]}})
    assert (list(causes()), figures("A")[0], faults()) == (["A"], "1000000", [])


def test_a_code_that_comes_later_joins_two_names():
    assert load(trade("A", {"symbol": "AAPL"}, {"symbol": "APPLE INC"})) == ["missing-pair instrument"]
    assert load(trade("B", {"symbol": "AAPL", "isin": APPLE}, {"symbol": "APPLE INC", "cusip": "037833100"})) == []
    assert faults() == []


def test_one_symbol_is_not_one_instrument_where_the_records_contradict_it():
    load(
        trade("other company", {"isin": SANOFI}, {"isin": SANTANDER}, symbol="SAN"),
        trade("either company", None, {"isin": SANTANDER}, symbol="SAN"),
        trade("other day", {"expiry": "2027-03-17"}, {"expiry": "2027-03-18"}, symbol="CA"),
        trade("month and day", {"expiry": "2027-03"}, {"expiry": "2027-03-18"}, symbol="CA"),
        trade("other month", {"expiry": "2027-03"}, {"expiry": "2027-06"}, symbol="ES"),
        trade("other size", {"multiplier": 5}, {"multiplier": 50}, symbol="NQH7"),
    )
    assert causes() == dict.fromkeys(["other company", "other day", "other month", "other size"], "instrument")
    assert figures("other size") == ("50000", "0", "-45000")


def test_risk_shows_both_positions_where_the_symbols_differ():
    load(trade("A", {"symbol": "GOOG"}, {"symbol": "GOOGL"}))
    assert {line["symbol"]: line["net_position"] for line in risk.state("symbol")} == {"GOOG": -100, "GOOGL": 100}


@pytest.mark.parametrize(
    "ours", [{"currency": "GBP", "price": "25"}, {"currency": "", "price": "25"}, {"currency": ""}]
)
def test_marked_pence_are_pounds(ours):
    assert load(trade("A", ours, currency="GBp", price="2500")) == []


def test_a_scale_that_converted_pence_does_not_do_so_twice():
    configure(sources=[{"price_scales": {"*": "0.01"}}])
    assert load(trade("A", {"currency": "GBP", "price": "25"}, currency="GBp", price="2500")) == []


def test_contract_sizes_on_the_firms_side_scale_its_orders_and_are_not_applied_twice():
    option = {"symbol": "ACME  270115C00250000"}
    configure(sources=[{"side": "trading-system", "contract_sizes": {option["symbol"]: 100}}])
    reconcile(
        orders=[order("A", 4, **option), order("B", 4, **option)],
        firm=[fill("F1", "A", 4, 2, 1, **option), fill("F2", "B", 4, 2, 1, **option)],
        exchange=[fill("X1", "A", 400, 2, 1, **option)],
    )
    assert (exceptions(), figures("B")[0]) == (["missing-pair no-exchange-fill"], "800")


@pytest.mark.parametrize("allowed", [{"ticks": 1}, {"basis_points": "0.5"}, {"cash": 50}])
def test_a_price_tolerance_is_in_ticks_basis_points_or_cash(allowed):
    configure(sources=[{"price_tolerance": allowed}], instruments={"ES": {"multiplier": 50, "tick_size": "0.25"}})
    future = {"symbol": "ESH7", "qty": 4, "price": "6000"}
    load(trade("A", theirs={"price": "6000.25"}, **future), trade("B", theirs={"price": "6000.50"}, **future))
    assert causes() == {"B": "price"}
