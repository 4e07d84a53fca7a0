"""What the engine reports, and what it is worth. The engine does not know who handles a finding."""

from collections import defaultdict
from collections.abc import Sequence, Set
from datetime import date
from decimal import Decimal
from enum import StrEnum

import msgspec

from recon.domain.fees import FeeGap
from recon.domain.fills import Fill, Valuation, notional, total_qty
from recon.domain.groups import Group
from recon.domain.numbers import EXACT, PLACES, from_notional, from_units, plain
from recon.domain.value import value_of

_COIN_PLACES = 8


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
    ACCOUNT = "account"
    FEE = "fee"
    SETTLE_DATE = "settle-date"
    TRADE_DATE = "trade-date"
    OMITTED = "omitted"
    POSITION = "position"
    CONFLICTING_DUPLICATE = "conflicting-duplicate"
    ORPHAN_CORRECTION = "orphan-correction"
    # Of an unknown key.
    AMBIGUOUS = "ambiguous"
    NO_IDENTIFIER = "no-identifier"
    UNREGISTERED = "unregistered"
    # Of an over-fill: the side whose record shows it.
    FIRM_OVER = "trading-system"
    EXCHANGE_OVER = "exchange"


_PLACES = {cause: place for place, cause in enumerate(Cause)}


def in_order(causes: Set[Cause]) -> list[Cause]:
    return sorted(causes, key=_PLACES.__getitem__)


class Disagreement(msgspec.Struct, frozen=True):
    """Fills that have matched, and differ in some other term."""

    group: Group
    causes: list[Cause]
    fee_gap: FeeGap | None = None


class Worth(msgspec.Struct, frozen=True):
    symbol: str
    currency: str | None
    qty: Decimal
    price: Decimal
    value: Decimal
    position: Decimal  # With cash, the risk delta: what changes if the exchange is right.
    cash: Decimal
    multiplier: Decimal = Decimal(1)
    valuation: str = Valuation.PRICED.value
    other_positions: dict[str, str] = {}  # Where the two sides name different instruments: the change in each other.

    @property
    def is_known(self) -> bool:
        return self.valuation != Valuation.UNKNOWN

    @property
    def risk(self) -> Decimal:
        """The risk delta as one amount: the larger of the cash at stake and what the position is worth."""
        each = self.multiplier if self.valuation == Valuation.INVERSE else EXACT.multiply(self.price, self.multiplier)
        return max(self.cash.copy_abs(), EXACT.multiply(self.position, each).copy_abs())


class OnStatement(msgspec.Struct, frozen=True, kw_only=True):
    """Where a finding lies, if its scope is a record's day rather than an order."""

    source: str
    day: date
    account: str | None
    closes: list[int]  # The fills that a decision must close, so that the rest ties out without them.
    # For a trade that the statement shows in the wrong place.
    shown_day: date | None = None
    shown_account: str | None = None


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
    valued: list[Fill] = []  # Those that give the risk delta, each break once.
    sources: list[str] = []  # The records that differ from the firm's.
    statement: OnStatement | None = None

    @property
    def identity(self) -> tuple[str, str, str]:
        return self.venue, self.subject, self.kind

    @property
    def span_us(self) -> tuple[int, int]:
        return self.fills[0].valid_us, self.fills[-1].valid_us

    @property
    def side(self) -> str | None:
        return _only({fill.side for fill in self.fills})

    @property
    def account(self) -> str | None:
        if self.statement and self.statement.account:
            return self.statement.account
        ours = [fill for fill in self.fills if fill.firm and fill.account]
        return _only({fill.account for fill in ours or self.fills})

    @property
    def trade_date(self) -> date | None:
        return self.statement.day if self.statement else self.fills[0].trade_date


def _only(values: set[str] | set[str | None]) -> str | None:
    stated = [value for value in values if value]
    return stated[0] if len(stated) == 1 else None


