"""The table of instruments: what the firm itself says about them."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated

import msgspec

from recon.domain.documents import Document
from recon.domain.instruments import codes, spelling
from recon.domain.instruments.spelling import InstrumentType

MOST_INSTRUMENTS = 100_000
# The table holds for all years. Read as of one far ahead, a year of two digits keeps both.
ANY_YEAR = 2091

Name = Annotated[str, msgspec.Meta(min_length=1, max_length=200)]


class Instrument(Document, frozen=True, kw_only=True):
    """A row whose symbol is a root, such as ES, gives the size of every future or option on it."""

    type: InstrumentType | None = None
    multiplier: Decimal | None = None
    tick_size: Decimal | None = None
    currency: Name | None = None
    isin: str | None = None
    cusip: str | None = None
    sedol: str | None = None
    aliases: tuple[Name, ...] = ()

    def __post_init__(self) -> None:
        for label, number in (("multiplier", self.multiplier), ("tick size", self.tick_size)):
            if number is not None and not (number.is_finite() and Decimal("1e-12") <= number <= Decimal("1e12")):
                raise ValueError(f"the {label} must be positive, between 1e-12 and 1e12, and is {number}")
        for kind in ("isin", "cusip", "sedol"):
            if (code := getattr(self, kind)) is not None and not (code.isalnum() and codes.is_valid(kind, code)):
                raise ValueError(f"{code} is not a valid {kind.upper()}: its length or check digit is wrong")


class NameClash(ValueError):
    def __init__(self, name: str, first: str, second: str) -> None:
        super().__init__(f"{name} is a name of both {first} and {second}")
        self.symbols = first, second


def check(table: Mapping[str, Instrument]) -> None:
    if len(table) > MOST_INSTRUMENTS:
        raise ValueError(f"the table may have up to {MOST_INSTRUMENTS:,} instruments, and has {len(table):,}")
    owners: dict[str, str] = {}
    for symbol, instrument in table.items():
        for name in (symbol, *instrument.aliases):
            if (owner := owners.setdefault(_key(name), symbol)) != symbol:
                raise NameClash(name, owner, symbol)


def listed_as(table: Mapping[str, Instrument], name: str, year: int) -> str:
    """The symbol of the row that has this name, or else the name."""
    return symbols_by_name(table, year).get(spelling.of_symbol(name, year).name.upper(), name)


def _key(name: str) -> str:
    return spelling.of_symbol(name, ANY_YEAR).name.upper()


def symbols_by_name(table: Mapping[str, Instrument], year: int) -> dict[str, str]:
    """Each row's symbol, under every name that it has in that year. Names are in upper case."""
    return {
        spelling.of_symbol(name, year).name.upper(): symbol
        for symbol, instrument in sorted(table.items())
        for name in (symbol, *instrument.aliases)
    }
