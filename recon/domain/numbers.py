"""Exact arithmetic. The engine holds a quantity or price as a whole number of 10^-18, and a notional of 10^-36."""

from decimal import Context, Decimal
from functools import cache

PLACES = 18
ONE = 10**PLACES
NOISE = 10**12  # Numbers within one part in this are equal: somewhere upstream they were floats.

# Wide enough for any sum of products of two 38-digit numbers.
EXACT = Context(prec=100)


def same(a: int, b: int, slack: int = 0) -> bool:
    return a == b or abs(a - b) <= max(slack, max(abs(a), abs(b)) // NOISE)


@cache
def unit(decimals: int) -> int:
    """One unit of the last of so many decimals."""
    return int(10 ** (PLACES - min(decimals, PLACES)))


def to_units(number: Decimal) -> int:
    return round(number.scaleb(PLACES, EXACT))


def from_units(units: int, places: int = PLACES) -> Decimal:
    """With no trailing zeros after the point."""
    whole, fraction = divmod(units, ONE if places == PLACES else 10**places)
    return Decimal(units).scaleb(-places, EXACT).normalize(EXACT) if fraction else Decimal(whole)


def from_notional(notional: int) -> Decimal:
    return from_units(notional, 2 * PLACES)


def plain(number: Decimal) -> str:
    """Text with no exponent and no trailing zeros."""
    return format(number.normalize(EXACT), "f") if number else "0"
