"""The frames that positions are worked out from. Quantities are signed, and with prices are whole numbers of 10^-18."""

import polars as pl

KEY = ["account", "symbol"]

HOLDINGS = pl.Schema(
    {
        "seq": pl.Int64,  # Of its file, on the log.
        "venue": pl.String,
        "firm": pl.Boolean,
        "date": pl.Date,
        "account": pl.String,  # In the firm's names.
        "symbol": pl.String,
        "qty": pl.Int128,
        "price": pl.Int128,
        "currency": pl.String,
        "multiplier": pl.Int128,
        "valuation": pl.String,
    }
)
# The firm's net trading.
FLOWS = pl.Schema(
    {
        "venue": pl.String,
        "source": pl.String,
        "clearer": pl.String,
        "date": pl.Date,
        "account": pl.String,
        "symbol": pl.String,
        "qty": pl.Int128,
        "price": pl.Int128,  # The last one.
        "currency": pl.String,
        "multiplier": pl.Int128,
        "valuation": pl.String,
    }
)
ADJUSTMENTS = pl.Schema(
    {
        "batch_id": pl.Int64,  # Null for one that a person booked.
        "decision": pl.Int64,  # Null for a row of a file.
        "clearer": pl.String,
        "date": pl.Date,
        "account": pl.String,
        "symbol": pl.String,
        "kind": pl.String,
        "qty": pl.Int128,
        "closes": pl.Boolean,
    }
)
# By how much each open exception on fills would change a position, if the other side is right.
DOUBTS = pl.Schema(
    {
        "case_id": pl.Int64(),
        "sources": pl.List(pl.String),
        "date": pl.Date(),
        "account": pl.String(),
        "symbol": pl.String(),
        "qty": pl.Int128(),
    }
)
