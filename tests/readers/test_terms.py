"""What a row says of its instrument, its charges and its dates."""

import json
from datetime import date

import pytest

from tests.readers.reading import HEADER, NOON, fills_with, fix, loaded, refusal, sent, us

ROW = f"XNYS,ACME,buy,10,20,{NOON}"
FILL = "35=8|150=F|11=A|37=O1|17=E1|54=1|32=10|31=2.5"
DAY_US = 86_400_000_000


def row_of(headers, cells, *columns, kind="exchange", **options):
    result = loaded(f"{HEADER},{headers}\n{ROW},{cells}\n", kind, **options)
    assert result.reasons == []
    return result.fills.select(columns).row(0)


def tags_of(body, *columns):
    result = loaded(fix(f"{FILL}|{body}"))
    assert result.reasons == []
    return result.fills.select(columns).row(0)


def test_a_series_is_read_from_columns_of_its_own():
    found = row_of("Exp,Strike Price,Call/Put,Contract Size,Asset Class", "17 APR 26,50,P,100,OPT", *SERIES)
    assert found == ("2026-04-17", "50", "put", "100", "option")


SERIES = ("expiry", "strike", "put_call", "multiplier", "instrument_type")


def test_an_expiry_is_a_day_a_month_or_a_week():
    spelled = {"20270115": "2027-01-15", "1/15/27": "2027-01-15", "270115": "2027-01-15", "15JAN27": "2027-01-15"}
    spelled |= {"202703": "2027-03", "20270300": "2027-03", "MAR 27": "2027-03", "March 2027": "2027-03"}
    spelled |= {"202703w2": "2027-03-w2", "17 APR 26 (Weeklys)": "2026-04-17", "0": None, "GTC": None}
    result = loaded(fills_with("expiry", *spelled, "soon"))
    assert result.fills["expiry"].to_list() == list(spelled.values())
    assert result.reasons == ["expiry 'soon' is neither a date nor a month"]


def test_an_orders_expiry_is_its_contracts_only_where_the_row_shows_a_contract():
    rows = "".join(f"V,A,ACME,buy,1,{NOON},2026-04-17,{strike}\n" for strike in ("50", ""))
    orders = loaded(f"venue,client_order_id,symbol,side,qty,time,Expiry,Strike\n{rows}", "orders").orders
    assert orders["expiry"].to_list() == ["2026-04-17", None]


def test_a_multiplier_that_is_not_positive_names_its_row():
    result = loaded(fills_with("multiplier", "50", "0", "-1", ""))
    assert result.fills["multiplier"].to_list() == ["50", None]
    assert result.rejects.select("line", "reason").rows() == [(n, "multiplier is not above zero") for n in (3, 4)]


@pytest.mark.parametrize(
    ("name", "written", "code", "wrong"),
    [
        ("isin", "us0378331005", "US0378331005", "US0378331006"),
        ("cusip", "37833100", "037833100", "037833101"),
        ("sedol", "263494", "0263494", "0263495"),
    ],
)
def test_a_code_with_a_wrong_check_digit_names_its_row(name, written, code, wrong):
    result = loaded(fills_with(name, written, wrong))
    assert result.fills[name].to_list() == [code]
    assert (result.rejects["line"].to_list(), "check digit" in result.reasons[0]) == ([3], True)


def test_a_code_stands_in_for_a_missing_symbol():
    fills = loaded(f"ISIN,side,qty,price,time\nUS0378331005,buy,1,2,{NOON}\n").fills
    assert fills.select("symbol", "isin").rows() == [("US0378331005", "US0378331005")]


