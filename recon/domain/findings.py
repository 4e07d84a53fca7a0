"""What the engine reports, and what it is worth. The engine does not know who handles a finding."""

from collections import Counter
from collections.abc import Set
from decimal import Decimal
from enum import StrEnum

import msgspec

from recon.domain.fills import Fill, gross, notional, total_qty
from recon.domain.numbers import from_notional, from_units


class FindingClass(StrEnum):
    """There are exactly these three. A new way to disagree is a new `Cause`."""

    UNKNOWN_KEY = "unknown-key"
    MISSING_PAIR = "missing-pair"
    OVER_FILL = "over-fill"


class Cause(StrEnum):
    """Why a finding was made. A missing pair lists its causes in this order."""

    NO_EXCHANGE_FILL = "no-exchange-fill"
    NO_FIRM_FILL = "no-firm-fill"
    PRICE = "price"
    QUANTITY = "quantity"
    TIME = "time"
    SIDE = "side"
    INSTRUMENT = "instrument"
    CURRENCY = "currency"
    CONFLICTING_DUPLICATE = "conflicting-duplicate"
    ORPHAN_CORRECTION = "orphan-correction"
    # Of an unknown key.
    AMBIGUOUS = "ambiguous"
    NO_IDENTIFIER = "no-identifier"
    UNREGISTERED = "unregistered"
    # Of an over-fill: the side whose record shows it.
    FIRM_OVER = "trading-system"
    EXCHANGE_OVER = "exchange"


def in_order(causes: Set[Cause]) -> list[Cause]:
    return [cause for cause in Cause if cause in causes]


class Worth(msgspec.Struct, frozen=True):
    symbol: str
    currency: str | None
    qty: Decimal
    price: Decimal
    value: Decimal
    position: Decimal  # With cash, the risk delta: what changes if the exchange is right.
    cash: Decimal


class Finding(msgspec.Struct, frozen=True, kw_only=True):
    kind: FindingClass
    subject: str  # With the venue and kind, it says which open exception this is.
    book_id: int
    venue: str
    key: str | None
    client_order_id: str | None
    unknown_id: str | None
    causes: list[Cause]
    fills: list[Fill]
    worth: Worth
    lapses_until_us: int | None = None  # For an over-fill, the end of its grace.


def worth_of(fills: list[Fill], symbol: str | None, currency: str | None) -> Worth:
    """Values fills, by default in their order's currency.

    Currencies and instruments are never added together: where the fills disagree, the figures are those of the
    currency with the largest amount and of the order's own symbol.
    """
    by_currency: Counter[tuple[bool, str]] = Counter()
    for fill in fills:
        if fill.currency:
            by_currency[fill.firm, fill.currency] += fill.qty * abs(fill.price)
    if by_currency:
        _, currency = max(by_currency, key=lambda side: (by_currency[side], side[1] == currency, side))
    priced = [fill for fill in fills if fill.currency in (None, currency)]
    sides = [fill for fill in priced if fill.firm], [fill for fill in priced if not fill.firm]
    larger = max(sides, key=lambda side: (gross(side), total_qty(side), len(side)))
    if all(fill.symbol != symbol for fill in fills):
        symbol = max(larger, key=lambda fill: (fill.qty * abs(fill.price), fill.symbol)).symbol
    qty = total_qty(larger)
    traded = [fill for fill in fills if fill.orphan != "bust"]
    return Worth(
        symbol=symbol or "",
        currency=currency,
        qty=from_units(qty),
        price=from_units((2 * notional(larger) + qty) // (2 * qty) if qty else 0),
        value=from_notional(gross(larger)),
        position=from_units(sum(_direction(fill) * fill.qty for fill in traded if fill.symbol == symbol)),
        cash=from_notional(
            -sum(_direction(fill) * fill.qty * fill.price for fill in traded if fill.currency in (None, currency))
        ),
    )


def _direction(fill: Fill) -> int:
    """If the exchange is right, its fills are added to the firm's books and the firm's own are taken out."""
    return (1 if fill.side == "buy" else -1) * (-1 if fill.firm else 1)
