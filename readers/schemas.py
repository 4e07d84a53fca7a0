"""The columns in which readers hand rows to the ledger.

Text is trimmed, holds no control characters, and is null rather than empty. Decimals travel as plain
text (`-12.50`: no exponent, plus sign or spare leading zero) because the decimals that a source wrote
decide how closely its averages must agree. Times are microseconds since the Unix epoch, with the
resolution in which they were written. `line` is the row's place in its original.
"""

import polars as pl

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
        "fee": pl.String,
        "fee_currency": pl.String,
        "action": pl.String,  # new, correct or bust
        "ref_exec_id": pl.String,
        "leg": pl.Boolean,  # One leg of a spread.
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
    }
)

CLOCK = pl.Schema({"line": pl.Int64, "venue": pl.String, "valid_us": pl.Int64, "dispersion_us": pl.Int64})

# `fields` is a JSON object of what was understood under each of Tieout's column names, to start a correction from.
REJECTS = pl.Schema({"line": pl.Int64, "reason": pl.String, "text": pl.String, "fields": pl.String})
