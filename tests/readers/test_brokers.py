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


def test_flex_gives_a_contracts_size_and_a_bonds_price_in_percent_of_par():
    data = flex(
        'assetCategory="OPT" multiplier="100" strike="50" expiry="20260417" putCall="C" quantity="1" tradePrice="2"',
        'assetCategory="BOND" multiplier="1" quantity="1000" tradePrice="98.5" ibCommission="-1" taxes="-2"',
    ).replace("20260302;120000", "2026-03-02120000")
    columns = ("instrument_type", "multiplier", "expiry", "percent_of_par", "fee", "valid_us")
    assert loaded(data, timezone="UTC").fills.select(columns).rows() == [
        ("option", "100", "2026-04-17", None, None, us(NOON)),
        ("bond", None, None, True, "3", us(NOON)),
    ]


def test_a_flex_correction_and_a_later_version_of_an_exec_id_supersede_the_first():
    data = flex(
        'transactionType="TradeCorrect" tradeID="6" origTradeID="5" quantity="1" tradePrice="3"',
        'ibExecID="0001.0a.01.02" quantity="1" tradePrice="3"',
        'ibExecID="0001.0b.02.01" quantity="1" tradePrice="3"',
    )
    assert loaded(data, timezone="UTC").fills["supersedes"].to_list() == ["5", "0001.0a.01.01", None]


def test_a_flex_file_whose_section_is_not_known_is_never_a_quiet_day():
    section = "BOF,U1\nHEADER,{0},ClientAccountID,Symbol,Quantity,{1},DateTime\nDATA,{0},U1,A,1,2,20260302;120000\n"
    assert "section" in loaded(section.format("XTRD", "TradePrice"), timezone="UTC").reasons[0]
    assert "no section of trades" in refusal(section.format("POST", "MarkPrice"))
    assert "no Trades section" in refusal("<FlexQueryResponse><OpenPositions/></FlexQueryResponse>")


def test_an_inverse_contract_is_known_by_its_value_in_coins():
    bybit = {"symbol": "BTCUSD", "orderLinkId": "", "side": "Buy", "execId": "1", "execPrice": "60000"}
    bybit |= {"execQty": "1200", "execValue": "0.02", "execTime": NOON}
    binance = {"symbol": "BTCUSD_PERP", "orderId": 1, "side": "BUY", "price": "50000", "qty": "10"}
    binance |= {"baseQty": "0.02", "commissionAsset": "BTC", "time": NOON}
    columns = ("instrument_type", "currency", "amount", "multiplier")
    assert loaded(json.dumps([bybit])).fills.select(columns).row(0) == ("inverse", "USD", None, None)
    assert loaded(json.dumps([binance])).fills.select(columns).row(0) == ("inverse", "USD", None, "100")


