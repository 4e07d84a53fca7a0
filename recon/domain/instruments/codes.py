"""ISINs, CUSIPs and SEDOLs."""

import re
from collections.abc import Iterable
from importlib import import_module
from typing import NamedTuple

_LIBRARY = {"isin": "stdnum.isin", "cusip": "stdnum.cusip", "sedol": "stdnum.gb.sedol"}
_ISIN = re.compile(r"[A-Z]{2}[A-Z0-9]{9}\d")
_CUSIP = re.compile(r"\d{3}[A-Z0-9]{5}\d")
_CUSIP_COUNTRIES = ("US", "CA", "BM", "BS", "KY", "VG", "PR")
_SEDOL_COUNTRIES = ("GB", "IE", "GG", "IM", "JE")


class Code(NamedTuple):
    kind: str  # isin, cusip or sedol
    text: str


def is_valid(kind: str, text: str) -> bool:
    return bool(import_module(_LIBRARY[kind]).is_valid(text))


def of_symbol(symbol: str) -> list[Code]:
    """Some files have only a code where the symbol belongs."""
    if _ISIN.fullmatch(symbol) and is_valid("isin", symbol):
        return of_row(symbol, None, None)
    return of_row(None, symbol, None) if _CUSIP.fullmatch(symbol) and is_valid("cusip", symbol) else []


def of_row(isin: str | None, cusip: str | None, sedol: str | None) -> list[Code]:
    """A row's codes, with the one that its ISIN contains."""
    if isin and isin[:2] in _CUSIP_COUNTRIES:
        cusip = isin[2:11]
    elif isin and isin[:2] in _SEDOL_COUNTRIES and isin[2:4] == "00":
        sedol = isin[4:11]
    # Statements write 000000000 or the like for whatever has no code.
    written = (("isin", isin), ("cusip", cusip), ("sedol", sedol))
    return [Code(kind, text) for kind, text in written if text and len(set(text[2:-1])) > 1]


def contradict(these: Iterable[Code], those: Iterable[Code]) -> bool:
    """For two sets that share no code. An ISIN and a SEDOL say nothing about each other."""
    return not {code.kind for code in these}.isdisjoint(code.kind for code in those)
