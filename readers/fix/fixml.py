"""FIXML trade registers. Each report is written out as tags, and then read as any FIX message is."""

from collections.abc import Iterator
from typing import BinaryIO

from readers.fix.wire import SOH
from readers.tables import xml

MESSAGE_TYPES = {"TrdCaptRpt": "AE", "ExecRpt": "8"}
_TRADE = (
    "RptID=571 RptRefID=572 TrdID=1003 ExecID=17 ExecRefID=19 TransTyp=487 RptTyp=856 ExecTyp=150 TrdRptStat=939 "
    "LastQty=32 LastPx=31 LastParPx=669 PxTyp=423 TxnTm=60 TrdDt=75 MLegRptTyp=442 GrossTrdAmt=381 Ccy=15"
)
_SIDE = "Side=54 OrdID=37 Acct=1 Ccy=15"
# By element, the tag that each attribute stands for. The first of a group comes first.
ATTRIBUTES = {
    element: [pair.split("=") for pair in pairs.split()]
    for element, pairs in {
        "TrdCaptRpt": _TRADE,
        "ExecRpt": f"{_TRADE} {_SIDE} ID=11 Stat=39",
        "Hdr": "SID=49 TID=56 Snt=52",
        "Instrmt": "Sym=55 Sfx=65 ID=48 Src=22 SecTyp=167 CFI=461 MMY=200 MatDt=541 StrkPx=202 PutCall=201 Mult=231 "
        "PxQteCcy=15",
        "RptSide": f"{_SIDE} ClOrdID=11",
        "TrdRptOrdDetl": "OrdID=37 ClOrdID=11",
        "Comm": "Comm=12 CommTyp=13 Ccy=479",
        "MiscFees": "Amt=137 Curr=138 Basis=891",
    }.items()
}
CUSTOMER_ACCOUNT = "24"
MESSAGES_PER_BLOCK = 50_000


def is_fixml(head: str) -> bool:
    return head.lstrip().startswith("<") and any(f"<{name}" in head for name in ("FIXML", *MESSAGE_TYPES))


def as_tags(stream: BinaryIO, encoding: str | None) -> Iterator[bytes]:
    """One line for each message, in blocks."""
    lines: list[str] = []
    batch_header: list[str] = []
    fields: list[str] | None = None
    message_depth = 0
    for name, attributes, depth in xml.elements(stream, encoding):
        if fields is not None and depth <= message_depth:
            lines.append(_line(fields, batch_header))
            fields = None
        if len(lines) >= MESSAGES_PER_BLOCK:
            yield "".join(lines).encode()
            lines = []
        if fields is not None:
            fields += _fields(name, attributes)
        elif name == "Hdr":
            batch_header = _fields(name, attributes)
        elif name not in ("FIXML", "Batch"):
            fields, message_depth = [f"35={MESSAGE_TYPES.get(name, name)}", *_fields(name, attributes)], depth
    yield "".join([*lines, _line(fields, batch_header) if fields else ""]).encode()


def _fields(name: str, attributes: dict[str, str]) -> list[str]:
    pairs = [(number, attributes.get(attribute)) for attribute, number in ATTRIBUTES.get(name, ())]
    if name == "Pty" and attributes.get("R") == CUSTOMER_ACCOUNT:
        pairs = [("1", attributes.get("ID"))]
    return [f"{number}={' '.join(value.split()).replace('8=FIX', '8 FIX')}" for number, value in pairs if value]


def _line(fields: list[str], batch_header: list[str]) -> str:
    sides = sum(field.startswith("54=") for field in fields)
    return SOH.join(["8=FIXT.1.1", fields[0], f"552={sides}", *fields[1:], *batch_header]) + "\n"
