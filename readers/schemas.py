"""The columns in which readers hand rows to the ledger.

Text is trimmed, holds no control characters, and is null rather than empty. Decimals travel as plain
text (`-12.50`: no exponent, plus sign or spare leading zero) because the decimals that a source wrote
decide how closely its averages must agree. Times are microseconds since the Unix epoch, with the
resolution in which they were written. `line` is the row's place in its original.
A row that has only a date is placed at noon, with a resolution of one day.
"""

import polars as pl

ORDER_IDS = ("client_order_id", "venue_order_id", "key")

# What a row says of its instrument, besides its symbol.
_INSTRUMENT = {
    "instrument_type": pl.String,  # stock, future, option, bond, fx, crypto or inverse
    "multiplier": pl.String,  # Above zero.
    "expiry": pl.String,  # 2027-01-15, a contract month as 2027-01, or a weekly contract as 2027-01-w2.
    "strike": pl.String,
    "put_call": pl.String,  # put or call
    "isin": pl.String,
    "cusip": pl.String,
    "sedol": pl.String,
}

FILLS = pl.Schema(
    {
        "line": pl.Int64,
        "venue": pl.String,
        "source": pl.String,
        "exec_id": pl.String,
        "client_order_id": pl.String,
        "venue_order_id": pl.String,
        "key": pl.String,
        "symbol": pl.String,  # Symbol and side may be null on a bust or correction.
        "side": pl.String,  # buy or sell
        "qty": pl.String,  # Above zero, but for a bust, which has 0 where it gives no quantity or price.
        "price": pl.String,
        "valid_us": pl.Int64,
        "resolution_us": pl.Int64,
        "currency": pl.String,  # Upper case, but for minor units such as GBp.
        "account": pl.String,
        "fee": pl.String,  # All charges together. Known layouts and FIX give a charge as positive.
        "fee_currency": pl.String,
        "action": pl.String,  # new, correct or bust
        "ref_exec_id": pl.String,
        "leg": pl.Boolean,  # One leg of a spread.
        **_INSTRUMENT,
        "amount": pl.String,  # The gross amount, with no sign. Some files write it net of charges.
        "percent_of_par": pl.Boolean,  # True or null.
        "qty_currency": pl.String,  # In FX, the currency that the quantity counts.
        "commission": pl.String,
        "other_fees": pl.String,  # The sum of the charges that are listed besides commission.
        "trade_date": pl.Date,  # The row's own. A row that has only a date always has one.
        "settle_date": pl.Date,
        "utc_offset_s": pl.Int64,  # Of the zone in which the time was written. Null for UTC.
        "clearer": pl.String,
        "give_up": pl.String,  # out or in
        "no_order_ids": pl.Boolean,  # True if its file has no column for any order id, and otherwise null.
        "trade_id": pl.String,  # A second id, by which a bust may name the fill.
        "supersedes": pl.String,  # A fill that this row makes void, if that fill was ever delivered.
    }
)

ORDERS = pl.Schema(
    {
        "line": pl.Int64,
        "venue": pl.String,
        "client_order_id": pl.String,  # May be null where the row has a venue order id.
        "orig_client_order_id": pl.String,
        "venue_order_id": pl.String,
        "key": pl.String,
        "symbol": pl.String,
        "side": pl.String,
        "qty": pl.String,  # Null where the input gives no size, which leaves over-fills unchecked.
        "valid_us": pl.Int64,
        "resolution_us": pl.Int64,
        "status": pl.String,  # accepted, cancelled, rejected or expired
        "currency": pl.String,
        "account": pl.String,
        **_INSTRUMENT,
        "session": pl.String,  # The FIX session or desk within which its client order id is unique.
    }
)

_HELD = {"account": pl.String, "symbol": pl.String, **_INSTRUMENT, "qty": pl.String}  # The quantity is signed.
# A row with no symbol says only that its account is reported.
HOLDINGS = pl.Schema(
    {"line": pl.Int64, "date": pl.Date, **_HELD, "price": pl.String, "currency": pl.String, "amount": pl.String}
)
# `closes` is for an unsigned expiry, exercise or assignment, whose quantity counts towards zero.
ADJUSTMENTS = pl.Schema(
    {"line": pl.Int64, "venue": pl.String, "date": pl.Date, "kind": pl.String, **_HELD, "closes": pl.Boolean}
)

CLOCK = pl.Schema({"line": pl.Int64, "venue": pl.String, "valid_us": pl.Int64, "dispersion_us": pl.Int64})

# `fields` is a JSON object of what was understood under each of Tieout's column names, to start a correction from.
REJECTS = pl.Schema({"line": pl.Int64, "reason": pl.String, "text": pl.String, "fields": pl.String})
