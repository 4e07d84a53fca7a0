"""The columns that several kinds of table share, with the headers and words by which files know them."""

import polars as pl

from readers.spec import Column
from readers.values.numbers import is_negative, is_zero

AVERAGE_PRICES = (
    "avg price, average price, avg px, filled price, avg fill price, average fill price, avg filled price, "
    "average filled price, filled avg price, avg exec price, average execution price, avg trading price"
)

VENUE = Column("venue", required=True, loose_spellings="exchange, venue name, broker, mic")
SYMBOL = Column(
    "symbol",
    required=True,
    spellings="ticker, instrument, sym, ticker symbol, trading symbol, pair, product id",
    loose_spellings="security, product, contract, market, security id, instrument id, wertpapier",
    last_spellings="contract name, asset, identifier",
)
SIDE = Column(
    "side",
    "choice",
    required=True,
    spellings="b/s, buy/sell, buy or sell, direction, trade side, order side, kauf/verkauf, seite",
    loose_spellings="type, transaction type, trade type",
    choices={
        "buy": "b, 1, bot, bought, buy to cover, buy to open, buy to close, bto, btc, bc, cover, purchase, kauf, "
        "achat, open long, close short, market buy, limit buy, stop buy",
        "sell": "s, 2, -1, sld, sold, ss, short, sell short, short sell, sell short exempt, sell to open, "
        "sell to close, sto, stc, sale, verkauf, vente, open short, close long, market sell, limit sell, stop sell",
    },
)
TIME = Column(
    "time",
    "time",
    required=True,
    spellings="timestamp, date time, transact time, transaction time, trade time, exec time, execution time, "
    "fill time, filled time, executed at, filled at, trade date time, valid time, timestamp ms, zeit, uhrzeit, "
    "zeitpunkt",
    loose_spellings="ts, created at, order time",
)
DATE = Column("date", "date", spellings="trade date, exec date, execution date, fill date, datum, handelstag")
CLIENT_ORDER_ID = Column(
    "client_order_id",
    spellings="cl ord id, client order, client oid, client order ref, order ref, order reference, cl order id",
    loose_spellings="client ref, client reference, your ref, your reference, your order ref",
)
VENUE_ORDER_ID = Column(
    "venue_order_id",
    spellings="exchange order id, broker order id, exch order id, venue order",
    loose_spellings="order id, order no, order number, order",
)
KEY = Column("key")
EXEC_ID = Column(
    "exec_id",
    spellings="execution id, fill id, exec ref, execution ref",
    loose_spellings="trade id, trade no, trade number, trade ref, transaction id, deal id, id",
)
CURRENCY = Column(
    "currency",
    "currency",
    spellings="ccy, curr, trade currency, price currency, währung",
    loose_spellings="currency (price / share)",
)
ACCOUNT = Column(
    "account",
    spellings="account id, acct, account number, account no, konto",
    loose_spellings="account name, account display name, trade account",
)
TRADE_DATE = Column("trade_date", "day", spellings="trade dt, trd date, trd dt, t/d, handelstag", is_rare=True)

MULTIPLIER = Column("multiplier", "number", spellings="contract multiplier, contract size, point value", is_rare=True)
INSTRUMENT = (
    Column(
        "instrument_type",
        "choice",
        spellings="asset category, asset class, asset type, security type, sec type, inst type, product type",
        choices={
            "stock": "stocks, stk, equity, equities, eq, share, shares, common stock, cs, ps, etf, adr",
            "future": "futures, fut",
            "option": "options, opt, equity option, index option, equity and index options, future option, "
            "futures option, options on futures, fop, oof",
            "bond": "bonds, bill, treasury bills, corp, govt, muni, tbond, tnote, tbill, ust, eusov, eucorp",
            "fx": "forex, for, fxspot, fxfwd",
            "crypto": "cryptocurrency",
            "inverse": "",
        },
        is_lenient=True,
        is_rare=True,
    ),
    MULTIPLIER,
    Column(
        "expiry",
        "expiry",
        spellings="contract month, maturity month year, delivery month, expiry date, expiration date, expiration, "
        "exp date, exp, maturity date, maturity",
        is_rare=True,
    ),
    Column("strike", "number", spellings="strike price, strike px, exercise price", is_rare=True),
    Column(
        "put_call",
        "choice",
        spellings="call/put, call or put, put or call, option type, right, p/c, c/p",
        choices={"put": "p, puts, pe", "call": "c, calls, ce", "neither": "xx, 0, stock, stk, future, fut, eq"},
        is_rare=True,
    ),
    *(
        Column(name, "code", spellings=f"{name} code, {name} number", is_rare=True)
        for name in ("isin", "cusip", "sedol")
    ),
)
BAD_MULTIPLIER = (is_negative(pl.col("multiplier")) | is_zero(pl.col("multiplier")), "multiplier is not above zero")
