"""The tables that Tieout reconciles: orders, fills and clock samples."""

import re
from dataclasses import replace
from decimal import Decimal

import polars as pl

from journal.domain.time import DAY_US, SECOND_US
from readers import charges
from readers.headers import spelled
from readers.options import ReadOptions
from readers.spec import Column, Spec
from readers.values.numbers import is_negative, is_zero
from readers.values.parsed import by_distinct
from readers.values.text import PADDING, folded

MAX_DISPERSION_S = 86_400
# The venue of a file that names none and has no order ids, and the name of a clearer that is given none.
UNNAMED_VENUE, UNNAMED_CLEARER = "unnamed", "clearing"

AVERAGE_PRICES = (
    "avg price, average price, avg px, filled price, avg fill price, average fill price, avg filled price, "
    "average filled price, filled avg price, avg exec price, average execution price, avg trading price"
)
OPTION_MULTIPLIER = "100"
IBKR_EXEC_ID = r"^[0-9a-f]{8}\.[0-9a-f]{8}(\.[0-9]{2}){2,3}$"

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
        # The digits are FIX's.
        choices={"put": "p, puts, pe, 0", "call": "c, calls, ce, 1"},
        is_rare=True,
    ),
    *(
        Column(name, "code", spellings=f"{name} code, {name} number", is_rare=True)
        for name in ("isin", "cusip", "sedol")
    ),
)
BAD_MULTIPLIER = (is_negative(pl.col("multiplier")) | is_zero(pl.col("multiplier")), "multiplier is not above zero")

action, qty, side = pl.col("action"), pl.col("qty"), pl.col("side")


SIDE_IN_PHRASE = (
    r"(?i)(?!.*(?:cancel|cxl|revers|correct))(?:(buy|sell)[ _-]+(?:market|limit|stop)\b|you (bought|sold)\b)"
)
SIDE_WORDS = {word: name for name, others in SIDE.choices.items() for word in spelled(f"{name}, {others}")}


def side_of(word: str, options: ReadOptions) -> str | None:
    own = {theirs.casefold(): meaning for theirs, meaning in options.words.get("side", {}).items()}
    word = word.strip(PADDING)
    word = own.get(word.casefold(), word)
    side = SIDE_WORDS.get(word if word.startswith("-") else folded(word))
    phrase = re.match(SIDE_IN_PHRASE, word)
    return side or (phrase and SIDE_WORDS[(phrase[1] or phrase[2]).lower()]) or None


def sides(words: pl.Series, options: ReadOptions) -> pl.Series:
    """Buy, sell, or null for any other word."""
    return by_distinct(words, {word: side_of(word, options) for word in words.drop_nulls().unique()})


def _prices_from_cash(frame: pl.DataFrame) -> pl.DataFrame:
    """The cash for one contract, without its sign, is the price times the multiplier."""
    cash = pl.col("price").str.strip_prefix("-")
    is_option = pl.col("strike").is_not_null() | pl.col("symbol").str.contains("[0-9]{6}[CP][0-9]{8}$")
    paid, units, each = (number.cast(pl.Float64).abs() for number in (pl.col("amount"), qty, cash))
    # A row whose amount shows that its price is a price after all is left as it is.
    is_cash = ((paid / (units * each) - 1).abs() < 0.1).fill_null(True)
    multiplier = pl.col("multiplier").fill_null(pl.when(is_option).then(pl.lit(OPTION_MULTIPLIER)))
    rows = frame.select(cash, pl.when(is_cash, ~BAD_MULTIPLIER[0].fill_null(False)).then(multiplier)).rows()
    prices = [
        format(round(Decimal(cash) / Decimal(by), 10).normalize(), "f")
        if cash and by and len(cash) < 16 and Decimal(by) > 1
        else cash
        for cash, by in rows
    ]
    return frame.with_columns(price=pl.Series(prices, dtype=pl.String))


