"""A quick way through for a feed's usual request: a JSON list of deals in which every value is already plain.

It takes only what the general reader would read in the same way, and leaves any other request to it whole.
"""

from typing import Any

import msgspec
import polars as pl

from readers.values.text import NO_VALUE


class _Deal(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    deal_id: Any
    partner: Any
    lots: Any
    time: Any
    symbol: Any = None
    action: Any = None


# A number keeps the digits with which it was written.
_DECODER = msgspec.json.Decoder(list[_Deal], float_hook=lambda written: msgspec.Raw(written))
_NAME = r"^[A-Za-z0-9_][A-Za-z0-9_./:#-]{0,99}$"
_VALID_US = pl.col("time").str.to_datetime("%Y-%m-%dT%H:%M:%S%.f%#z", time_unit="us", strict=False).dt.epoch("us")
_IS_PLAIN = pl.all_horizontal(
    *(pl.col(name).str.contains(_NAME) & ~pl.col(name).is_in(NO_VALUE) for name in ("deal_id", "partner")),
    (pl.col("symbol").str.contains(_NAME) & ~pl.col("symbol").is_in(NO_VALUE)).fill_null(True),
    pl.col("lots").str.contains(r"^([1-9][0-9]{0,9}(\.[0-9]{1,9})?|0\.0{0,8}[1-9][0-9]{0,8})$"),
    pl.col("time").str.contains(
        r"^20[0-9]{2}-[0-9-]{5}T[0-9:]{6}[0-5][0-9](\.[0-9]{1,6})?(Z|[-+](0[0-9]|1[0-3]):[03]0)$"
    ),
    pl.col("valid_us").is_not_null(),
    pl.col("action").is_in(["new", "cancel"]),
)


def rows_of(body: bytes) -> pl.DataFrame | None:
    """None unless every deal is plain."""
    try:
        deals = _DECODER.decode(body)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None
    if not deals:
        return None
    columns = {}
    for name, values in zip(
        _Deal.__struct_fields__, zip(*map(msgspec.structs.astuple, deals), strict=True), strict=True
    ):
        types = set(map(type, values)) - {str, type(None)}
        if types - ({int, msgspec.Raw} if name == "lots" else {int} if name == "deal_id" else set()):
            return None
        columns[name] = pl.Series(list(map(_as_text, values)) if types else values, dtype=pl.String)
    frame = pl.DataFrame(columns).with_columns(
        pl.col("action").fill_null("new"), line=pl.int_range(1, len(deals) + 1), valid_us=_VALID_US
    )
    return frame if frame.select(_IS_PLAIN.fill_null(False).all()).item() else None


def _as_text(value: str | int | msgspec.Raw | None) -> str | None:
    if isinstance(value, msgspec.Raw):
        return bytes(value).decode()
    return None if value is None else str(value)
