"""Statements of positions as text, and a desk that loads them."""

import io

from escalation.models import Case
from escalation.operations import settling
from escalation.queries import positions
from recon.domain.numbers import plain
from recon.models import Position
from recon.operations import ingest
from tests.escalation import stories

HELD = "date,account,symbol,qty,price,currency"
TRADED = "trade_date,account,symbol,side,qty,price,currency"
BOOKED = "time,account,client_order_id,exec_id,symbol,side,qty,price,currency"
_HEADERS = {"positions": HELD, "firm-positions": HELD, "clearing": TRADED, "firm": BOOKED, "exchange": BOOKED}


def load(clearer=None, answered=(), **texts):
    """Each text is a file's rows, under its usual header unless it brings one. Rows may end in a semicolon."""
    inputs = []
    for name, text in texts.items():
        kind = name.replace("_", "-")
        body = text if text.startswith("<") else "\n".join(row.strip() for row in text.split(";"))
        content = f"{_HEADERS[kind]}\n{body}" if body[0].isdigit() else body
        venue = clearer if kind in ingest.OF_A_CLEARER else "XNYS"
        inputs.append(
            ingest.open_input(io.BytesIO(content.encode()), f"{kind}.csv", kind, venue=venue, answered=answered)
        )
    receipts = ingest.store(inputs, "system", complete=True, infer_orders=True).receipts
    settling.settle()
    return receipts[0].batch


def differences():
    """Each open exception on a position, by account and symbol."""
    assert not faults(), faults()
    still_open = Case.objects.filter(status="open", causes=["position"])
    return {f"{case.account or ''} {case.symbol}".strip(): plain(case.position) for case in still_open}


def faults():
    return [*stories.faults(), *positions.faults()]


def figures(symbol, account="P1"):
    """Ours, theirs, explained and the rest."""
    line = Position.objects.get(symbol=symbol, account=account)
    return tuple(map(plain, (line.ours, line.theirs, line.explained, line.rest)))


def exception(symbol):
    return Case.objects.filter(symbol=symbol, causes=["position"]).latest("id")
