"""One name for the spellings of an instrument that can mean only one thing. Any other symbol stays as written."""

import re
from contextlib import suppress
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import Literal, NamedTuple

from readers import currencies
from recon.domain.numbers import plain

InstrumentType = Literal["stock", "future", "option", "bond", "fx", "crypto", "inverse"]


class Series(NamedTuple):
    """What tells one contract from the others on its underlying."""

    expiry: str | None = None  # 2027-01-15, or 2027-01 for a contract month, or 2027-01-w2 for its second week.
    strike: str | None = None
    put_call: str | None = None


class Spelling(NamedTuple):
    name: str
    looks_like: InstrumentType | None = None
    root: str | None = None  # Of a future or option: ES for ESH7.
    series: Series = Series()
    is_occ: bool = False  # It has the form of a listed US option.


_MONTH_CODES = "FGHJKMNQUVXZ"
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_MONTH = f"(?P<month>{'|'.join(_MONTHS)})"
_YEAR = r"'?(?P<year>(?:20)?\d\d)"
_STRIKE = r"\$?(?P<strike>\d{1,9}(?:\.\d{1,9})?)"
_RIGHT = "(?P<right>CALL|PUT|C|P)"
_OPTION_ROOT = r"(?P<root>[A-Z][A-Z0-9./]{0,5}?)"
_FUTURE_ROOT = r"[/@]?(?P<root>\d?[A-Z][A-Z0-9]{0,3}?)"
_PACKED_DATE = r"(?P<year>\d\d)(?P<month>\d\d)(?P<day>\d\d)"
_DATES = (
    rf"(?P<day>\d\d?)[ -]?{_MONTH}[ -]?{_YEAR}",
    rf"{_MONTH} ?(?P<day>\d\d?)(?:,? |(?=')){_YEAR}",
    rf"(?P<month>\d\d?)/(?P<day>\d\d?)/{_YEAR}",
    r"(?P<year>20\d\d)-?(?P<month>\d\d)-?(?P<day>\d\d)",
)
_OPTIONS = [
    re.compile(pattern)
    for pattern in (
        rf"(?:O:)?{_OPTION_ROOT} ?{_PACKED_DATE}{_RIGHT}(?P<thousandths>\d{{8}})",
        rf"[.-]?{_OPTION_ROOT} ?{_PACKED_DATE}{_RIGHT}(?P<strike>[1-9]\d{{0,3}}(?:\.\d{{1,3}})?)",
        *(
            rf"{_OPTION_ROOT}(?: US)? {when} {terms}(?: EQUITY| INDEX)?"
            for when in _DATES
            for terms in (f"{_STRIKE} ?{_RIGHT}", f"{_RIGHT} ?{_STRIKE}")
        ),
    )
]
_FUTURES = [
    re.compile(pattern)
    for pattern in (
        rf"{_FUTURE_ROOT} ?(?P<code>[{_MONTH_CODES}])(?P<year>\d|(?:20)?\d\d)",
        rf"{_FUTURE_ROOT} {_MONTH} ?{_YEAR}",
        rf"{_FUTURE_ROOT} (?P<month>0[1-9]|1[0-2])-{_YEAR}",
    )
]
# A coupon and a maturity: T 4 02/15/34, ALLY 3 3/4 11/18/19.
_BOND = re.compile(r"[A-Z][A-Z ]* \d\d?(?:\.\d+| \d/\d)?%? \d\d?/\d\d(?:/\d\d(?:\d\d)?)?(?: GOVT| CORP)?")
_SHARE_CLASS = re.compile(r"([A-Z]{1,6})[./ -]([A-Z])")
_PAIR = re.compile(r"([A-Z0-9]{2,10})([./_ -]?)([A-Z]{3}|USDT|USDC)")
_COIN_QUOTES = ("USDT", "USDC", "BTC", "ETH")
# These name a contract, in a form too loose to take apart.
_NAMES_A_SERIES = re.compile(
    rf"(?:\b|\d)(?:{'|'.join(_MONTHS)})[ '-]?\d\d|\b[A-Z0-9]{{1,4}}[{_MONTH_CODES}]\d\d?\b|\d{{6}}[CP]\d|[ _-]\d{{6}}\b"
)
_NAMES_A_DERIVATIVE = re.compile(r"^[/@][A-Z0-9]|=F$|\d!$|\b(?:FUT|FUTURES?|CALL|PUT|COMDTY)\b")
_NAMES_AN_OPTION = re.compile(r"\b(?:CALL|PUT|[CP] ?\d+)\b|\d[ -]?[CP]\b|\d{6}[CP]\d")


