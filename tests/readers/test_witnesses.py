"""A reading must not be contradicted by the rest of its file."""

import io
import json
from datetime import datetime

import pytest
import xlsxwriter

from readers.files import read
from readers.options import ReadOptions
from readers.questions import Unanswered
from tests.readers.reading import HEADER, NOON, figures, fills_with, loaded, refusal, us

START = "Order ID,Time,Symbol,Side"


def table(headers, *rows):
    """Each row is an order id, a side and the cells under `headers`."""
    lines = ["{},{},ACME,{}".format(row.split(",")[0], NOON, row.partition(",")[2]) for row in rows]
    return "\n".join([f"{START},{headers}", *lines, ""])


def read_as(headers, *rows, **options):
    return loaded(table(headers, *rows), venue="V", **options)


def test_an_order_history_is_read_at_what_was_filled_and_the_price_paid():
    result = read_as("Status,Quantity,Filled,Price,Avg Price", "1,Buy,Cancelled,500,5,9.10,9.00", "2,Buy,Open,9,0,8,")
    assert (figures(result), result.reasons, result.notes.non_trades) == (["buy 5 at 9.00"], [], {"unfilled order": 1})


def test_a_history_of_whole_fills_is_still_not_read_at_its_limit():
    assert figures(read_as("Quantity,Filled,Price,Avg Price", "1,Buy,5,5,9.10,9.00")) == ["buy 5 at 9.00"]


def test_running_totals_beside_each_fill_change_nothing():
    result = read_as("Qty,Cum Qty,Price,Avg Price", "1,Buy,5,5,9,9", "1,Buy,5,10,10,9.5")
    assert figures(result) == ["buy 5 at 9", "buy 5 at 10"]


def test_a_running_total_is_not_read_as_a_fill():
    data = table("Quantity,Filled,Price", "1,Buy,10,6,9", "1,Buy,10,10,9")
    assert "running total" in refusal(data, venue="V")


def test_a_second_price_that_nothing_explains_is_asked_about():
    data = table("Qty,Price,Avg Price", "1,Buy,5,9.10,9.00")
    assert "'Price' or 'Avg Price'" in refusal(data, venue="V")
    assert figures(loaded(data, venue="V", columns={"price": "Price"})) == ["buy 5 at 9.10"]


@pytest.mark.parametrize(
    ("headers", "cells"),
    [("Qty,Price,Avg Price,Gross", "5,9.10,9,45"), ("Size,Amount,Price", "5,45,9"), ("Coins,Amount,Price", "5,45,9")],
)
def test_the_amount_proves_which_columns_are_the_quantity_and_price(headers, cells):
    assert figures(read_as(headers, f"1,Buy,{cells}")) == ["buy 5 at 9"]


def test_a_status_tells_orders_that_never_filled_from_those_in_doubt():
    rows = ["1,Buy,5,9,Filled", "2,Buy,6,9,Working", "3,Buy,7,9,Rejected", "4,Buy,8,9,Partially Filled"]
    result = read_as("Qty,Price,Status", *rows)
    assert (figures(result), result.notes.non_trades) == (["buy 5 at 9"], {"unfilled order": 2})
    assert result.rejects["line"].to_list() == [5]


@pytest.mark.parametrize(
    ("headers", "rows"),
    [
        ("Qty,Avg Price,Status", ["1,Buy,5,9,Filled", "2,Buy,500,9,Cancelled"]),
        ("Qty,Price,Remaining,Status", ["1,Buy,5,9,0,Filled", "2,Buy,500,9,495,Cancelled"]),
        ("Exec ID,Qty,Price,Status", ["1,Buy,E1,5,9,Filled", "2,Buy,E2,6,9,Expired"]),
        ("Qty,Price,Status", ["1,Buy,5,9,Completed", "2,Buy,6,9,Pending"]),
    ],
)
def test_a_row_that_may_hold_a_fill_is_never_counted_as_unfilled(headers, rows):
    result = read_as(headers, *rows)
    assert (figures(result), result.rejects["line"].to_list(), result.notes.non_trades) == (["buy 5 at 9"], [3], {})


def test_a_row_that_its_own_amount_contradicts_is_quarantined():
    result = read_as("Qty,Price,Amount", "1,Buy,100,9,901", "2,Buy,700,9,45", "3,Buy,1,9,19")
    assert (figures(result), result.rejects["line"].to_list()) == (["buy 100 at 9", "buy 1 at 9"], [3])