def _with_later_versions(frame: pl.DataFrame) -> pl.DataFrame:
    """Interactive Brokers corrects an execution by sending it again, with the last part of its id one higher."""
    exec_id = pl.col("exec_id")
    if not frame["exec_id"].str.contains(".", literal=True).any():
        return frame
    is_theirs = exec_id.str.contains(IBKR_EXEC_ID) | (
        pl.col("venue").str.contains("(?i)^(ib$|ibkr|interactive)") & exec_id.str.contains(r"\.[0-9]{2}\.[0-9]{2}$")
    )
    version = exec_id.str.tail(2).cast(pl.Int8, strict=False)
    earlier = exec_id.str.head(-2) + (version - 1).cast(pl.String).str.zfill(2)
    return frame.with_columns(
        pl.col("supersedes").fill_null(pl.when(is_theirs, version > 1, action == "new").then(earlier))
    )


def _unsigned(frame: pl.DataFrame, options: ReadOptions) -> pl.DataFrame:
    if not options.signed_quantities:
        return frame
    # A bust's sign may be that of the reversal, and says nothing of the side.
    says_side = action != "bust" if "action" in frame.columns else pl.lit(True)
    by_sign = pl.when(is_negative(qty)).then(pl.lit("sell")).when(qty.is_not_null()).then(pl.lit("buy"))
    contradicts = says_side & is_negative(qty) & (side == "buy")
    return frame.with_columns(
        side.fill_null(pl.when(says_side).then(by_sign)),
        pl.when(contradicts).then(qty).otherwise(qty.str.strip_prefix("-")),
    )


def with_instrument(frame: pl.DataFrame) -> pl.DataFrame:
    """A code stands in for a missing symbol, and a strike of zero is a way of writing none."""
    if frame["symbol"].has_nulls():
        frame = frame.with_columns(pl.coalesce("symbol", "isin", "cusip", "sedol"))
    return frame.with_columns(pl.when(~is_zero(pl.col("strike"))).then("strike")) if frame["strike"].count() else frame


def _derive_orders(frame: pl.DataFrame, options: ReadOptions) -> pl.DataFrame:
    return _unsigned(with_instrument(frame), options)


def _finish_orders(rows: pl.DataFrame) -> pl.DataFrame:
    """With nothing else to show a contract, a day under "Expiry" is when the order lapses."""
    is_contract = pl.col("strike").is_not_null() | pl.col("instrument_type").is_in(["future", "option", "bond"])
    is_month = pl.col("expiry").str.len_bytes() < len("2027-01-15")
    return rows.with_columns(pl.when(is_contract | is_month).then("expiry"))


def _finish_fills(rows: pl.DataFrame) -> pl.DataFrame:
    if (rows["resolution_us"] == DAY_US).any():
        local_day = (pl.col("valid_us") + pl.col("utc_offset_s").fill_null(0) * SECOND_US) // DAY_US
        only_day = pl.when(pl.col("resolution_us") == DAY_US).then(local_day).cast(pl.Date)
        rows = rows.with_columns(pl.col("trade_date").fill_null(only_day))
    if rows["amount"].count():
        rows = rows.with_columns(
            amount=pl.when(~is_zero(pl.col("amount"))).then(pl.col("amount").str.strip_prefix("-"))
        )
    return charges.with_total(rows).with_columns(percent_of_par=pl.when(pl.col("price_type") == "percent").then(True))


def _derive_fills(frame: pl.DataFrame, options: ReadOptions) -> pl.DataFrame:
    frame = _unsigned(with_instrument(frame), options).with_columns(
        leg=pl.col("leg").is_not_null() & (pl.col("leg") == "yes")
    )
    frame = _with_later_versions(frame)
    frame = _prices_from_cash(frame) if options.price_is_cash else frame
    if not (frame["action"] == "bust").any():
        return frame
    price = pl.col("price")
    return frame.with_columns(
        pl.when(action == "bust").then(qty.str.strip_prefix("-").fill_null("0")).otherwise(qty),
        pl.when(action == "bust").then(price.fill_null("0")).otherwise(price),
    )