@pytest.mark.parametrize(
    ("headers", "cells", "charges"),
    [
        ("Fee", "2.00", (None, None, "2.00")),
        ("Commission", "2.00", ("2.00", None, "2.00")),
        ("Commission,SEC Fee,TAF", "-3.50,-0.70,-0.05", ("-3.50", "-0.75", "-4.25")),
        ("Commission,Fees", "2,0.26", ("2", "0.26", "2.26")),
        ("Commission,Total Fees", "2,2.26", ("2", "0.26", "2.26")),
        ("commission,other_fees,fee", "2,0.26,2.26", ("2", "0.26", "2.26")),
        ("Commission,Net of Fees", "2,198", ("2", None, "2")),
    ],
)
def test_charges_add_up_to_the_fee(headers, cells, charges):
    assert row_of(headers, cells, "commission", "other_fees", "fee") == charges


def test_a_fee_may_carry_its_unit():
    fills = loaded(fills_with("Fee", "0.003 LTC", "0.0001BNB", "USD 1.50", "1e-5")).fills
    assert fills.select("fee", "fee_currency").rows() == [
        ("0.003", "LTC"),
        ("0.0001", "BNB"),
        ("1.50", "USD"),
        ("0.00001", None),
    ]


def test_a_charge_that_cannot_be_read_is_counted_and_leaves_the_total_unknown():
    result = loaded(f"{HEADER},Commission,SEC Fee,TAF\n{ROW},2,waived,0.1\n{ROW},2,0.5,0.1\n")
    assert result.fills.select("commission", "fee").rows() == [("2", None), ("2", "2.6")]
    assert (result.reasons, result.notes.unread) == ([], {"other_fees": 1})


def test_a_fee_that_reads_two_ways_is_left_unread_rather_than_asked_about():
    assert row_of("Fee", '"1,234"', "fee") == (None,)


def test_a_gross_amount_has_no_sign_and_a_net_one_is_not_read():
    assert row_of("Net Amount,Principal", "-201,-200", "amount") == ("200",)
    assert row_of("Net Amount", "-201", "amount") == (None,)


def test_a_files_dates_share_one_order():
    found = row_of("Trade Date,Settle Date", "03/12/2026,03/13/2026", "trade_date", "settle_date")
    assert found == (date(2026, 3, 12), date(2026, 3, 13))
    assert "date_order" in refusal(f"{HEADER},Settle Date\n{ROW},03/04/2026\n")


def test_a_row_keeps_the_zone_in_which_it_was_written():
    data = fills_with("time", "2026-03-02T19:15:00-05:00", "2026-07-01 09:00:00", NOON)
    assert loaded(data, timezone="Europe/London").fills["utc_offset_s"].to_list() == [-18_000, 3600, None]


def test_a_plain_file_with_dates_and_no_ids_needs_no_option():
    fills = loaded("Date,Symbol,Side,Qty,Price\n2026-03-16,ACME,buy,1,2\n").fills
    assert fills.select("venue", "trade_date", "valid_us", "resolution_us", "no_order_ids").rows() == [
        ("unnamed", date(2026, 3, 16), us("2026-03-16T12:00Z"), DAY_US, True)
    ]


def test_a_file_has_order_ids_if_it_has_a_column_for_them_that_is_not_the_brokers_own():
    assert row_of("Order ID", "", "no_order_ids") == (None,)
    assert row_of("Order ID", "7", "no_order_ids", own_order_ids=True) == (True,)


@pytest.mark.parametrize("when", ["12/14/2026,", "2026-12-14 00:00:00,", "12/14/2026,19:15:00"])
def test_a_statement_is_placed_by_its_trade_date_under_its_clearers_name(when):
    data = f"Reference,Exchange,Trade Date,Time,B/S,Symbol,Quantity,Price\nR1,NYSE,{when},B,ACME,1,2\n"
    columns = ("venue", "exec_id", "trade_date", "resolution_us")
    assert loaded(data, "clearing").fills.select(columns).rows() == [("clearing", "R1", date(2026, 12, 14), DAY_US)]
    assert loaded(data, "clearing", venue="NORTH").fills["venue"].to_list() == ["NORTH"]


def test_a_statement_with_no_trade_date_is_refused():
    assert "no trade date" in refusal("Settle Date,B/S,Symbol,Quantity,Price\n2026-12-15,B,ACME,1,2\n", "clearing")