def test_a_trades_own_status_does_not_hide_it():
    rows = ["1,Buy,E1,5,9,New", "2,Buy,E2,6,9,Partially Filled", "3,Buy,E3,7,9,Cancelled"]
    result = read_as("Exec ID,Qty,Price,Status", *rows)
    assert (figures(result), result.rejects["line"].to_list()) == (["buy 5 at 9", "buy 6 at 9"], [4])


@pytest.mark.parametrize(
    ("headers", "rows"),
    [
        ("Level,Qty,Price", ["1,Buy,Order,10,9.5", "1,Buy,Fill,4,9", "1,Buy,Fill,6,10"]),
        ("Exec ID,Qty,Price", ["1,Buy,,10,9.5", "1,Buy,E1,4,9", "1,Buy,E2,6,10"]),
    ],
)
def test_an_orders_own_line_is_no_fill_where_its_fills_are_listed(headers, rows):
    result = read_as(headers, *rows)
    assert (figures(result), result.notes.non_trades) == (["buy 4 at 9", "buy 6 at 10"], {"order line": 1})


def test_fills_nested_in_their_order_take_its_ids_and_none_of_its_figures():
    order = {"id": 7, "symbol": "ACME", "side": "buy", "qty": 100, "price": 11, "time": NOON}
    fills = [{"id": "E1", "qty": 4, "price": 9}, {"id": "E2", "qty": 6, "price": 10}]
    result = loaded(json.dumps([order | {"fills": fills}, order | {"id": 8, "fills": []}]), venue="V")
    assert (figures(result), result.notes.non_trades) == (["buy 4 at 9", "buy 6 at 10"], {"unfilled order": 1})
    assert result.fills.select("venue_order_id", "exec_id").rows() == [("7", "E1"), ("7", "E2")]


def test_a_ledgers_cash_leg_is_no_fill():
    result = read_as("Amount,Price,Balance", "1,Buy,0.5,9000,0.5", "1,Sell,4500,9000,100")
    assert (figures(result), result.notes.non_trades) == (["buy 0.5 at 9000"], {"cash leg": 1})


def test_a_purchase_and_a_sale_at_one_instant_are_both_fills():
    assert len(figures(read_as("Qty,Price,Note", "1,Buy,100,9,", "2,Sell,100,9,"))) == 2


def test_a_price_that_is_signed_cash_is_divided_by_the_multiplier():
    rows = ["1,Buy,2,-125.00,-250,100", "2,Buy,100,-30,-3000,", "3,Sell,40,31,1240,"]
    result = read_as("Qty,Average Price,Value,Multiplier", *rows)
    assert figures(result) == ["buy 2 at 1.25", "buy 100 at 30", "sell 40 at 31"]
    assert "price_is_cash" in refusal(table("Qty,Average Price,Value,Multiplier", rows[0]), venue="V")


def test_a_spread_may_be_bought_at_a_negative_price():
    assert figures(read_as("Qty,Price", "1,Buy,2,-0.5", "2,Sell,2,-0.25")) == ["buy 2 at -0.5", "sell 2 at -0.25"]


def test_a_sign_that_follows_the_side_needs_no_setting():
    assert figures(read_as("Qty,Price", "1,Buy,+2,9", "2,Sell,-3,9")) == ["buy 2 at 9", "sell 3 at 9"]


def test_a_negative_sale_among_positive_ones_is_not_blamed_on_a_setting():
    result = read_as("Qty,Price", "1,Buy,2,9", "2,Sell,3,9", "2,Sell,-3,9")
    assert (result.fills.height, "signed_quantities" in result.reasons[0]) == (2, False)


@pytest.mark.parametrize("cells", ["2026-03-16T09:20:11", "09:20:11"])
def test_a_time_is_found_by_what_its_column_holds(cells):
    data = f"symbol,trade_date,side,qty,price,done_on,Settled\nACME,2026-03-16,buy,1,2,{cells},2026-03-17 10:00:00\n"
    assert loaded(data, timezone="Asia/Kolkata").fills["valid_us"].to_list() == [us("2026-03-16T03:50:11Z")]


def test_a_time_with_its_zone_is_preferred_to_a_bare_clock():
    data = f"datetime,date,time,symbol,side,qty,price\n{NOON},2026-03-02,13:00:00,A,buy,1,2\n"
    assert loaded(data).fills["valid_us"].to_list() == [us(NOON)]


def test_the_time_at_which_an_order_was_entered_is_not_taken_for_its_fills():
    data = f"symbol,side,qty,price,Entered,{{}}\nA,buy,1,2,2026-03-02T09:00:00Z,{NOON}\n"
    assert loaded(data.format("Filled/Canceled")).fills["valid_us"].to_list() == [us(NOON)]
    assert "'Entered' or 'Updated'" in refusal(data.format("Updated"))


