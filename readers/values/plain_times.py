"""ISO's and FIX's times, which are nearly all times, read by arithmetic on their bytes."""

import re

import numpy as np
import polars as pl
from numpy.typing import NDArray

from journal.domain.time import DAY_US, SECOND_US

PLAIN = re.compile(
    r"(?P<year>\d{4})(-?)(?P<month>\d\d)\2(?P<day>\d\d)[-T ](?P<hour>\d\d):(?P<minute>\d\d):(?P<second>\d\d)"
    r"(?:\.(?P<fraction>\d{1,6})\d{0,3})?(?P<zone>Z|(?P<sign>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d))?",
    re.ASCII,
)
# A file mixes a few shapes, as when trailing zeros are dropped. Any others are respelled, more slowly.
MAX_SHAPES = 12
MONTHS = 130 * 12
MONTH_STARTS = np.arange(MONTHS + 1).astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)
ABSENT = np.iinfo(np.int64).min
Numbers = NDArray[np.int64]


def read_plain(column: pl.Series) -> pl.DataFrame:
    """Each value's local time, offset from UTC and resolution; null where it has no plain shape."""
    found = np.full((3, len(column)), ABSENT)
    lengths = column.str.len_bytes().fill_null(0).to_numpy()
    untried = lengths > 0
    for _ in range(MAX_SHAPES):
        if not untried.any():
            break
        first = int(untried.argmax())
        places = np.flatnonzero(untried & (lengths == lengths[first]))
        if shape := PLAIN.fullmatch(column[first]):
            texts = column if len(places) == len(column) else column.gather(places)
            fits, *values = _read_shape(texts, shape)
            places = places[fits]
            for row, value in zip(found, values, strict=True):
                row[places] = value[fits] if isinstance(value, np.ndarray) else value
        untried[places] = untried[first] = False
    frame = pl.DataFrame(dict(zip(("local_us", "offset_us", "resolution_us"), found, strict=True)))
    return frame.select(pl.when(pl.col(name) != ABSENT).then(pl.col(name)) for name in frame.columns)


def _read_shape(texts: pl.Series, shape: re.Match[str]) -> tuple[NDArray[np.bool_], Numbers, Numbers | int, int]:
    joined = texts.str.join("").cast(pl.Binary).item()
    letters = np.ascontiguousarray(np.frombuffer(joined, np.uint8).reshape(len(texts), -1).T)
    fits = np.ones(len(texts), bool)
    for place, letter in enumerate(shape[0]):
        if place == shape.start("sign"):
            fits &= (letters[place] == ord("+")) | (letters[place] == ord("-"))
        else:
            fits &= letters[place] - ord("0") <= 9 if letter.isdigit() else letters[place] == ord(letter)

    def number(name: str) -> Numbers:
        total = np.zeros(len(texts), np.int32)
        for place in range(*shape.span(name)):
            total *= 10
            total += letters[place] - ord("0")
        return total.astype(np.int64)

    month, day, hour, minute, second = map(number, ("month", "day", "hour", "minute", "second"))
    months = (number("year") - 1970) * 12 + month - 1
    fits &= (month >= 1) & (month <= 12) & (months >= 0) & (months < MONTHS)
    days = MONTH_STARTS.take(months, mode="clip") + day - 1
    fits &= (
        (day >= 1) & (days < MONTH_STARTS.take(months + 1, mode="clip")) & (hour < 24) & (minute < 60) & (second < 60)
    )
    digits = len(shape["fraction"] or "")
    local_us = (
        days * DAY_US + ((hour * 60 + minute) * 60 + second) * SECOND_US + number("fraction") * 10 ** (6 - digits)
    )
    offset_us: Numbers | int = 0 if shape["zone"] else ABSENT
    if shape["sign"]:
        zone_hour, zone_minute = number("zone_hour"), number("zone_minute")
        fits &= (zone_hour < 20) & (zone_minute < 60)
        offset_us = (
            np.where(letters[shape.start("sign")] == ord("-"), -60, 60) * (zone_hour * 60 + zone_minute) * SECOND_US
        )
    return fits, local_us, offset_us, SECOND_US if not digits else 1000 if digits <= 3 else 1
