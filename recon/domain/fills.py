"""A fill as the matcher sees it: scaled, renamed, corrected, and with its window."""

from collections.abc import Iterable
from datetime import date
from enum import StrEnum

import msgspec

from recon.domain.numbers import ONE

VARIANT_SEPARATOR = "|"


class Valuation(StrEnum):
    """How a fill's value follows from its multiplier."""

    PRICED = "priced"  # Quantity times price times multiplier.
    STATED = "stated"  # The same, by a multiplier that its own row gives.
    INVERSE = "inverse"  # Quantity times multiplier: the quantity counts the currency itself.
    UNKNOWN = "unknown"  # It is a contract of unknown size, valued for now as if that were one.


class Fill(msgspec.Struct, eq=False, gc=False, array_like=True):
    id: int
    firm: bool
    source: str
    exec_id: str | None
    symbol: str
    side: str
    currency: str | None
    qty: int
    price: int
    decimals: int  # Of the price, as written.
    valid_us: int
    resolution_us: int
    slack_us: int  # The part of the window that the clock's dispersion explains.
    dispersion_us: int
    received_us: int
    complete: bool  # Its file was the last word, so it has no grace.
    leg: bool
    orphan: str | None  # "bust" or "correct", where it names no single fill.
    multiplier: int = ONE
    valuation: str = Valuation.PRICED
    variant: str | None = None  # What its symbol leaves open, in four parts: security code, expiry, strike and right.
    minor_places: int = 0  # By how many places its price was moved, if it came in a minor unit such as pence.
    # Its terms, each None where it is not stated. The account is in the firm's name, and a charge is positive.
    account: str | None = None
    fee: int | None = None  # All charges together.
    commission: int | None = None
    other_fees: int | None = None
    fee_currency: str | None = None
    settle_date: date | None = None
    trade_date: date | None = None
    omitted: bool | None = None  # Another file of its source lacks it, and may or may not mean to take it out.


def window(a: Fill, b: Fill) -> int:
    slack = a.slack_us if a.slack_us > b.slack_us else b.slack_us
    return slack + (a.resolution_us if a.resolution_us > b.resolution_us else b.resolution_us)


def reach(fill: Fill) -> int:
    """Its window against a fill like itself."""
    return fill.slack_us + fill.resolution_us


def coincide(a: Fill, b: Fill) -> bool:
    return abs(a.valid_us - b.valid_us) <= window(a, b)


def widest_window(fills: list[Fill]) -> int:
    return max([fill.slack_us for fill in fills]) + max([fill.resolution_us for fill in fills])


def total_qty(fills: Iterable[Fill]) -> int:
    return sum([fill.qty for fill in fills])


def notional(fills: Iterable[Fill]) -> int:
    return sum([fill.qty * fill.price for fill in fills])


def gross(fills: Iterable[Fill]) -> int:
    return sum([fill.qty * abs(fill.price) for fill in fills])