@lru_cache(maxsize=2**17)
def of_symbol(symbol: str, year: int) -> Spelling:
    """`year` is that of the trade, since a future's symbol may give only the last digit of its own."""
    written = " ".join(symbol.split())
    # Mixed case can carry meaning: BACpB is a preferred share.
    text = written.upper()
    if any(character.isdigit() for character in text):
        if contract := _option_in(text) or _future_in(text, year):
            return contract
        if _BOND.fullmatch(text):
            return Spelling(text, "bond")
    if pair := _pair_in(text):
        return pair
    if share := _SHARE_CLASS.fullmatch(text):
        return Spelling(f"{share[1]}.{share[2]}")
    name = text if written.islower() and written.isalnum() else written
    if _NAMES_A_SERIES.search(text) or _NAMES_A_DERIVATIVE.search(text):
        return Spelling(name, "option" if _NAMES_AN_OPTION.search(text) else "future")
    return Spelling(name)


def with_series(spelling: Spelling, series: Series, stated_type: str | None, year: int) -> Spelling:
    """Adds the series that a row gives in columns or tags, unless its symbol holds one already."""
    is_option = bool(series.strike or series.put_call)
    if is_option and not (spelling.looks_like == "option" and _names_a_series(spelling)):
        return _option(spelling.name.removeprefix("/"), series)
    if is_option or not series.expiry or _names_a_series(spelling):
        return spelling
    if "bond" in (stated_type, spelling.looks_like):
        says_which = any(character.isdigit() for character in spelling.name)
        return spelling if says_which else Spelling(f"{spelling.name} {series.expiry}", "bond")
    if stated_type in ("stock", "fx", "crypto") or (spelling.looks_like == "fx" and stated_type is None):
        return spelling
    return _future(spelling.name.lstrip("/@"), int(series.expiry[:4]), int(series.expiry[5:7]), year)


def _names_a_series(spelling: Spelling) -> bool:
    return bool(spelling.root or (spelling.looks_like and _NAMES_A_SERIES.search(spelling.name.upper())))


def _option_in(text: str) -> Spelling | None:
    for parts in (found.groupdict() for pattern in _OPTIONS if (found := pattern.fullmatch(text))):
        strike = Decimal(parts["thousandths"]).scaleb(-3) if "thousandths" in parts else Decimal(parts["strike"])
        with suppress(ValueError):
            expiry = date(2000 + int(parts["year"][-2:]), _month(parts["month"]), int(parts["day"]))
            right = "call" if parts["right"][0] == "C" else "put"
            return _option(parts["root"], Series(expiry.isoformat(), plain(strike), right))
    return None


def _option(root: str, series: Series) -> Spelling:
    expiry, strike, right = series
    letter = right[0].upper() if right else None
    packed_root = re.sub(r"[./]", "", root)
    thousandths = Decimal(strike or 0).scaleb(3)
    fits_occ = re.fullmatch(r"[A-Z][A-Z0-9]{0,5}", packed_root) and 0 < thousandths < 10**8 and thousandths % 1 == 0
    if fits_occ and letter and expiry and expiry[8:].isdigit():
        name = f"{packed_root:<6}{expiry[2:].replace('-', '')}{letter}{int(thousandths):08d}"
        # A root with a digit is that of an adjusted option, or a future: neither need be for 100 units.
        return Spelling(name, "option", packed_root, series, is_occ=packed_root.isalpha())
    return Spelling(" ".join(filter(None, [root, expiry, strike, letter])), "option", root, series)


def _future_in(text: str, year: int) -> Spelling | None:
    for parts in (found.groupdict() for pattern in _FUTURES if (found := pattern.fullmatch(text))):
        month = _MONTH_CODES.index(parts["code"]) + 1 if "code" in parts else _month(parts["month"])
        digits = parts["year"]
        own_year = _year_ending_in(int(digits), year) if len(digits) == 1 else 2000 + int(digits[-2:])
        return _future(parts["root"], own_year, month, year)
    return None


def _future(root: str, own_year: int, month: int, year: int) -> Spelling:
    digits = str(own_year)[-1:] if _year_ending_in(own_year % 10, year) == own_year else str(own_year)[-2:]
    gap = "" if root.isalnum() else " "
    return Spelling(f"{root}{gap}{_MONTH_CODES[month - 1]}{digits}", "future", root, Series(f"{own_year}-{month:02d}"))


def _year_ending_in(digit: int, year: int) -> int:
    """Last year counts, as a December contract may still be on a statement in January."""
    return year - 1 + (digit - year + 1) % 10


def _month(written: str) -> int:
    return int(written) if written.isdigit() else _MONTHS.index(written) + 1


def _pair_in(text: str) -> Spelling | None:
    if not (parts := _PAIR.fullmatch(text)):
        return None
    base, separator, quote = parts.groups()
    if len(base) == 3 and currencies.is_iso(base) and currencies.is_iso(quote):
        return Spelling(f"{base}/{quote}", "fx")
    # Without a separator, BTCUSD may be the coin or a contract on it.
    if separator in ("/", "-", "_") and (quote in _COIN_QUOTES or currencies.is_iso(quote)):
        return Spelling(f"{base}-{quote}", "crypto")
    return None
