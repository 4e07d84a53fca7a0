"""Currencies: the minor units that prices are quoted in, and the decimals of an amount of money."""

from decimal import Decimal
from functools import cache
from typing import NamedTuple


class MinorUnit(NamedTuple):
    major: str
    places: int  # A penny is two places below the pound.

    @property
    def factor(self) -> Decimal:
        return Decimal(1).scaleb(-self.places)


# These codes are a convention of market data and are in no standard. Their case matters: GBp is pence, GBP pounds.
MINOR_UNITS = {
    code: MinorUnit(major, places)
    for major, places, codes in (
        ("AUD", 2, "AUd"),
        ("BWP", 2, "BWp"),
        ("CAD", 2, "CAd"),
        ("EUR", 2, "EUr"),
        ("GBP", 2, "GBp GBX"),
        ("ILS", 2, "ILa ILA ILs"),
        ("KWD", 3, "KWf KWF KWd"),
        ("USD", 2, "USd USc USX"),
        ("ZAR", 2, "ZAc ZAC ZAr ZAX"),
    )
    for code in codes.split()
}
_COIN_PLACES = {"BTC": 8, "ETH": 8}
_USUAL_PLACES = 2


def is_iso(code: str) -> bool:
    """Whether ISO 4217 lists it. That includes the precious metals, and no coin."""
    return code in _iso_places()


def places(currency: str | None) -> int:
    """The decimals to which an amount is rounded: 2 for USD, 0 for JPY, 3 for KWD. Two if the currency is unknown."""
    known = _COIN_PLACES.get(currency or "", _iso_places().get(currency or ""))
    return _USUAL_PLACES if known is None else known


@cache
def _iso_places() -> dict[str, int | None]:
    from iso4217 import Currency  # It parses the standard's XML, which most commands never need.

    return {currency.code: currency.exponent for currency in Currency}
