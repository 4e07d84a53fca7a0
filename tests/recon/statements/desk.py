"""Tells stories of a firm and its clearers to the real engine."""

import csv
import io

from escalation.models import Case
from escalation.operations import settling
from escalation.queries import verification
from recon.domain.numbers import plain
from recon.operations import ingest

MONDAY, TUESDAY, FRIDAY = "2026-06-01", "2026-06-02", "2026-05-29"


def booked(exec_id, qty, price, order=None, at="15:00:00", day=MONDAY, **more):
    row = {"venue": "X", "client_order_id": order or f"O-{exec_id}", "time": f"{day}T{at}Z"}
    return row | _trade(exec_id, qty, price) | more


def line(exec_id, qty, price, day=MONDAY, **more):
    return {"trade_date": day} | _trade(exec_id, qty, price) | more


def plain_row(exec_id, qty, price, at="15:00:00", day=MONDAY, **more):
    """A timed row of a file that has no column for an order id."""
    return {"venue": "X", "time": f"{day}T{at}Z"} | _trade(exec_id, qty, price) | more


def _trade(exec_id, qty, price):
    return {"exec_id": exec_id, "symbol": "ACME", "side": "buy", "qty": qty, "price": price, "currency": "USD"}


def as_file(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, dict.fromkeys(name for row in rows for name in row))
    writer.writeheader()
    writer.writerows(rows)
    return io.BytesIO(text.getvalue().encode())


def load(*, clearer="NORTH", source=None, complete=True, live=False, covers=None, **rows_by_kind):
    """Takes firm=, exchange= and clearing=, each a list of rows."""
    inputs = [
        ingest.open_input(
            as_file(rows),
            f"{kind}.csv",
            kind,
            answered=[f"covers={covers}"] if covers else [],
            **({"venue": clearer} if kind == "clearing" else {"source": source}),
        )
        for kind, rows in rows_by_kind.items()
    ]
    stored = ingest.store(inputs, "system", complete=complete and not live, live=live, infer_orders=True)
    settling.settle(stored.at_hand)
    return [receipt.batch for receipt in stored.receipts]


def still_open():
    return list(Case.objects.filter(status="open").order_by("venue", "subject"))


def breaks():
    """Each open exception: its causes, the exec ids that it names, and its position and cash. Checks the books too."""
    assert list(verification.book_faults()) == []
    return sorted(
        " ".join(
            [
                *case.causes,
                *sorted(case.firm_exec_ids + case.exchange_exec_ids),
                *map(plain, (case.position, case.cash)),
            ]
        )
        for case in still_open()
    )
