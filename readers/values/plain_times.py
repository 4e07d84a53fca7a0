"""ISO's and FIX's times, which are nearly all times, read with a fixed format for each shape."""

import re

import polars as pl

from journal.domain.time import SECOND_US

PLAIN = re.compile(
    r"\d{4}(?P<dash>-?)\d\d(?P=dash)\d\d(?P<between>[-T ])\d\d:\d\d:\d\d"
    r"(?:\.(?P<fraction>\d{3}|\d{6}|\d{9}))?(?P<zone>Z|[-+][01]\d:?[0-5]\d)?",
    re.ASCII,
)
# A file mixes a few shapes, as when the clocks change its offset. Any others are respelled, more slowly.
MAX_SHAPES = 12
SCHEMA = pl.Schema(dict.fromkeys(("local_us", "offset_us", "resolution_us"), pl.Int64))


def read_plain(column: pl.Series) -> pl.DataFrame:
    """Each value's local time, offset from UTC and resolution; null where it has no plain shape."""
    first = PLAIN.fullmatch(column[0] or "") if len(column) else None
    if first and column.str.contains(_pattern(first)).sum() == len(column):
        return _read_shape(column, first)
    found = SCHEMA.to_frame().clear(len(column))
    untried = column.to_frame("text").with_row_index().drop_nulls()
    for _ in range(MAX_SHAPES):
        if untried.is_empty():
            break
        texts = untried["text"]
        if not (shape := PLAIN.fullmatch(texts[0])):
            untried = untried.filter(texts.str.len_bytes() != len(texts[0].encode()))
            continue
        fits = texts.str.contains(_pattern(shape))
        places, values = untried["index"].filter(fits), _read_shape(texts.filter(fits), shape)
        found = pl.DataFrame([found[name].scatter(places, values[name]) for name in SCHEMA])
        untried = untried.filter(~fits)
    return found


def _pattern(shape: re.Match[str]) -> str:
    """Polars would also take a year of fewer digits, or a space for a digit."""
    zone = shape["zone"] or ""
    local = shape[0].removesuffix(zone).replace(".", r"\.")
    return f"^{re.sub('[0-9]', '[0-9]', local)}{zone.replace('+', '[+]')}$"


def _read_shape(texts: pl.Series, shape: re.Match[str]) -> pl.DataFrame:
    digits, zone = len(shape["fraction"] or ""), shape["zone"] or ""
    # Polars is five times slower with `%.f` or `%z`, so the fraction has a fixed width and the zone is literal.
    layout = f"%Y{shape['dash']}%m{shape['dash']}%d{shape['between']}%H:%M:%S" + (f".%{digits}f" if digits else "")
    local = pl.lit(texts).str.to_datetime(layout + zone, time_unit="us", strict=False, cache=False)
    minutes = 0 if zone in ("", "Z") else int(zone[:3]) * 60 + int(zone[0] + zone[-2:])
    return pl.select(
        local_us=local.to_physical(),
        offset_us=pl.lit(minutes * 60 * SECOND_US if zone else None, pl.Int64),
        resolution_us=pl.lit({0: SECOND_US, 3: 1000}.get(digits, 1), pl.Int64),
    )
