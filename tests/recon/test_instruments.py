from decimal import Decimal

import pytest

from recon.domain.fills import Valuation
from recon.domain.instruments.directory import Description, Directory
from recon.domain.instruments.table import Instrument

APPLE, MICROSOFT = "US0378331005", "US5949181045"
SANOFI, SANTANDER = "FR0000120578", "ES0113900J37"


def row(written):
    return Description(written, 2026) if isinstance(written, str) else Description(year=2026, **written)


def names(*written, table=None):
    rows = list(map(row, written))
    forwards, backwards = (Directory(table or {}, order) for order in (rows, rows[::-1]))
    assert list(map(forwards.identify, rows)) == list(map(backwards.identify, rows))
    return [forwards.identify(each).name for each in rows]


ALIKE = {
    "ACME  270115C00250000": [
        *("ACME270115C00250000", "O:ACME270115C00250000", ".ACME270115C250", "ACME 15JAN27 250 C"),
        *("ACME 15 Jan 2027 250.00 Call", "ACME Jan 15 2027 $250 CALL", "ACME US 01/15/27 C250 Equity"),
        {"symbol": "ACME", "expiry": "2027-01-15", "strike": "250.00", "put_call": "call"},
        {"symbol": "ACME  270115C00250000", "expiry": "2027-01-15", "strike": "250", "put_call": "call"},
    ],
    "BRKB  270115P00002500": ["BRK.B 15JAN27 2.5 P", "BRKB270115P00002500"],
    "ESH7": ["/ESH27", "ESH2027", "esh7", "ES MAR27", "ES 03-27", {"symbol": "ES", "expiry": "2027-03-19"}],
    "CLG7": [{"symbol": "CLG7", "expiry": "2027-01-20"}, {"symbol": "CL", "expiry": "2027-02"}],
    "6EZ6": ["/6EZ26"],
    "BRK.B": ["BRK/B", "BRK B", "BRK-B"],
    "EUR/USD": ["EURUSD", "EUR.USD", "eur_usd"],
    "BTC-USDT": ["BTC/USDT", "btc_usdt"],
}


@pytest.mark.parametrize("name", ALIKE)
def test_spellings_that_can_mean_only_one_thing_have_one_name(name):
    assert set(names(name, *ALIKE[name])) == {name}


def test_whatever_may_be_another_instrument_keeps_another_name():
    different = [
        *("ACME", "ACME 15JAN27 250 C", "ACME 15JAN27 250 P", "ACME 15JAN27 255 C", "ACME 22JAN27 250 C"),
        *("ACME1 15JAN27 250 C", "BRK", "BRK.A", "BRK.B", "BRKB", "BACpB", "BACPB", "ES", "ESH7", "ESM7", "ESH8"),
        *("CLZ27", "CLZ37", "BTCUSD", "BTC-USD", "USD/EUR", "EUR/USD", "ESH7 C6000", "ESH7-ESM7"),
        {"symbol": "ESH7", "expiry": "2027-03-19", "strike": "6000", "put_call": "put"},
        {"symbol": "T", "expiry": "2034-02-15", "instrument_type": "bond"},
        {"symbol": "T", "expiry": "2034-02-28", "instrument_type": "bond"},
    ]
    assert len(set(names(*different))) == len(different)


def test_rows_that_share_a_code_take_the_ticker():
    rows = [
        {"symbol": "AAPL", "isin": APPLE},
        {"symbol": "APPLE INC", "cusip": "037833100"},
        {"symbol": "AAPL", "sedol": "2046251"},
        {"symbol": "APPLE ORD", "sedol": "2046251"},
        *("APPLE INC", APPLE, "037833100"),
    ]
    assert set(names(*rows)) == {"AAPL"}
    assert set(names({"symbol": "VOD", "isin": "GB00BH4HKS39"}, {"symbol": "VODAFONE", "sedol": "BH4HKS3"})) == {"VOD"}


def test_one_wrong_code_does_not_join_two_companies():
    rows = [{"symbol": "F", "isin": APPLE}, {"symbol": "F", "isin": MICROSOFT}, {"symbol": "MSFT", "isin": MICROSOFT}]
    assert names(*rows, "F", "MSFT")[-2:] == ["F", "MSFT"]


def test_the_code_of_an_underlying_does_not_join_its_options():
    options = [{"symbol": f"AAPL 15JAN27 {strike} C", "isin": APPLE} for strike in (250, 255)]
    assert len(set(names({"symbol": "AAPL", "isin": APPLE}, *options))) == 3


def test_a_placeholder_is_no_code():
    assert names({"symbol": "A", "cusip": "000000000"}, {"symbol": "B", "cusip": "000000000"}) == ["A", "B"]


def test_the_table_names_aliases_and_codes():
    table = {"ESH27": Instrument(aliases=("Mar 27 Emini S&P 500",)), "Apple": Instrument(isin=APPLE)}
    assert names("MAR 27 EMINI S&P 500", {"symbol": "AAPL", "cusip": "037833100"}, table=table) == ["ESH7", "Apple"]


@pytest.mark.parametrize(
    "symbol", ["QQZH7", "/ES", "CL=F", "MAR 27 EMINI S&P 500", "GBUJ9 C1335", "BTC-27MAR26-60000-C", "ESH7-ESM7"]
)
def test_a_symbol_that_looks_like_a_contract_is_of_unknown_size(symbol):
    assert Directory({}, ()).identify(row(symbol)).valuation == Valuation.UNKNOWN


@pytest.mark.parametrize("symbol", ["AAPL", "7203", "0700.HK", "BRK.B", "MAR", "PETR4", "BTC-USD", APPLE, "3M CO"])
def test_a_share_or_coin_has_a_multiplier_of_one(symbol):
    identity = Directory({}, ()).identify(row(symbol))
    assert (identity.multiplier, identity.valuation) == (1, Valuation.PRICED)


def test_the_row_of_a_root_sizes_its_contracts_but_a_shares_row_does_not():
    directory = Directory(
        {"ES": Instrument(type="future", multiplier=Decimal(50)), "ACME": Instrument(multiplier=Decimal(1))}, ()
    )
    assert [directory.identify(row(symbol)).multiplier for symbol in ("ESM7", "ACME 15JAN27 250 P")] == [50, 100]
