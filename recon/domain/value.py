"""What a fill is worth."""

from collections.abc import Iterable

from recon.domain.fills import Fill, Valuation
from recon.domain.numbers import ONE


def value_of(fill: Fill) -> int:
    """Quantity times price times multiplier, in 10^-36 of the currency. It is negative where the price is."""
    notional = fill.qty * (ONE if fill.valuation == Valuation.INVERSE else fill.price)
    return notional if fill.multiplier == ONE else notional * fill.multiplier // ONE


def gross_value(fills: Iterable[Fill]) -> int:
    return sum([abs(value_of(fill)) for fill in fills])