def test_a_give_up_is_read_from_the_rows_type():
    assert row_of("Trade Type", "Give-up", "give_up") == ("out",)


def test_a_quarantined_row_can_be_corrected_without_losing_its_terms():
    data = f"{HEADER},Commission,SEC Fee,Settle Date\nXNYS,ACME,buy,x,20,2026-03-02T19:00:00-05:00,2,0.5,03/13/2026\n"
    fields = json.loads(loaded(data).rejects["fields"][0]) | {"qty": "10", "commission": "3"}
    columns = ("fee", "settle_date", "utc_offset_s", "no_order_ids")
    assert loaded(json.dumps([fields])).fills.select(columns).rows() == [("3.5", date(2026, 3, 13), -18_000, True)]


@pytest.mark.parametrize(
    ("tags", "series"),
    [
        ("167=OPT|541=20270115|201=1|202=50|231=100", ("2027-01-15", "50", "call", "100", "option")),
        ("167=OPT|200=202701|205=8|201=0|202=50", ("2027-01-08", "50", "put", None, "option")),
        ("461=OPASPS|200=202701|202=50", ("2027-01", "50", "put", None, "option")),
        ("167=FUT|200=202702|541=20270120", ("2027-02", None, None, None, "future")),
        ("423=1", (None, None, None, None, "bond")),
    ],
)
def test_fix_gives_the_series_of_fills_and_of_orders(tags, series):
    assert tags_of(f"55=ACME|{tags}", *SERIES) == series
    assert loaded(sent(f"35=D|11=A|55=ACME|54=1|38=1|{tags}"), "firm").orders.select(SERIES).row(0) == series


def test_fix_gives_a_share_class_codes_and_dates():
    found = tags_of(
        "55=BRK|65=B|48=084670702|22=1|75=20260302|64=20260303", "symbol", "cusip", "trade_date", "settle_date"
    )
    assert found == ("BRK.B", "084670702", date(2026, 3, 2), date(2026, 3, 3))


@pytest.mark.parametrize(
    ("tags", "currencies"),
    [
        ("55=USD/JPY|167=FOR|15=USD", ("fx", "JPY", "USD")),
        ("55=EURUSD|15=USD", ("fx", "USD", "USD")),
        ("55=BTC-USD|15=BTC", (None, "USD", "BTC")),
        ("55=BTC-USD|15=USD", (None, "USD", None)),
        ("55=EUR/USD|167=FUT|15=USD", ("future", "USD", None)),
    ],
)
def test_in_fx_tag_15_is_the_currency_of_the_quantity(tags, currencies):
    assert tags_of(tags, "instrument_type", "currency", "qty_currency") == currencies


@pytest.mark.parametrize(
    ("tags", "charges"),
    [
        ("12=1.5", ("1.5", None, "1.5", None)),
        ("12=0.005|13=1|479=EUR", ("0.05", None, "0.05", "EUR")),
        ("12=0.05|13=2", (None, None, None, None)),
        ("12=1|136=2|137=0.25|138=USD|139=1|137=0.01|139=4|891=1", ("1", "0.35", "1.35", "USD")),
        ("12=3|2639=2|2640=1|2642=3|2640=2|2642=3", ("3", None, "3", None)),
        ("12=1|479=USD|136=1|137=5|138=GBP", ("1", None, None, "USD")),
        ("136=1|137=free", (None, None, None, None)),
    ],
)
def test_fix_gives_commission_and_other_charges(tags, charges):
    assert tags_of(f"55=ACME|{tags}", "commission", "other_fees", "fee", "fee_currency") == charges


def test_a_yield_is_not_a_price():
    assert tags_of("55=B|423=9|669=90.25", "price", "percent_of_par") == ("90.25", True)
    assert "yield" in loaded(fix(f"{FILL}|55=B|423=9")).reasons[0]
    assert "yield" in loaded(f"{HEADER},Price Type\n{ROW},Yield\n").reasons[0]
