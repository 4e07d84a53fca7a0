"""The simulated venues, and how each one's records differ from the firm's."""

from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, auto


class Link(Enum):
    """How a venue's fills can be traced to the firm's order."""

    ECHOED = auto()  # They repeat the client order id.
    BOTH = auto()  # They carry both ids.
    ACKNOWLEDGED = auto()  # They carry the venue's id, which the order file learns.
    TAUGHT = auto()  # They carry the venue's id, which only the firm's fills mention.


@dataclass(frozen=True)
class Instrument:
    symbol: str
    other_spelling: str
    price: Decimal
    tick: Decimal
    lot: Decimal
    multiplier: Decimal = Decimal(1)


@dataclass(frozen=True)
class Venue:
    name: str
    currency: str
    link: Link
    resolution_us: int
    # None for a venue whose clock nobody measures.
    usual_dispersion_us: int | None
    utc_offset_hours: int
    # When it trades, as fractions of the simulated day.
    hours: tuple[float, float]
    instruments: tuple[Instrument, ...]
    units_per_dollar: int = 1
    fee_per_unit: Decimal | None = None
    settles_after_days: int | None = None
    states_multiplier: bool = False  # On its own fills. The firm's never do.


def _listed(tick: str, lot: str, spelling: str, multiplier: str = "1", /, **prices: str) -> tuple[Instrument, ...]:
    return tuple(
        Instrument(symbol, spelling.format(symbol), Decimal(price), Decimal(tick), Decimal(lot), Decimal(multiplier))
        for symbol, price in prices.items()
    )


def _coin(base: str, price: str, tick: str, lot: str) -> Instrument:
    return Instrument(f"{base}-USDT", f"{base}USDT", Decimal(price), Decimal(tick), Decimal(lot))


_US_SHARES = _listed("0.01", "1", "{}.O", AAPL="231.40", MSFT="428.15", NVDA="134.70", INTC="22.35", AMZN="205.10")
_UK_SHARES = _listed("0.005", "1", "{}.L", SHEL="26.415", AZN="104.820", HSBA="8.730", ULVR="45.960")
_GERMAN_SHARES = _listed("0.01", "1", "{}.DE", SAP="238.55", SIE="191.20", ALV="296.80", BAS="43.17")
_JAPANESE_SHARES = _listed("1", "100", "{}.T", **{"7203": "2815", "6758": "3340", "9984": "9120"})
_FUTURES = (
    *_listed("0.25", "1", "{} Index", "50", ESH7="6012.25", ESM7="6068.50"),
    *_listed("0.25", "1", "{} Index", "20", NQH7="21480.75", NQM7="21702.00"),
)
_OPTIONS = _listed(
    "0.01", "1", "{} OPRA", "100", **{"AAPL  271217C00240000": "28.40", "MSFT  271217P00400000": "31.15"}
)
_BONDS = _listed("0.001", "1000", "{} TRACE", "0.01", **{"T 4 02/15/34": "98.512", "T 4.25 11/15/34": "99.875"})
_COINS = (
    _coin("BTC", "96410.50", "0.01", "0.00001"),
    _coin("ETH", "3352.18", "0.01", "0.0001"),
    _coin("XRP", "2.1840", "0.0001", "0.1"),
)

NASDAQ = Venue("XNAS", "USD", Link.BOTH, 1, 400, 0, (0.45, 1), _US_SHARES, fee_per_unit=Decimal("0.003"))
LONDON = Venue("XLON", "GBP", Link.ECHOED, 1, 1_000, 0, (0.05, 0.7), _UK_SHARES)
XETRA = Venue("XETR", "EUR", Link.ACKNOWLEDGED, 1_000, 2_000, 1, (0.05, 0.7), _GERMAN_SHARES)
TOKYO = Venue("XTKS", "JPY", Link.ECHOED, 1_000_000, 8_000, 9, (0, 0.2), _JAPANESE_SHARES, units_per_dollar=150)
CME = Venue(
    "XCME",
    "USD",
    Link.ACKNOWLEDGED,
    1_000,
    1_500,
    -6,
    (0, 1),
    _FUTURES,
    fee_per_unit=Decimal("1.38"),
    states_multiplier=True,
)
CRYPTO = Venue("CRYPTO", "USDT", Link.TAUGHT, 1_000, None, 0, (0, 1), _COINS)
OPTIONS = Venue("XCBO", "USD", Link.BOTH, 1_000, 900, 0, (0.45, 1), _OPTIONS, fee_per_unit=Decimal("0.65"))
BONDS = Venue("BONDS", "USD", Link.ECHOED, 1_000, 3_000, 0, (0.3, 0.9), _BONDS, settles_after_days=1)

VENUES = (NASDAQ, LONDON, XETRA, TOKYO, CME, CRYPTO, OPTIONS, BONDS)
MULTIPLIERS = {each.symbol: each.multiplier for venue in VENUES for each in venue.instruments}
