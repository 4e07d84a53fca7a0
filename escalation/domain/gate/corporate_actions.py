"""Rules for a difference in a position that no trade caused. Each says only that the figures fit."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from escalation.domain.gate.position_file import PositionFile
from escalation.domain.gate.proposals import Reading
from recon.domain.instruments import spelling

_MOST_FOR_ONE = 100
_MOST_FOR_SEVERAL = 5  # Splits such as 3 for 2, or 5 for 4.
# How far the price may be from the one that the rule predicts: the market has moved too.
_PRICE_DRIFT = Decimal("1.25")


class Fit(NamedTuple):
    reading: Reading
    partner_id: int | None = None  # The other exception that the same event explains.


def fit(held: PositionFile) -> Fit | None:
    if reading := _expiry(held):
        return Fit(reading)
    if renaming := _symbol_change(held, held.mirrors):
        return renaming
    return Fit(reading) if (reading := _split(held)) else None


def _expiry(held: PositionFile) -> Reading | None:
    expiry = spelling.of_symbol(held.symbol, held.date.year).series.expiry
    if held.theirs or not expiry or expiry > held.date.isoformat():
        return None
    return Reading("expiry", f"{held.symbol} has expired ({expiry}), and the clearer no longer lists it")


def _symbol_change(held: PositionFile, mirrors: Sequence[PositionFile]) -> Fit | None:
    """All of one holding is gone, and as much of another has come, at about its price."""
    alike = [other for other in mirrors if _is_near(held.price, other.price) is not False]
    if len(alike) != 1:
        return None
    old, new = sorted((held, alike[0]), key=lambda each: bool(each.theirs))
    if old.theirs or new.ours:
        return None
    return Fit(Reading("symbol-change", f"the clearer now lists {old.symbol} as {new.symbol}"), alike[0].case_id)


def _split(held: PositionFile) -> Reading | None:
    if held.ours * held.theirs <= 0 or spelling.of_symbol(held.symbol, held.date.year).root:
        return None
    exact = Fraction(held.theirs) / Fraction(held.ours)
    ratios = [exact.limit_denominator(_MOST_FOR_SEVERAL), Fraction(1, max(1, round(1 / exact)))]
    for ratio in ratios:
        more, fewer = sorted((ratio.numerator, ratio.denominator), reverse=True)
        is_usual = ratio != 1 and fewer and more <= (_MOST_FOR_ONE if fewer == 1 else _MOST_FOR_SEVERAL)
        # A fraction of a share is paid out in cash.
        if not is_usual or not 0 <= abs(Fraction(held.ours)) * ratio - abs(Fraction(held.theirs)) < 1:
            continue
        predicted = held.opening_price and held.opening_price * ratio.denominator / ratio.numerator
        # Twice the shares at the same price is a doubled booking, so the price must have moved nearer to this.
        if _is_near(held.price, predicted) and _has_moved_towards(held, predicted):
            text = (
                f"{held.symbol} has split {ratio.numerator} for {ratio.denominator}, and its price has moved to match"
            )
            return Reading("split", text)
    return None


def _is_near(price: Decimal | None, other: Decimal | None) -> bool | None:
    return max(price, other) <= _PRICE_DRIFT * min(price, other) if price and other else None


def _has_moved_towards(held: PositionFile, predicted: Decimal | None) -> bool:
    assert held.price and held.opening_price and predicted
    return abs(held.price - predicted) < abs(held.price - held.opening_price)
