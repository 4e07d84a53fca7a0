"""The tables that Tieout reconciles: orders, fills and clock samples."""

from dataclasses import replace

import polars as pl

from readers.options import ReadOptions
from readers.spec import Column, Spec
from readers.values.numbers import is_negative, is_zero

MAX_DISPERSION_S = 86_400

VENUE = Column("venue", required=True, loose_spellings="exchange, venue name, broker, mic")
SYMBOL = Column(
    "symbol",
    required=True,
    spellings="ticker, instrument, sym, ticker symbol, trading symbol, pair, product id",
    loose_spellings="security, product, contract, market, isin, security id, instrument id, wertpapier",
)
SIDE = Column(
    "side",
    "choice",
    required=True,
    spellings="b/s, buy/sell, buy or sell, direction, trade side, order side, kauf/verkauf, seite",
    loose_spellings="type, transaction type, trade type",
    choices={
        "buy": "b, 1, bot, bought, buy to cover, buy to open, buy to close, bto, btc, cover, purchase, kauf, achat",
        "sell": "s, 2, -1, sld, sold, ss, short, sell short, short sell, sell short exempt, sell to open, "
        "sell to close, sto, stc, sale, verkauf, vente",
    },
)
TIME = Column(
    "time",
    "time",
    required=True,
    spellings="timestamp, date time, transact time, transaction time, trade time, exec time, execution time, "
    "fill time, executed at, filled at, trade date time, valid time, timestamp ms, zeit, uhrzeit, zeitpunkt",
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
CURRENCY = Column("currency", "currency", spellings="ccy, curr, trade currency, price currency, währung")
ACCOUNT = Column("account", spellings="account id, acct, account number, account no, konto")

action, qty, side = pl.col("action"), pl.col("qty"), pl.col("side")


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


def _derive_fills(frame: pl.DataFrame, options: ReadOptions) -> pl.DataFrame:
    frame = _unsigned(frame, options).with_columns(leg=pl.col("leg").is_not_null() & (pl.col("leg") == "yes"))
    if not (frame["action"] == "bust").any():
        return frame
    price = pl.col("price")
    return frame.with_columns(
        pl.when(action == "bust").then(qty.str.strip_prefix("-").fill_null("0")).otherwise(qty),
        pl.when(action == "bust").then(price.fill_null("0")).otherwise(price),
    )


NEGATIVE_QTY = (
    is_negative(qty),
    "qty is negative; that is read only on a sale, from a source with the setting `signed_quantities`",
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
        ),
        Column(
            "price",
            "number",
            required=True,
            may_be_empty=True,
            spellings="px, last px, last price, trade price, fill price, fill px, exec price, exec px, "
            "execution price, executed price, preis, kurs",
            loose_spellings="avg price, average price, avg px, unit price, rate",
        ),
        TIME,
        DATE,
        Column(
            "exec_id",
            spellings="execution id, fill id, exec ref, execution ref",
            loose_spellings="trade id, trade no, trade number, trade ref, transaction id, deal id, id",
        ),
        CLIENT_ORDER_ID,
        VENUE_ORDER_ID,
        KEY,
        Column("source"),
        CURRENCY,
        ACCOUNT,
        Column("fee", "number", loose_spellings="fees, commission, comm, gebühr, provision"),
        Column("fee_currency", "currency", spellings="fee ccy, commission currency, commission asset, fee asset"),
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
    ),
    _derive_fills,
    (
        *(((action == "new") & pl.col(name).is_null(), f"{name} is empty") for name in ("symbol", "side")),
        *((pl.col(name).is_null(), f"{name} is empty") for name in ("qty", "price")),
        ((action != "bust") & is_zero(qty), "qty is zero"),
        NEGATIVE_QTY,
        (
            (action != "new") & pl.col("ref_exec_id").is_null(),
            "ref_exec_id is empty, so this bust or correction names no fill",
        ),
    ),
)

# A firm's bare "Order ID" may be its own or the venue's, so it is read as both.
OWN_ORDER_ID = replace(CLIENT_ORDER_ID, loose_spellings=VENUE_ORDER_ID.loose_spellings)
FIRM_FILLS = replace(FILLS, columns=tuple(OWN_ORDER_ID if c is CLIENT_ORDER_ID else c for c in FILLS.columns))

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
    ),
    _unsigned,
    (
        (pl.col("client_order_id").is_null() & pl.col("venue_order_id").is_null(), "client_order_id is empty"),
        (side.is_null(), "side is empty"),
        ((pl.col("status") == "accepted") & qty.is_null(), "qty is empty"),
        ((pl.col("status") == "accepted") & is_zero(qty), "qty is zero"),
        NEGATIVE_QTY,
    ),
    titles="(?i)order",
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