# Where other sales are positive, a negative one is a reversal, and `signed_quantities` would make it a sale.
_MAY_BE_SIGNED = side.ne_missing("buy") & ~((side == "sell") & ~is_negative(qty)).any()
NEGATIVE_QTY = (
    (is_negative(qty) & _MAY_BE_SIGNED, "qty is negative; if this source writes sales so, set `signed_quantities`"),
    (is_negative(qty), "qty is negative, though its side does not call for it; it may reverse another row"),
)
# A bust that names no id finds its fill by its figures, so it needs them all.
_NAMES_NO_FILL = pl.all_horizontal(action != "new", pl.col("ref_exec_id", "supersedes").is_null()) & (
    (action == "correct") | is_zero(qty) | side.is_null() | pl.col("symbol").is_null()
)

FILLS = Spec(
    "fills",
    (
        VENUE,
        replace(SYMBOL, may_be_empty=True),
        replace(SIDE, may_be_empty=True),
        Column(
            "qty",
            "number",
            required=True,
            may_be_empty=True,
            spellings="quantity, last qty, last shares, fill qty, fill quantity, filled qty, filled quantity, "
            "exec qty, executed qty, executed quantity, trade qty, trade quantity, shares, menge, stück, anzahl",
            loose_spellings="size, volume, vol, filled, executed, lots, units, contracts, amount",
            last_spellings="qty filled, quantity filled, no of shares, number of shares, quantity transacted, nominal",
        ),
        Column(
            "price",
            "number",
            required=True,
            may_be_empty=True,
            spellings="px, last px, last price, trade price, fill price, fill px, exec price, exec px, "
            "execution price, executed price, preis, kurs",
            loose_spellings=f"{AVERAGE_PRICES}, unit price, price per share, price/share, rate",
            last_spellings="execute price, price at transaction, deal price",
        ),
        TIME,
        replace(
            DATE,
            spellings="exec date, execution date, fill date, datum",
            loose_spellings="transaction date, activity date, run date",
        ),
        EXEC_ID,
        CLIENT_ORDER_ID,
        VENUE_ORDER_ID,
        KEY,
        Column("source"),
        CURRENCY,
        ACCOUNT,
        *charges.COLUMNS,
        Column(
            "fee_currency",
            "currency",
            spellings="fee ccy, commission currency, commission asset, fee asset, fee coin, fee unit",
        ),
        Column(
            "action",
            "choice",
            default="new",
            choices={
                "new": "fill, trade",
                "correct": "correction, corrected, amend, amended",
                "bust": "busted, cancel, cancelled, canceled, trade cancel",
            },
        ),
        Column("ref_exec_id", spellings="exec ref id, orig exec id, original exec id"),
        Column("leg", "choice", choices={"yes": "true, y", "no": "false, n"}),
        *INSTRUMENT,
        Column(
            "amount",
            "number",
            spellings="gross amount, gross amt, gross value, gross, principal, principal amount, trade money, "
            "gross proceeds, gross consideration",
            loose_spellings="notional, notional value, trade value, consideration, proceeds, value",
            is_lenient=True,
            is_rare=True,
        ),
        Column(
            "price_type",
            "choice",
            choices={"unit": "per unit", "percent": "percentage, percent of par, pct", "yield": "yld"},
            is_lenient=True,
            is_rare=True,
        ),
        Column("qty_currency", "currency", spellings="dealt currency, dealt ccy", is_rare=True),
        TRADE_DATE,
        Column(
            "settle_date",
            "day",
            spellings="settlement date, settl date, settle dt, sett date, s/d, value date, valuta",
            is_lenient=True,
            is_rare=True,
        ),
        Column("clearer", spellings="clearing firm, clearing broker, prime broker", is_rare=True),
        Column(
            "give_up",
            "choice",
            spellings="give up/in, give in/out, gu",
            choices={"out": "give up, give out, given up, gu, go", "in": "give in, take up, taken up, gi, tu"},
            is_lenient=True,
            is_rare=True,
        ),
        Column("trade_id", is_rare=True),
        Column("supersedes", is_rare=True),
    ),
    _derive_fills,
    (
        *(((action == "new") & pl.col(name).is_null(), f"{name} is empty") for name in ("symbol", "side")),
        *((pl.col(name).is_null(), f"{name} is empty") for name in ("qty", "price")),
        ((action != "bust") & is_zero(qty), "qty is zero"),
        *NEGATIVE_QTY,
        BAD_MULTIPLIER,
        (pl.col("price_type") == "yield", "the price is a yield, and the row gives no other"),
        (_NAMES_NO_FILL, "ref_exec_id is empty, so this bust or correction names no fill"),
    ),
    finish=_finish_fills,
)

