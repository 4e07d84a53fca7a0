"""Reads bytes as the ledger would, and builds small inputs."""

import io
from dataclasses import dataclass
from datetime import datetime

import polars as pl
import pytest

from journal.domain.time import to_us
from journal.errors import Refused
from readers import schemas
from readers.contract import Notes
from readers.files import read
from readers.options import ReadOptions

HEADER = "venue,symbol,side,qty,price,time"
NOON = "2026-03-02T12:00:00Z"


@dataclass
class Result:
    format: str
    fills: pl.DataFrame
    orders: pl.DataFrame
    clock: pl.DataFrame
    rejects: pl.DataFrame
    original: bytes
    notes: Notes

    @property
    def reasons(self):
        return self.rejects["reason"].to_list()


def loaded(data, kind="exchange", **options):
    reading = read(io.BytesIO(data.encode() if isinstance(data, str) else data), "input", kind, ReadOptions(**options))
    chunks = list(reading.chunks())
    frames = [
        pl.concat([getattr(schemas, part.upper()).to_frame(), *(getattr(chunk, part) for chunk in chunks)])
        for part in ("fills", "orders", "clock", "rejects")
    ]
    return Result(reading.format, *frames, b"".join(reading.original()), reading.notes)


def refusal(data, kind="exchange", **options):
    with pytest.raises(Refused) as refused:
        loaded(data, kind, **options)
    assert "\n" not in str(refused.value)
    return str(refused.value)


def fills_with(column, *values, separator=","):
    """A file of sound fills, but for these values in one column."""
    row = dict(zip(HEADER.split(","), ["XNYS", "ACME", "buy", "10", "20", NOON], strict=True))
    rows = [separator.join(f'"{cell}"' for cell in (row | {column: value}).values()) for value in values]
    return "\n".join([separator.join(row | {column: ""}), *rows, ""])


def us(text):
    return to_us(datetime.fromisoformat(text))


def fix(body, sender="VENUE", target="DESK", at="12:00:00.000"):
    return f"8=FIX.4.4|9=1|{body}|49={sender}|56={target}|52=20260302-{at}|10=000|\n"


def sent(body, at="12:00:00.000"):
    return fix(body, "DESK", "VENUE", at)


def figures(result):
    return [f"{side} {qty} at {price}" for side, qty, price in result.fills.select("side", "qty", "price").rows()]
