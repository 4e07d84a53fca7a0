"""A short way to tell trading stories to the real engine, in the test's own database."""

import csv
import io
import json
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from escalation.models import Case
from escalation.operations import settling
from escalation.queries import exports
from journal import writers
from recon.domain.settings import Settings, parse
from recon.operations import ingest
from recon.operations import settings as settings_changes

OPEN = datetime(2026, 6, 3, 14, 30, tzinfo=UTC)
VENUE = "XNYS"
_REQUIRED = {
    "orders": ("venue", "client_order_id", "symbol", "side", "qty", "time"),
    "clock": ("venue", "time", "dispersion"),
    "clearing": ("trade_date", "symbol", "side", "qty", "price"),
    "firm": ("venue", "symbol", "side", "qty", "price", "time"),
    "exchange": ("venue", "symbol", "side", "qty", "price", "time"),
}


def stamp(seconds):
    return (OPEN + timedelta(microseconds=int(Decimal(str(seconds)) * 10**6))).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def order(client_order_id, qty, at=0, **more):
    row = {"client_order_id": client_order_id, "qty": qty, "time": stamp(at)}
    return {"venue": VENUE, "symbol": "ACME", "side": "buy", "currency": "USD", **row, **more}


def fill(exec_id, client_order_id, qty, price, at, **more):
    return {**order(client_order_id, qty, at), "exec_id": exec_id, "price": price, **more}


def sample(dispersion, at):
    return {"venue": VENUE, "time": stamp(at), "dispersion": dispersion}


def as_csv(kind, rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, dict.fromkeys([*_REQUIRED[kind], *(name for row in rows for name in row)]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def store(*, source=None, live=False, complete=True, infer_orders=False, answered=(), timezone=None, **rows_by_kind):
    """Takes orders=, firm=, exchange= and clock=, each a list of rows."""
    inputs = [
        ingest.open_input(
            io.BytesIO(as_csv(kind, rows).encode()),
            f"{kind}.csv",
            kind,
            source=source,
            answered=answered,
            timezone=timezone,
        )
        for kind, rows in rows_by_kind.items()
        if rows
    ]
    return ingest.store(inputs, "system", live=live, complete=complete and not live, infer_orders=infer_orders)


def reconcile(**arguments):
    load = store(**arguments)
    settling.settle(load.at_hand)
    return load


def configure(**document):
    settings_changes.change(parse(document, Settings, "settings"), "system")
    settling.settle()


def exported(table):
    return [json.loads(line) for line in b"".join(writers.write(getattr(exports, table)(), "jsonl")).splitlines()]


def states():
    """Each fill's state, by exec id."""
    return {row["exec_id"]: row["state"] for row in exported("fills")}


def exceptions(status="open"):
    """Class and causes, such as "missing-pair price", in alphabetical order."""
    return sorted(" ".join([case.kind, *case.causes]) for case in Case.objects.filter(status=status))
