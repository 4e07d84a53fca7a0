"""What is particular to one broker's files, and to the clock daemons' logs."""

import json

import pytest

from tests.readers.reading import NOON, loaded, refusal, us


def flex(*trades):
    common = 'symbol="ACME" ibOrderID="9" dateTime="20260302;120000"'
    return f"<FlexQueryResponse>{''.join(f'<Trade {common} {trade}/>' for trade in trades)}</FlexQueryResponse>"


def test_a_flex_cancel_busts_the_first_trade_and_not_its_rebooking():
    data = flex(
        'tradeID="5" ibExecID="X.01" buySell="SELL" quantity="-10" tradePrice="3" ibCommission="-1"',
        'transactionType="TradeCancel" origTradeID="5" buySell="SELL (Ca.)" quantity="10" tradePrice="3"',
        'tradeID="5" ibExecID="X.02" buySell="SELL" quantity="-10" tradePrice="4" ibCommission="0.5"',
        'tradeID="6" transactionType="BookTrade" buySell="BUY" quantity="1" tradePrice="0"',
    )
    assert loaded(data, timezone="UTC").fills.select(
        "exec_id", "action", "ref_exec_id", "side", "qty", "fee"
    ).rows() == [
        ("X.01", "new", None, "sell", "10", "1"),
        (None, "bust", "X.01", "sell", "10", None),
        ("X.02", "new", None, "sell", "10", "-0.5"),
        ("6", "new", None, "buy", "1", None),
    ]


def test_a_flex_report_of_orders_alone_is_refused_rather_than_read_as_a_quiet_day():
    assert "is an execution" in refusal(flex('levelOfDetail="ORDER" quantity="1" tradePrice="1"'), timezone="UTC")


def test_an_activity_statements_order_line_counts_only_where_its_executions_are_not_listed():
    rows = [
        ("Order", "A", "1,000", ""),
        ("Trade", "A", "400", ""),
        ("Trade", "A", "600", ""),
        ("ClosedLot", "A", "9", ""),
    ]
    data = "Statement,Header,Field Name\nTrades,Header,DataDiscriminator,Symbol,Date/Time,Quantity,T. Price,Code\n"
    for level, symbol, qty, code in [*rows, ("Order", "B", "-5", "O"), ("Order", "B", "5", "Ca;O")]:
        data += f'Trades,Data,{level},{symbol},"2026-03-02, 12:00:00","{qty}",2.5,{code}\n'
    result = loaded(data + "Trades,SubTotal,,A,,1000,,\nDividends,Data,USD,3\n", timezone="UTC")
    assert result.fills.select("action", "side", "qty").rows() == [
        ("new", "buy", "400"),
        ("new", "buy", "600"),
        ("new", "sell", "5"),
        ("bust", "sell", "5"),
    ]
    assert result.notes.non_trades == {"order line": 1, "closedlot": 1, "Dividends": 1}


def test_binances_export_has_the_asset_after_the_quantity():
    data = "Date(UTC),Pair,Side,Price,Executed,Amount,Fee\n2026-03-02 12:00:00,1INCHUSDT,BUY,0.5,101INCH,5USDT,0BNB\n"
    assert loaded(data).fills.select("venue", "qty", "valid_us").rows() == [("BINANCE", "10", us(NOON))]


def test_a_coinbase_reversal_is_a_bust_but_a_correction_or_inexact_cash_size_is_quarantined():
    fill = {"trade_id": "1", "product_id": "BTC-USD", "side": "BUY", "size": "10", "price": "3", "trade_time": NOON}
    result = loaded(
        json.dumps(
            [fill | {"trade_type": "CORRECTION"}, fill | {"size_in_quote": True}, fill | {"trade_type": "REVERSAL"}]
        )
    )
    assert (result.fills["action"].to_list(), result.rejects["line"].to_list()) == (["bust"], [1, 2])


CLOCK_LOGS = {
    "chrony-log": "====\n   Date (UTC) Time     IP Address   St   Freq ppm\n====\n"
    "2026-03-02 11:59:00 0.0.0.0 0 0.000 0.000 0.000e+00 ? 0 0.0e+00 0.0e+00 1.000e+00 1.000e+00 1.5e+00\n"
    "2026-03-02 12:00:00 192.0.2.1 3 -3.541 0.075 -8.000e-04 N 2 2.9e-03 -2.0e-04 4.000e-03 5.000e-04 8.3e-03\n"
    "2026-03-02 12:01:00 192.0.2.1 3 -3.5\n",
    "chronyc": "00000000,,0,0.000000000,0.0,0.0,0.0,0.0,0.0,0.0,1.0,1.0,0.0,Not synchronised\n"
    "C0000201,192.0.2.1,3,1772452800.000000000,-0.001,0.0002,0.0003,-3.5,0.0,0.07,0.004,0.0005,64.2,Normal\n"
    "C0000201,192.0.2.1,3,17724\n",
    "peerstats": "61101 43100.000 192.0.2.9 9014 0.9 0.1 0.1 0.1\n"
    "61101 43200.000 192.0.2.1 9614 -0.001000 0.004000 0.000500 0.000100\n"
    "61101 43260.000 192.0.2.1 9614 nonsense 0.004000 0.000500 0.000100\n",
}


@pytest.mark.parametrize("format", CLOCK_LOGS)
def test_a_clocks_bound_is_offset_plus_dispersion_plus_half_the_delay_and_only_while_synchronised(format):
    result = loaded(CLOCK_LOGS[format], "clock", venue="XNYS")
    assert result.format == format
    assert result.clock.select("venue", "valid_us", "dispersion_us").rows() == [("XNYS", us(NOON), 3500)]
    assert result.rejects.height == 1


def test_a_dispersion_is_rounded_up_and_never_negative():
    result = loaded(f"venue,time,dispersion\nV,{NOON},0.0000011\nV,{NOON},-1\nV,{NOON},1e19\n", "clock")
    assert (result.clock["dispersion_us"].to_list(), result.rejects.height) == ([2], 2)
