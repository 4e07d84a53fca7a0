"""Prices in fractions: Treasuries in 32nds (110'165, 99-16+), grains in eighths (450'4), and 99 1/2."""

import re
from decimal import Decimal

import polars as pl

from readers.questions import Question, Unanswered
from readers.values.numbers import unmistakable

FRACTION = r"^(-?)([0-9]{1,5})(?:(['\u2019-])([0-9]{1,3})(\+|\.[0-9]{1,3})?|[ -]([0-9]{1,3})/([0-9]{1,3}))$"
# 110'165 could also be Swiss for 110,165.
LIKE_THOUSANDS = r"^-?[1-9][0-9]{0,2}['\u2019]([0-2][0-9]|3[01])[0-35-8]$"
ONLY_THOUSANDS = r"['\u2019][0-9]{3}[.,'\u2019]|['\u2019](3[2-9][0-9]|[4-9][0-9]{2}|[0-9]{2}[49])$"
ONLY_32NDS = r"['\u2019][0-3][0-9](\+|\.[0-9]+)?$"
TREASURY_FUTURE = r"^[/@]?(Z[TFNB3]N?|UB|TN|TWE|TU|FV|TY|US|UXY|WN)( ?[HMUZ][0-9]{1,2}\b|$| (MAR|JUN|SEP|DEC))"
# A future's third digit is the first of a decimal: 2 is 0.25 and 7 is 0.75. A cash bond's counts eighths.
FUTURES_EIGHTHS = dict(zip("01235678", range(8), strict=True))
# Options on Treasuries are quoted in 64ths, and no Treasury itself is priced this low.
LOWEST_IN_32NDS = 30
# Keeps a doubtful fraction from being read as some other number.
UNREAD = " (in 32nds or 64ths?)"


def in_decimals(cells: pl.DataFrame, setting: str | None, others: list[pl.Series] | None) -> pl.Series:
    """The prices, with each fraction written as a decimal.

    `others` are the file's other columns of numbers, or None where each row must speak for itself.
    """
    price = cells["price"]
    if not price.str.contains(FRACTION).any():
        return price
    rows = cells.select("price", is_future=pl.col("symbol").str.to_uppercase().str.contains(TREASURY_FUTURE))
    rows = rows.with_columns(pl.col("is_future").fill_null(False))
    doubtful = rows.filter(pl.col("price").str.contains(LIKE_THOUSANDS), ~pl.col("is_future"))["price"]
    if len(doubtful) and not setting and others is None:
        price = price.replace({text: text + UNREAD for text in doubtful})
        rows = rows.with_columns(price)
    elif len(doubtful) and not setting and others is not None:
        setting = _proved(cells, others, doubtful)
    distinct = rows.filter(pl.col("price").str.contains(FRACTION)).unique()
    decimals = pl.Series([_decimal(text, is_future, setting) for text, is_future in distinct.rows()], dtype=pl.String)
    found = rows.join(distinct.with_columns(decimal=decimals), ["price", "is_future"], "left", maintain_order="left")
    return found["decimal"].fill_null(price).alias("price")


def _proved(cells: pl.DataFrame, others: list[pl.Series], doubtful: pl.Series) -> str:
    if cells["price"].str.contains(ONLY_32NDS).any():
        return "32nds"
    is_swiss = cells["price"].str.contains(ONLY_THOUSANDS).any() or (cells["currency"] == "CHF").any()
    if is_swiss or any(column.str.contains("['\u2019][0-9]{3}").any() for column in others):
        return "thousands"
    problem = f"the price {doubtful[0]} could be in 32nds, or have a Swiss thousands separator"
    raise Unanswered(Question("price_fractions", problem, 'set `price_fractions` to "32nds", "64ths" or "thousands"'))


def _decimal(text: str, is_future: bool, setting: str | None) -> str | None:
    """None leaves the price to be read, or refused, as any other number."""
    sign, whole, mark, ticks, rest, numerator, denominator = re.findall(FRACTION, text)[0]
    if denominator:
        is_binary = int(denominator).bit_count() == 1 and int(numerator) < int(denominator)
        part = Decimal(numerator) / int(denominator) if is_binary else None
    elif len(ticks) == 1:
        part = Decimal(ticks) / 8 if ticks < "8" and mark != "-" and not rest else None
    elif len(ticks) == 3 and (rest or (mark != "-" and not is_future and setting in (None, "thousands"))):
        part = None
    else:
        per_point = 64 if setting == "64ths" else 32
        part = _ticks(ticks, rest, as_future=is_future or mark != "-")
        is_possible = int(ticks[:2]) < per_point and (int(whole) >= LOWEST_IN_32NDS or setting in ("32nds", "64ths"))
        if part is None or not is_possible:
            return text + UNREAD
        part /= per_point
    return None if part is None else sign + unmistakable(format(int(whole) + part, "f"))


def _ticks(digits: str, rest: str, *, as_future: bool) -> Decimal | None:
    if len(digits) == 2:
        return int(digits) + Decimal("0.5" if rest == "+" else rest or "0")
    # With a hyphen and no sign of a future, only the digits that both conventions read alike are read.
    eighths = FUTURES_EIGHTHS.get(digits[2]) if as_future else int(digits[2]) if digits[2] <= "4" else None
    return None if eighths is None else int(digits[:2]) + Decimal(eighths) / 8