def worth_of(
    fills: list[Fill], symbol: str | None, currency: str | None, disagreements: Sequence[Disagreement] = ()
) -> Worth:
    """Values unpaired fills, and groups whose terms differ, by default in their order's currency.

    Currencies are never added together: where the fills disagree, the figures are those of the largest amount.
    """
    if not disagreements:
        return _worth_of_trades(fills, fills, symbol, currency)
    # Several sources may show one fill of the firm's with the wrong terms, and that is one break.
    worst = sorted(disagreements, key=lambda each: (each.causes != [Cause.FEE], abs(_overcharge(each))))
    distinct = {each.group.firm[0].id: each for each in worst}.values()
    misbooked = [fill for each in distinct if each.causes != [Cause.FEE] for fill in each.group.fills]
    gaps = [each.fee_gap for each in distinct if each.fee_gap]
    if fills or misbooked:
        # A group that has matched moves neither position nor cash, unless its contracts differ in size.
        resized = [fill for each in distinct if _differs_in_size(each.group) for fill in each.group.fills]
        worth = _worth_of_trades(fills + misbooked, fills + resized, symbol, currency)
        on_top = [each.fee_gap for each in distinct if each.fee_gap and each.causes == [Cause.FEE]]
    else:
        worth = _worth_of_trades([fill for each in distinct for fill in each.group.fills], [], symbol, currency)
        charged_in = max(gaps, key=lambda gap: abs(gap.overcharge)).currency or worth.currency
        worth = msgspec.structs.replace(worth, value=Decimal(0), currency=charged_in, valuation=Valuation.PRICED.value)
        on_top = gaps
    if not gaps:
        return worth
    value = sum(abs(gap.overcharge) for gap in on_top if gap.currency in (None, worth.currency))
    cash = -sum(gap.overcharge for gap in gaps if gap.currency in (None, worth.currency))
    return msgspec.structs.replace(worth, value=_plus(worth.value, value), cash=_plus(worth.cash, cash))


def _worth_of_trades(fills: list[Fill], moving: list[Fill], symbol: str | None, currency: str | None) -> Worth:
    """`moving` are those of the fills that move position and cash."""
    values = {fill: value_of(fill) for fill in fills}
    currency = _largest_currency(fills, values, currency)
    priced = [fill for fill in fills if fill.currency in (None, currency)]
    ours, theirs = [fill for fill in priced if fill.firm], [fill for fill in priced if not fill.firm]
    is_two_sided = bool(ours and theirs)
    larger = priced
    if is_two_sided:
        larger = max(ours, theirs, key=lambda side: (_gross(side, values), total_qty(side), len(side)))
    largest = max(larger, key=lambda fill: (abs(values[fill]), fill.symbol))
    if symbol not in [fill.symbol for fill in fills]:
        symbol = largest.symbol
    qty = total_qty(larger)
    price = (2 * notional(larger) + qty) // (2 * qty) if qty else 0
    positions: dict[str, int] = {}
    paid = 0
    for fill in moving:
        if fill.orphan != "bust":
            # If the exchange is right, its fills are added to the firm's books and the firm's own are taken out.
            direction = -1 if (fill.side == "buy") == fill.firm else 1
            positions[fill.symbol] = positions.get(fill.symbol, 0) + direction * fill.qty
            if fill.currency in (None, currency):
                paid += direction * (_cost(fill, values[fill], price) if is_two_sided else values[fill])
    valuation = Valuation.UNKNOWN if Valuation.UNKNOWN in [fill.valuation for fill in fills] else largest.valuation
    return Worth(
        symbol=symbol or "",
        currency=currency,
        qty=from_units(qty),
        price=from_units(price),
        value=from_notional(_gross(larger, values)),
        position=from_units(positions.pop(symbol or "", 0)),
        cash=from_notional(-paid),
        multiplier=from_units(largest.multiplier),
        valuation=str(Valuation.PRICED if valuation == Valuation.STATED else valuation),
        other_positions={name: plain(from_units(change)) for name, change in sorted(positions.items()) if change},
    )


def _gross(fills: list[Fill], values: dict[Fill, int]) -> int:
    return sum([abs(values[fill]) for fill in fills])


def _largest_currency(fills: list[Fill], values: dict[Fill, int], usual: str | None) -> str | None:
    stated = {fill.currency for fill in fills if fill.currency}
    if len(stated) < 2:
        return stated.pop() if stated else usual
    amounts: dict[tuple[bool, str], int] = defaultdict(int)
    for fill in fills:
        if fill.currency:
            amounts[fill.firm, fill.currency] += abs(values[fill])
    return max(amounts, key=lambda side: (amounts[side], side[1] == usual, side))[1]


def _cost(fill: Fill, value: int, usual_price: int) -> int:
    """An inverse contract has one value at any price. What a worse price costs is coin, valued at the usual price."""
    if fill.valuation == Valuation.INVERSE and fill.price:
        return value + round(value * (fill.price - usual_price) // fill.price, _COIN_PLACES - 2 * PLACES)
    return value


def _overcharge(disagreement: Disagreement) -> int:
    return disagreement.fee_gap.overcharge if disagreement.fee_gap else 0


def _differs_in_size(group: Group) -> bool:
    return len({fill.multiplier for fill in group.fills if fill.valuation == Valuation.STATED}) > 1


def _plus(amount: Decimal, units: int) -> Decimal:
    return Decimal(plain(EXACT.add(amount, from_units(units))))
