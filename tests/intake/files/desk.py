"""A desk's own files, under its own headers."""

import io

from intake.operations import uploads

BLOTTER = """Ticket,Stock,Way,Done,Limit,Paid,When
T1,ACME,B,100,10.5,10.25,03/06/2026 10:30:00
T2,ACME,S,50,10,10.50,03/06/2026 10:31:00
T3,BOLT,B,2O,7,7,03/06/2026 10:32:00
"""
MAPPING = {
    "client_order_id": "Ticket",
    "symbol": "Stock",
    "side": "Way",
    "qty": "Done",
    "price": "Paid",
    "time": "When",
}
READING = {"venue": "XNYS", "timezone": "America/New_York", "date_order": "dmy", "columns": MAPPING}
STATEMENT = """Exchange;Exec ID;Client Order ID;Ticker;B/S;Quantity;Trade Price;Time (UTC)
XNYS;E1;T1;ACME;BUY;100;10,25;2026-06-03 14:30:00
XNYS;E2;T2;ACME;SELL;50;10,50;2026-06-03 14:31:00
XNYS;E3;T3;BOLT;BUY;20;7;2026-06-03 14:32:00
"""


def receive(actor, **texts):
    return uploads.receive(actor, [(f"{name}.csv", io.BytesIO(text.encode())) for name, text in texts.items()])


def load(actor, upload, **choices):
    return uploads.load(actor, upload.id, **{"complete": True, "infer_orders": True, "remember": False} | choices)


def load_the_day(actor):
    upload = receive(actor, blotter=BLOTTER, statement=STATEMENT)
    uploads.describe(actor, upload.files.first(), "firm", "", READING)
    return [file.batch for file in load(actor, upload).files.all()]
