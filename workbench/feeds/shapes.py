"""The rows that feeds send, for the API's documentation. The readers do the checking, as they do for files."""

from typing import Any

Schema = dict[str, Any]


def _texts(*names: str) -> Schema:
    return {name: {"type": "string"} for name in names}


def _decimal(example: str) -> Schema:
    return {"type": "string", "pattern": r"^-?[0-9]{1,20}(\.[0-9]{1,18})?$", "example": example}


def _choice(*values: str) -> Schema:
    return {"type": "string", "enum": list(values)}


def _row(required: Schema, optional: Schema) -> Schema:
    venue = {"type": "string", "description": "By default the token's. Any other is refused."}
    time = {"type": "string", "format": "date-time", "example": "2026-03-02T14:30:00.000125Z"}
    properties = {**required, "time": time, "venue": venue, **optional}
    return {"type": "object", "required": [*required, "time"], "properties": properties}


_TRADE = {**_texts("symbol"), "side": _choice("buy", "sell"), "qty": _decimal("100")}
_DATE = {"type": "string", "format": "date"}
_SHARED = {
    **_texts("venue_order_id", "key", "currency", "account", "isin", "cusip", "sedol"),
    "instrument_type": _choice("stock", "future", "option", "bond", "fx", "crypto", "inverse"),
    "multiplier": _decimal("100"),
    "expiry": {
        "type": "string",
        "description": "A date, or a contract month such as 2027-03.",
        "example": "2027-01-15",
    },
    "strike": _decimal("250"),
    "put_call": _choice("put", "call"),
}

ORDER = _row(
    {**_texts("client_order_id"), **_TRADE},
    {
        **_texts("orig_client_order_id", "session"),
        **_SHARED,
        "status": _choice("accepted", "cancelled", "rejected", "expired"),
    },
)
FILL = _row(
    {**_TRADE, "price": _decimal("101.25")},
    {
        **_texts("exec_id", "client_order_id", "ref_exec_id", "fee_currency", "clearer"),
        **_SHARED,
        "amount": _decimal("10125") | {"description": "The gross amount."},
        "commission": _decimal("0.30"),
        "fee": _decimal("0.35") | {"description": "All charges, or beside `commission` all other charges."},
        "trade_date": _DATE,
        "settle_date": _DATE,
        "action": _choice("new", "correct", "bust"),
    },
)
SAMPLE = _row({"dispersion": _decimal("0.0004")}, {})
