"""Names and sizes each row's instrument, from the table and from all that the records have said.

The answer depends on the set of descriptions alone, and never on their order.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import cached_property

import msgspec

from recon.domain.fills import VARIANT_SEPARATOR, Valuation
from recon.domain.instruments import codes, spelling, table
from recon.domain.instruments.securities import Securities, Sighting
from recon.domain.instruments.spelling import Series, Spelling
from recon.domain.instruments.table import Instrument
from recon.domain.numbers import plain

OCC_MULTIPLIER = Decimal(100)
PERCENT = Decimal("0.01")
_DERIVATIVES = ("future", "option")
# With these, an amount a hundredth of quantity times price may only mean that the price is in unmarked pence.
OFTEN_IN_MINOR_UNITS = ("GBP", "ILS", "ZAR")
_NO_ROW = Instrument()


class Description(msgspec.Struct, frozen=True, gc=False):
    """What one row says about its instrument."""

    symbol: str
    year: int
    venue: str = ""
    firm: bool = False
    compared: bool = True  # False for a row of the first release, which kept no note of its codes.
    currency: str | None = None
    expiry: str | None = None
    strike: str | None = None
    put_call: str | None = None
    isin: str | None = None
    cusip: str | None = None
    sedol: str | None = None
    instrument_type: str | None = None
    multiplier: str | None = None
    amount_multiplier: str | None = None  # Its gross amount, over quantity times price.

    @property
    def series(self) -> Series:
        strike = Decimal(self.strike or 0)  # A share's row may have 0 in that column.
        return Series(self.expiry, plain(strike) if strike else None, self.put_call)


class Identity(msgspec.Struct, frozen=True, gc=False):
    name: str
    multiplier: Decimal
    valuation: Valuation
    currency: str | None  # The table's, for a row that gives none.
    variant: str | None  # See `Fill.variant`.


class Directory:
    def __init__(self, instruments: Mapping[str, Instrument], descriptions: Iterable[Description]) -> None:
        self._table = instruments
        self._descriptions = list(descriptions)
        self._symbols_by_year: dict[int, dict[str, str]] = {}

    def identify(self, row: Description) -> Identity:
        spelt = self._spelt(row)
        name, security = self._securities.look_up(spelt, _codes(row))
        listed = self._row_for(spelt.name, row.year) or self._row_for(name, row.year) or _NO_ROW
        of_root = self._root_row(spelt, row.year)
        stated = _stated_multiplier(row, spelt)
        learnt = self._learnt.get(name, _NOTHING_LEARNT)
        kind = listed.type or of_root.type or row.instrument_type or learnt.type_at(row.venue) or spelt.looks_like
        set_by_firm = listed.multiplier or of_root.multiplier
        # A share may have the symbol of a future's root, as Colgate has crude oil's.
        borrowed = None if kind == "stock" else learnt.multiplier
        multiplier = set_by_firm or stated or borrowed or _by_kind(kind, spelt, row.currency)
        if kind == "inverse" or not multiplier:
            valuation = Valuation.INVERSE if kind == "inverse" else Valuation.UNKNOWN
        else:
            valuation = Valuation.STATED if stated and not set_by_firm else Valuation.PRICED
        beyond_name = [None if own == named else own for own, named in zip(row.series, spelt.series, strict=True)]
        parts = [part or "" for part in (security, *beyond_name)]
        variant = VARIANT_SEPARATOR.join(parts) if any(parts) else None
        return Identity(name, multiplier or Decimal(1), valuation, listed.currency or of_root.currency, variant)

    @cached_property
    def depends_on_venue(self) -> bool:
        return any(learnt.inverse_at for learnt in self._learnt.values())

    def tick_size(self, name: str, year: int) -> Decimal | None:
        listed = self._row_for(name, year) or _NO_ROW
        return listed.tick_size or self._root_row(spelling.of_symbol(name, year), year).tick_size

    def changed_since(self, earlier: "Directory", year: int) -> set[str]:
        """The names, as the earlier directory gave them, of the rows that this one names or sizes otherwise."""
        names = {
            name for name in {*self._learnt, *earlier._learnt} if self._learnt.get(name) != earlier._learnt.get(name)
        }
        rows = [*earlier._descriptions]
        rows += [Description(symbol, year) for symbol in {*self._securities.symbols, *earlier._securities.symbols}]
        for symbol, listed in self._table.items():
            if earlier._table.get(symbol) != listed:
                added = [Description(name, year) for name in (symbol, *listed.aliases)]
                names.update(earlier._named(row)[0] for row in added)
        for row in rows:
            (name, security), (new_name, new_security) = earlier._named(row), self._named(row)
            # A security that was not known before contradicts nothing.
            if name != new_name or security not in (None, new_security):
                names.add(name)
        return names

    def _named(self, row: Description) -> tuple[str, str | None]:
        return self._securities.look_up(self._spelt(row), _codes(row))

    def _row_for(self, name: str, year: int) -> Instrument | None:
        symbol = self._listed_symbol(name, year)
        return None if symbol is None else self._table[symbol]

    def _root_row(self, spelt: Spelling, year: int) -> Instrument:
        """A share's row says nothing of the options on it, nor a future's of those on the future."""
        row = (spelt.root and self._row_for(spelt.root, year)) or _NO_ROW
        sized_like_a_contract = row.type is None and row.multiplier not in (None, 1)
        return row if row.type in (spelt.looks_like, "inverse") or sized_like_a_contract else _NO_ROW

    def _listed_symbol(self, name: str, year: int) -> str | None:
        if year not in self._symbols_by_year:
            self._symbols_by_year[year] = table.symbols_by_name(self._table, year)
        return self._symbols_by_year[year].get(name.upper())

    def _as_listed(self, spelt: Spelling, year: int) -> Spelling:
        symbol = self._listed_symbol(spelt.name, year)
        return spelt if symbol is None else spelling.of_symbol(symbol, year)

    def _spelt(self, row: Description) -> Spelling:
        spelt = self._as_listed(spelling.of_symbol(row.symbol, row.year), row.year)
        if row.series == Series():
            return spelt
        stated_type = row.instrument_type or (self._row_for(spelt.name, row.year) or _NO_ROW).type
        return self._as_listed(spelling.with_series(spelt, row.series, stated_type, row.year), row.year)

    @cached_property
    def _securities(self) -> Securities:
        year = max((row.year for row in self._descriptions), default=table.ANY_YEAR)
        listed = [
            Sighting(spelling.of_symbol(symbol, year), codes.of_row(row.isin, row.cusip, row.sedol), True, True)
            for symbol, row in self._table.items()
        ]
        seen = [Sighting(self._spelt(row), _codes(row), row.firm, False) for row in self._descriptions]
        return Securities(listed + seen)

    @cached_property
    def _learnt(self) -> dict[str, "_Learnt"]:
        learnt: dict[str, _Learnt] = defaultdict(_Learnt)
        for row in filter(_tells_its_size, self._descriptions):
            learnt[self._named(row)[0]].add(row, self._spelt(row))
        return dict(learnt)


class _Learnt(msgspec.Struct):
    """Where records disagree, the reading that gives the larger value, so that no threshold is passed unseen."""

    multiplier: Decimal | None = None
    types: set[str] = set()
    inverse_at: set[str] = set()  # Venues. Elsewhere the same symbol may be the coin itself.

    def add(self, row: Description, spelt: Spelling) -> None:
        stated = _stated_multiplier(row, spelt)
        may_be_pence = stated == PERCENT and row.currency in OFTEN_IN_MINOR_UNITS and not row.instrument_type
        if stated and not may_be_pence:
            self.multiplier = max(stated, self.multiplier or stated)
        if row.instrument_type == "inverse":
            # In FX it is one trade that is dealt in the second currency, and not the pair.
            self.inverse_at |= {row.venue} if spelt.looks_like != "fx" else set()
        elif row.instrument_type:
            self.types.add(row.instrument_type)

    def type_at(self, venue: str) -> str | None:
        if venue in self.inverse_at:
            return "inverse"
        return min(self.types, key=lambda kind: (kind not in _DERIVATIVES, kind == "bond", kind), default=None)


_NOTHING_LEARNT = _Learnt()


def is_worth_noting(row: Description) -> bool:
    """Whether it says more than its symbol does. Most rows of shares and listed options do not."""
    return bool(_codes(row)) or _tells_its_size(row)


def _tells_its_size(row: Description) -> bool:
    if not (row.instrument_type or row.multiplier or row.amount_multiplier):
        return False
    spelt = spelling.with_series(spelling.of_symbol(row.symbol, row.year), row.series, row.instrument_type, row.year)
    implied = _by_kind(spelt.looks_like, spelt, row.currency)
    return (
        row.instrument_type == "inverse"
        or _by_kind(row.instrument_type or spelt.looks_like, spelt, row.currency) != implied
        or _stated_multiplier(row, spelt) not in (None, implied)
    )


def _codes(row: Description) -> list[codes.Code]:
    if row.isin or row.cusip or row.sedol:
        return codes.of_row(row.isin, row.cusip, row.sedol)
    return codes.of_symbol(row.symbol) if row.compared else []


def _stated_multiplier(row: Description, spelt: Spelling) -> Decimal | None:
    """The amount proves more than the column, which is 1 for a bond in many files."""
    kind = row.instrument_type or spelt.looks_like
    column = Decimal(row.multiplier) if row.multiplier else None
    if column == 1 and kind == "bond":
        column = None
    proved = Decimal(row.amount_multiplier) if row.amount_multiplier and kind != "inverse" else None
    # Many systems leave the multiplier out of the amount. And on a share, a tenth is a slipped decimal point.
    omits_it = proved == 1 and (kind in _DERIVATIVES or column is not None)
    is_slip = proved is not None and proved < 1 and proved != PERCENT and kind not in _DERIVATIVES
    return column if proved is None or omits_it or is_slip else proved


def _by_kind(kind: str | None, spelt: Spelling, currency: str | None) -> Decimal | None:
    if kind == "option" and spelt.is_occ and currency in (None, "USD"):
        return OCC_MULTIPLIER
    return None if kind in _DERIVATIVES else PERCENT if kind == "bond" else Decimal(1)
