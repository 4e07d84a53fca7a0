"""The tables that Tieout reconciles: orders, fills and clock samples."""

from dataclasses import replace

import polars as pl

from readers import charges, derived
from readers.columns import (
    ACCOUNT,
    AVERAGE_PRICES,
    BAD_MULTIPLIER,
    CLIENT_ORDER_ID,
    CURRENCY,
    DATE,
    EXEC_ID,
    INSTRUMENT,
    KEY,
    SIDE,
    SYMBOL,
    TIME,
    TRADE_DATE,
    VENUE,
    VENUE_ORDER_ID,
)
from readers.options import ReadOptions
from readers.spec import Column, Spec
from readers.values.numbers import is_negative, is_zero

MAX_DISPERSION_S = 86_400
# The venue of a file that names none and has no order ids, and the name of a clearer that is given none.
UNNAMED_VENUE, UNNAMED_CLEARER = "unnamed", "clearing"

action, qty, side = pl.col("action"), pl.col("qty"), pl.col("side")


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
    derived.of_fills,
    (
        *(((action == "new") & pl.col(name).is_null(), f"{name} is empty") for name in ("symbol", "side")),
        *((pl.col(name).is_null(), f"{name} is empty") for name in ("qty", "price")),
        ((action != "bust") & is_zero(qty), "qty is zero"),
        *NEGATIVE_QTY,
        BAD_MULTIPLIER,
        (pl.col("price_type") == "yield", "the price is a yield, and the row gives no other"),
        (_NAMES_NO_FILL, "ref_exec_id is empty, so this bust or correction names no fill"),
    ),
    finish=derived.finished_fills,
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
    derived.of_orders,
    (
        (pl.col("client_order_id").is_null() & pl.col("venue_order_id").is_null(), "client_order_id is empty"),
        (side.is_null(), "side is empty"),
        ((pl.col("status") == "accepted") & qty.is_null(), "qty is empty"),
        ((pl.col("status") == "accepted") & is_zero(qty), "qty is zero"),
        *NEGATIVE_QTY,
        BAD_MULTIPLIER,
    ),
    titles="(?i)order",
    finish=derived.finished_orders,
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