def test_a_side_is_found_by_what_its_column_holds():
    assert figures(loaded(f"Type,Trans Code,symbol,qty,price,time\nLimit,Sell,A,1,2,{NOON}\n")) == ["sell 1 at 2"]


def test_a_side_may_open_a_phrase():
    result = read_as("Qty,Price", "1,BUY - MARKET,1,2", "2,YOU SOLD ACME (Cash),1,2", "3,YOU SOLD CANCELLED ACME,1,2")
    assert (figures(result), result.rejects.height) == (["buy 1 at 2", "sell 1 at 2"], 1)


def test_an_option_under_its_shares_symbol_takes_its_series_from_the_description():
    fills = read_as("Qty,Price,Description", "1,BTO,1,2,ACME 1/15/2027 Put $145.00", "2,Buy,1,2,Acme Inc").fills
    assert fills.select("expiry", "strike", "put_call").rows() == [("2027-01-15", "145.00", "put"), (None, None, None)]


def test_a_list_of_closed_positions_is_not_read_as_half_of_its_trades():
    assert "opened and closed" in refusal(f"Open Time,Symbol,Type,Size,Price,Close Time\n{NOON},A,buy,1,2,{NOON}\n")


def test_a_currency_may_have_no_header():
    fills = read_as("Qty,Price,,Fee,", "1,Buy,1,2,GBX,3,EUR").fills
    assert fills.select("currency", "fee_currency").rows() == [("GBX", "EUR")]


def test_a_column_of_markets_does_not_silently_replace_the_venue_that_was_named():
    data = table("Qty,Price,Venue", "1,Buy,1,2,CHIX")
    assert "columns.venue" in refusal(data, venue="BROKER")
    assert loaded(data, venue="BROKER", columns={"venue": ""}).fills["venue"].to_list() == ["BROKER"]


def test_known_non_trades_are_counted_by_kind_and_anything_else_with_figures_is_quarantined():
    rows = ["1,Buy,1,2", ",Qualified Dividend,,", ",Transfer,5,2", ",Expired,1,", ",Gift,5,2", ",Reinvest Dividend,1,2"]
    result = read_as("Qty,Price", *rows)
    assert result.notes.non_trades == {"qualified dividend": 1, "transfer": 1, "expired": 1}
    assert (result.fills.height, result.rejects["line"].to_list()) == (1, [6, 7])


def test_a_row_that_another_column_calls_a_reversal_is_no_new_trade():
    assert "reversal" in read_as("Qty,Price,Type", "1,Buy,1,2,Trade", "1,Sell,1,2,Reversal").reasons[0]


def test_a_cancelled_side_is_a_bust():
    assert read_as("Qty,Price", "1,Cancel Buy,1,2").fills.select("action", "side").rows() == [("bust", "buy")]


def test_a_file_of_non_trades_alone_is_refused_with_what_it_holds():
    assert "dividend (1)" in refusal(table("Qty,Price", ",Dividend,,"), venue="V")


def test_all_of_a_files_questions_are_asked_at_once():
    data = 'Order ID,Symbol,Side,Qty,Price,LastPx,Time\n1,A,buy,"1,234",2,3,03/04/2026 10:00:00\n'
    with pytest.raises(Unanswered) as asked:
        loaded(data)
    settings = {question.setting for question in asked.value.questions}
    assert settings == {"venue", "columns.price", "decimal_mark", "date_order", "timezone"}
    assert "needs 5 answers" in str(asked.value)


def test_a_feeds_doubtful_row_is_quarantined_alone_and_no_row_speaks_for_another():
    row = {"venue": "V", "symbol": "A", "side": "buy", "qty": "1", "price": "2", "time": NOON}
    doubts = [{"qty": "1,234"}, {"time": "03/04/2026 10:00Z"}, {"time": "2026-03-02 10:00:00"}, {"price": "110'165"}]
    plain = [{"qty": "1.234", "price": "1,234.50"}, {"time": "13/04/2026 10:00Z"}, {"time": "04/13/2026 10:00Z"}]
    body = io.BytesIO(json.dumps([row | change for change in doubts + plain]).encode())
    [chunk] = read(body, "feed", "exchange", ReadOptions(), row_by_row=True).chunks()
    assert chunk.rejects["line"].to_list() == [1, 2, 3, 4]
    assert "more than one way" in chunk.rejects["reason"][1]
    assert chunk.fills.select("qty", "price", "no_order_ids").row(0) == ("1.234", "1234.50", None)
    assert chunk.fills["valid_us"].to_list()[1:] == [us("2026-04-13T10:00Z")] * 2


