"""The columns of the frames that pass between the engine's stages. A new column is declared here first.

Quantities and prices are whole numbers of 10^-18 (see `numbers`), and times are microseconds since 1970.
A *name* is an id with its kind and venue (see `events.name`).
"""

import polars as pl

_Columns = dict[str, pl.DataType | type[pl.DataType]]

_BATCH_FACTS: _Columns = {
    "received_us": pl.Int64,
    "counts": pl.Boolean,  # False once its batch is withdrawn, or if it came after the point of the log in view.
}

PREPARED_FILLS = pl.Schema(
    {
        "id": pl.Int64,
        "batch_id": pl.Int64,
        **_BATCH_FACTS,
        "complete": pl.Boolean,  # Its file was the last word, so it has no grace.
        "venue": pl.String,
        "firm": pl.Boolean,
        "source": pl.String,
        "action": pl.String,
        "exec_id": pl.String,
        "ref_exec_id": pl.String,  # The fill that a bust or correction amends. Null where it gives only figures.
        "trade_id": pl.String,
        "supersedes": pl.String,  # A fill that this row makes void, if that fill was ever delivered.
        "client": pl.String,  # The names of its client order id, venue order id and key.
        "venue_name": pl.String,
        "key_name": pl.String,
        "linked": pl.String,  # The name of the key that a decision gave it.
        "teaches": pl.Boolean,  # That decision also holds for other fills with its ids.
        "found_by_exec_id": pl.Boolean,
        "borrows_key": pl.Boolean,  # It takes the order of the other side's fill with the same exec id.
        "symbol": pl.String,
        "side": pl.String,
        "leg": pl.Boolean,
        "qty": pl.Int128,
        "price": pl.Int128,
        "decimals": pl.Int8,  # Of the price, as written.
        "currency": pl.String,
        "multiplier": pl.Int128,  # This and the next nine are explained in `Fill`.
        "valuation": pl.String,
        "variant": pl.String,
        "minor_places": pl.Int8,
        "account": pl.String,
        "fee": pl.Int128,
        "commission": pl.Int128,
        "other_fees": pl.Int128,
        "fee_currency": pl.String,
        "settle_date": pl.Date,
        "trade_date": pl.Date,
        "clearer": pl.String,
        "give_up": pl.String,
        "no_order_ids": pl.Boolean,  # Its file has none, so it is tied out by day.
        "day_name": pl.String,  # For such a row, the name of its date and instrument, which stands in for an order id.
        "replaced": pl.Boolean,  # A later statement has taken the place of its own.
        "omitted": pl.Boolean,  # As in `Fill`.
        "written_account": pl.String,
        "compared": pl.Boolean,  # False if the first release stored it, and then it states no terms.
        "stamp_us": pl.Int64,  # Its own time, as written.
        "valid_us": pl.Int64,  # The same, until a correction takes the time of the fill that it corrects.
        "seen_us": pl.Int64,  # A time by which its order existed.
        "resolution_us": pl.Int64,
        "blur_us": pl.Int64,  # Widens its window, for a source whose times are not those of executions.
    }
)

PLACED_FILLS = pl.Schema(
    {
        **_Columns(PREPARED_FILLS),
        "book": pl.Int64,
        "stands_for": pl.Int64,  # Its own id, or for a repeat that of the row that counts.
        "void": pl.Boolean,
        "orphan": pl.String,  # "bust" or "correct", where it names no single fill.
        "dispersion_us": pl.Int64,
        "slack_us": pl.Int64,
        # These three are null for a fill that has an order.
        "stray": pl.String,  # The subject of its book.
        "unknown_id": pl.String,
        "unknown_cause": pl.String,
    }
)

PREPARED_ORDERS = pl.Schema(
    {
        "id": pl.Int64,
        **_BATCH_FACTS,
        "venue": pl.String,
        "client_order_id": pl.String,
        "key": pl.String,
        "minted_key": pl.String,
        "client": pl.String,  # The names of its client order id, the one that it replaces, its venue id and its key.
        "orig": pl.String,
        "venue_name": pl.String,
        "key_name": pl.String,
        "symbol": pl.String,
        "side": pl.String,
        "qty": pl.Int128,
        "currency": pl.String,
        "status": pl.String,
        "inferred": pl.Boolean,
        "session": pl.String,
        "valid_us": pl.Int64,
        "resolution_us": pl.Int64,
    }
)

_ORDER: _Columns = {
    "book": pl.Int64,
    "venue": pl.String,
    "symbol": pl.String,
    "side": pl.String,
    "client_order_id": pl.String,
    "currency": pl.String,
    "opened_us": pl.Int64,
    "looped": pl.Boolean,  # Its replaces form a circle.
}

ORDERS = pl.Schema({**_ORDER, "key": pl.String, "last_day": pl.Int64})
ALIASES = pl.Schema({"book": pl.Int64, "name": pl.String})
VERSIONS = pl.Schema({"book": pl.Int64, "from_us": pl.Int64, "resolution_us": pl.Int64, "qty": pl.Int128})

# One row for each book.
HEADS = pl.Schema(
    {
        **_ORDER,
        "subject": pl.String,
        "is_order": pl.Boolean,
        "unknown_id": pl.String,
        "amended_us": pl.Int64,
        "is_day": pl.Boolean,
    }
)

LINKS = pl.Schema({"fill_id": pl.Int64, "linked": pl.String, "teaches": pl.Boolean})
CLOCK = pl.Schema({"batch_id": pl.Int64, "venue": pl.String, "valid_us": pl.Int64, "dispersion_us": pl.Int64})
RULINGS = pl.Schema(
    {"id": pl.Int64, "decision": pl.Int64, "kind": pl.String, "fill_id": pl.Int64, "key": pl.String, "size": pl.Int64}
)
OBEYED_RULINGS = pl.Schema({"book": pl.Int64, "kind": pl.String, "stands_for": pl.Int64, "group": pl.Int64})

# How books are found when a statement's day is folded, and the statements that they wait for: see `statements.index`.
DAY_KEYS = pl.Schema({"book": pl.Int64, "day_keys": pl.String, "awaited": pl.String})