# A firm's bare "Order ID" may be its own or the venue's, so it is read as both.
OWN_ORDER_ID = replace(CLIENT_ORDER_ID, loose_spellings=VENUE_ORDER_ID.loose_spellings)
FIRM_FILLS = replace(FILLS, columns=tuple(OWN_ORDER_ID if c is CLIENT_ORDER_ID else c for c in FILLS.columns))
# A clearer's statement. Its lines come from any number of venues, so the clearer's name stands for them all.
_REFERENCE = replace(EXEC_ID, last_spellings="reference, ref, ref no, confirm no, confirm number, ticket")
CLEARING = replace(FILLS, columns=tuple(_REFERENCE if c is EXEC_ID else c for c in FILLS.columns), is_by_day=True)

ORDERS = Spec(
    "orders",
    (
        VENUE,
        replace(OWN_ORDER_ID, required=True, may_be_empty=True),
        SYMBOL,
        replace(SIDE, may_be_empty=True, loose_spellings=f"action, {SIDE.loose_spellings}"),
        Column(
            "qty",
            "number",
            required=True,
            may_be_empty=True,
            spellings="quantity, order qty, order quantity, total qty, menge, stück, anzahl",
            loose_spellings="size, shares, volume, lots, amount",
        ),
        TIME,
        DATE,
        Column("orig_client_order_id", spellings="orig cl ord id, original client order id, replaces"),
        VENUE_ORDER_ID,
        CURRENCY,
        ACCOUNT,
        KEY,
        Column(
            "status",
            "choice",
            spellings="order status, ord status",
            default="accepted",
            choices={
                "accepted": "new, open, replaced, filled, partially filled, working",
                "cancelled": "canceled",
                "rejected": "",
                "expired": "",
            },
        ),
        # An order's expiry is often when the order lapses, so a series that cannot be read does not cost the row.
        *(replace(column, is_lenient=column.is_lenient or column.name == "expiry") for column in INSTRUMENT),
        Column("session", spellings="session id, sender comp id, desk", is_rare=True),
    ),
    _derive_orders,
    (
        (pl.col("client_order_id").is_null() & pl.col("venue_order_id").is_null(), "client_order_id is empty"),
        (side.is_null(), "side is empty"),
        ((pl.col("status") == "accepted") & qty.is_null(), "qty is empty"),
        ((pl.col("status") == "accepted") & is_zero(qty), "qty is zero"),
        *NEGATIVE_QTY,
        BAD_MULTIPLIER,
    ),
    titles="(?i)order",
    finish=_finish_orders,
)


def _derive_clock(frame: pl.DataFrame, options: ReadOptions) -> pl.DataFrame:
    seconds = pl.col("dispersion").cast(pl.Decimal(38, 18))
    within_a_day = pl.when(seconds.is_between(0, MAX_DISPERSION_S)).then(seconds).otherwise(0)
    return frame.with_columns(dispersion_us=(within_a_day * 1_000_000).ceil().cast(pl.Int64))


CLOCK = Spec(
    "clock samples",
    (VENUE, TIME, DATE, Column("dispersion", "number", required=True, spellings="dispersion s, dispersion seconds")),
    _derive_clock,
    (
        (
            ~pl.col("dispersion").cast(pl.Float64).is_between(0, MAX_DISPERSION_S),
            f"dispersion is not between 0 and {MAX_DISPERSION_S} seconds",
        ),
    ),
)