def prices(symbol, *written, **options):
    return loaded(fills_with("price", *written).replace("ACME", symbol), **options).fills["price"].to_list()


def test_treasuries_are_in_32nds_and_grains_in_eighths():
    assert prices("ZNM6", "110'165", "110'162", "110'16", "110-167") == [
        "110.515625",
        "110.5078125",
        "110.5",
        "110.5234375",
    ]
    assert prices("T 4 02/36", "99-16+", "99-162", "99 3/4") == ["99.515625", "99.5078125", "99.75"]
    assert prices("ZCH7", "450'4", "450'1") == ["450.5", "450.125"]


def test_an_apostrophe_is_swiss_only_where_the_file_shows_it():
    assert prices("LISN", "110'165", "1'234.50") == ["110165", "1234.50"]
    assert prices("LISN", "110'900") == ["110900"]
    assert prices("XYZ", "110'165", "110'17") == ["110.515625", "110.53125"]
    assert "32nds" in refusal(fills_with("price", "110'165"))
    assert prices("XYZ", "110'165", price_fractions="thousands") == ["110165"]


def test_a_fraction_that_may_be_in_64ths_is_not_guessed():
    assert prices("OZNM6", "1'16") == []
    assert prices("OZNM6", "1'16", price_fractions="64ths") == ["1.25"]


@pytest.mark.parametrize(
    ("others", "last", "is_cut"),
    [
        (["123.45"], "12", True),
        (["123.45", "123.46"], "123.4", True),
        (["123.45", "123.4"], "123.5", False),
        (["123.45", "123"], "12", False),
        (["USD", "USD"], "US", True),
        (["sell", "sell"], "buy", False),
        (["E1000001", "E1000002"], "E100", True),
        (["x", "y", "z"], "", True),
    ],
)
def test_a_last_line_with_no_end_is_quarantined_if_it_is_unlike_the_others(others, last, is_cut):
    data = f"{HEADER},note" + "".join(f"\nV,A,buy,1,2,{NOON},{cell}" for cell in [*others, last])
    assert loaded(data).rejects.height == is_cut
    assert loaded(data + "\n").rejects.is_empty()


def test_a_title_that_holds_a_date_is_not_the_header():
    data = f"Date:,2026-03-02,Account:,Main,Currency:,USD\nStock,Way,Done,Paid,When\nA,buy,1,2,{NOON}\n"
    mapping = {"symbol": "Stock", "side": "Way", "qty": "Done", "price": "Paid"}
    assert "'Stock, Way, Done, Paid, When'" in refusal(data)
    assert loaded(data, columns=mapping).fills["line"].to_list() == [3]


def test_the_header_row_can_be_named():
    data = f"{HEADER}\nV,A,buy,1,2,{NOON}\n"
    assert "no columns in row 9" in refusal(data, header_row=9)
    assert "no header" in refusal(data, header_row=2)


SECTIONS = f"""Statement for March

Orders
Time,Symbol,Side,Qty,Price
{NOON},ACME,buy,300,19

Trades
Time,Symbol,Side,Qty,Price,Fee
{NOON},ACME,buy,100,20,1

Holdings
Symbol,Qty,Price
ACME,100,21

Other business
Date,Symbol,Side,Qty,Price,Note
2026-03-02,BOLT,buy,1,2,
"""


def test_of_a_statement_in_sections_the_trades_are_read_and_the_rest_accounted_for():
    result = loaded(SECTIONS)
    assert (figures(result), result.fills["line"].to_list()) == (["buy 100 at 20"], [9])
    assert (
        {"Orders": 1, "Holdings": 1}.items() <= result.notes.non_trades.items(),
        result.rejects["line"].to_list(),
    ) == (True, [17])


def test_a_workbooks_time_may_be_exactly_midnight():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "yyyy-mm-dd hh:mm:ss"}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Order ID", *HEADER.split(",")])
        for row, hour in ((1, 0), (2, 9)):
            sheet.write_row(row, 0, [row, "V", "A", "buy", 1, 2, datetime(2026, 3, 2, hour)])  # noqa: DTZ001
    times = loaded(file.getvalue(), timezone="UTC").fills["valid_us"].to_list()
    assert times == [us("2026-03-02T00:00Z"), us("2026-03-02T09:00Z")]
