"""The tables that `tieout export` writes. Read each in one snapshot."""

from collections.abc import Mapping
from typing import Any

import polars as pl
from django.db.models import QuerySet

from escalation.models import Case
from journal.domain.time import iso
from journal.models import Entry
from journal.writers import Table, frames_of
from recon.domain.numbers import plain
from recon.queries import fills as stored_fills

_TEXTS = pl.List(pl.String)
_EXCEPTIONS = {
    "id": pl.Int64,
    "class": pl.String,
    "causes": _TEXTS,
    **dict.fromkeys(("status", "tier", "venue", "symbol", "key", "client_order_id"), pl.String),
    "firm_exec_ids": _TEXTS,
    "exchange_exec_ids": _TEXTS,
    **dict.fromkeys(("qty", "price", "value", "currency"), pl.String),
    "risk_delta": pl.Struct({"position": pl.String, "cash": pl.String}),
    "suggestion": pl.Struct({"action": pl.String, "client_order_id": pl.String}),
    **dict.fromkeys(("unknown_id", "queue", "resolution", "raised_at", "resolved_at"), pl.String),
    "previous_id": pl.Int64,
    **dict.fromkeys(("side", "account", "trade_date"), pl.String),
    "sources": _TEXTS,
    **dict.fromkeys(("multiplier", "valuation", "other_positions"), pl.String),
}
_STORED = (*_EXCEPTIONS.keys() - {"class", "risk_delta"}, "kind", "position", "cash")
_LOG = {
    "seq": pl.Int64,
    **dict.fromkeys(("at", "kind", "actor", "subject"), pl.String),
    "tags": _TEXTS,
    "payload": pl.String,
    "hash": pl.String,
}


def exceptions(among: QuerySet[Case] | None = None) -> Table:
    found = Case.objects.order_by("id") if among is None else among
    rows = map(_described, found.values(*_STORED).iterator())
    return Table(
        frames_of(rows, _EXCEPTIONS), ("qty", "price", "value", "multiplier", "risk_delta_position", "risk_delta_cash")
    )


def fills() -> Table:
    return Table(stored_fills.all_described(), stored_fills.NUMBERS)


def log(among: QuerySet[Entry] | None = None) -> Table:
    entries = (Entry.objects.order_by("seq") if among is None else among).values_list(*_LOG)
    return Table(frames_of(((seq, iso(at), *rest) for seq, at, *rest in entries.iterator()), _LOG))


def _described(case: dict[str, Any]) -> dict[str, Any]:
    said = case["suggestion"]
    return {
        **case,
        **{name: plain(case[name]) for name in ("qty", "price", "value", "multiplier")},
        "other_positions": other_positions(case["other_positions"]),
        "class": case["kind"],
        "trade_date": case["trade_date"] and case["trade_date"].isoformat(),
        "sources": case["sources"] or [case["venue"]],
        "risk_delta": {"position": plain(case["position"]), "cash": plain(case["cash"])},
        "suggestion": said and {name: said.get(name) for name in ("action", "client_order_id")},
        "raised_at": iso(case["raised_at"]),
        "resolved_at": case["resolved_at"] and iso(case["resolved_at"]),
    }


def other_positions(changes: Mapping[str, str]) -> str | None:
    """As text, since a table's columns cannot depend on its symbols."""
    return "; ".join(f"{symbol}: {change}" for symbol, change in changes.items()) or None