# Each holds a sale of 2 at 1.5 on 2 March, with what else its layout is known for.
EXPORTS = {
    "schwab": (
        '"Date","Action","Symbol","Description","Quantity","Price","Fees & Comm","Amount"\n'
        '"03/04/2026 as of 03/02/2026","Sell to Open","A","","2","$1.50","$0.25","$2.75"\n'
        '"03/02/2026","Bank Interest","","","","","","$1.00"\n"Transactions Total","","","","","","","$3.75"\n',
        {"fee": "0.25", "amount": None, "currency": "USD"},
    ),
    "thinkorswim": (
        "Account Trade History\n,Exec Time,Spread,Side,Qty,Pos Effect,Symbol,Exp,Strike,Type,Price,Net Price\n"
        ",3/2/26 12:00:00,VERTICAL,BUY,+2,TO OPEN,A,17 APR 26,55,CALL,2.30,.80\n"
        ",,,SELL,-2,TO OPEN,A,17 APR 26,60,CALL,1.5,DEBIT\n\nProfits and Losses\nSymbol,Description,P/L Open\nA,x,$1\n",
        {"strike": "60", "put_call": "call", "expiry": "2026-04-17"},
    ),
    "tastytrade": (
        "Date,Type,Action,Symbol,Instrument Type,Description,Value,Quantity,Average Price,Commissions,Fees,"
        "Multiplier,Order #\n2026-03-02T07:00:00-0500,Money Movement,,,,Deposit,10,0,,--,0.00,,\n"
        "2026-03-02T07:00:00-0500,Trade,SELL_TO_OPEN,A,Equity Option,,300.00,2,150.00,-2.00,-0.25,100,7\n",
        {"multiplier": "100", "commission": "2.00", "fee": "2.25"},
    ),
    "degiro": (
        "Date,Time,Product,ISIN,Venue,Quantity,Price,,Local value,,Transaction and/or third,,Order ID\n"
        '02-03-2026,12:00,APPLE,US0378331005,XNAS,-2,"1,50",USD,"3,00",USD,"-0,50",EUR,a1\n',
        {"venue": "DEGIRO", "isin": "US0378331005", "currency": "USD", "fee": "0.50", "fee_currency": "EUR"},
    ),
    "tradovate": (
        "_orderId,_contractId,_timestamp,_tradeDate,_qty,_price,Fill ID,Order ID,Timestamp,B/S,Price,Contract\n"
        "7,1,2026-03-02 12:00:00.000Z,2026-03-02,2,1.5,8,7,03/02/2026 14:00:00, Sell,1'16,ZNM6\n",
        {"exec_id": "8", "venue_order_id": "7"},
    ),
    "tradovate-orders": (
        "orderId,B/S,Contract,avgPrice,filledQty,Fill Time,lastCommandId,Status,Quantity,Limit Price\n"
        "6, Buy,ESM6,,,,6, Canceled,5,1\n7, Sell,ESM6,1.5,2,03/02/2026 12:00:00,7, Canceled,5,1.25\n",
        {"venue_order_id": "7"},
    ),
    "okx": (
        '{"data":[{"instId":"A-USDT","tradeId":"8","ordId":"7","clOrdId":"","side":"sell","fillSz":"2",'
        '"fillPx":"1.5","fee":"-0.003","feeCcy":"USDT","ts":"1772452800000"}]}',
        {"fee": "0.003", "venue_order_id": "7"},
    ),
    "okx-export": (
        "UID:1,Account Type:Main,Time Zone:UTC+8\n"
        "id,Order id,Time,Trade Type,Symbol,Action,Amount,Trading Unit,Filled Price,Fee,Fee Unit,Balance Unit\n"
        "9,7,2026-03-02 20:00:00,Spot,A-USDT,Buy,3,A,1.5,-0.003,USDT,USDT\n"
        "8,7,2026-03-02 20:00:00,Spot,A-USDT,Sell,2,A,1.5,0,A,A\n"
        "6,5,2026-03-02 19:00:00,Transfer,,Transfer in,0,cont,0,0,A,A\n",
        {"exec_id": "8", "fee": None},
    ),
    "hyperliquid": (
        "time,coin,dir,px,sz,ntl,fee,closedPnl\n2026-03-02 12:00:00,A,Close Long,1.5,2,3,0.01,0\n",
        {"amount": "3", "fee": "0.01"},
    ),
    "metatrader-5": (
        "<html><table><tr><th>Deals</th></tr><tr><td>Time<td>Deal<td>Symbol<td>Type<td>Direction<td>Volume<td>Price"
        "<td>Order<td>Commission</tr><tr><td>2026.03.01 08:00:00<td>1<td><td>balance<td><td><td><td><td>0.00</tr>"
        "<tr><td>2026.03.02 12:00:00<td>8<td>EURUSD<td>sell<td>in<td>2<td>1.5<td>7<td>-0.35</tr></table></html>",
        {"exec_id": "8", "fee": "0.35"},
    ),
}


@pytest.mark.parametrize("layout", EXPORTS)
def test_a_brokers_own_export_needs_no_mapping(layout):
    data, particulars = EXPORTS[layout]
    result = loaded(data, timezone="UTC", **({"venue": "V"} if layout == "metatrader-5" else {}))
    [sale] = result.fills.filter(side="sell").to_dicts()
    assert (result.format, result.reasons) == (layout, [])
    assert (sale["qty"], float(sale["price"]), sale["valid_us"]) == ("2", 1.5, us(NOON))
    assert result.fills.height == (2 if layout == "thinkorswim" else 1)
    assert {name: sale[name] for name in particulars} == particulars
