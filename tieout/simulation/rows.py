"""The lines of the four input files."""

import csv
import datetime as dt
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

Kind = Literal["orders", "firm", "exchange", "clock"]

_FILL_COLUMNS = [
    *("venue", "exec_id", "client_order_id", "venue_order_id", "symbol", "side", "qty", "price", "time", "currency"),
    *("account", "fee", "fee_currency", "action", "ref_exec_id", "multiplier", "settle_date"),
]

COLUMNS: dict[Kind, list[str]] = {
    "orders": [
        *("venue", "client_order_id", "orig_client_order_id", "venue_order_id", "symbol", "side", "qty", "time"),
        *("currency", "account", "status"),
    ],
    "firm": _FILL_COLUMNS,
    "exchange": _FILL_COLUMNS,
    "clock": ["venue", "time", "dispersion"],
}


class Row(NamedTuple):
    # When the line reaches its log, which for a repeat is later than the time that it states.
    written_us: int
    kind: Kind
    values: tuple[str, ...]

    def record(self) -> dict[str, str]:
        """The columns that have a value."""
        return {name: value for name, value in zip(COLUMNS[self.kind], self.values, strict=True) if value}


def write_rows(folder: Path, rows: Iterable[Row]) -> Counter[Kind]:
    folder.mkdir(parents=True, exist_ok=True)
    counts: Counter[Kind] = Counter()
    with ExitStack() as files:
        writers = {}
        for kind, columns in COLUMNS.items():
            file = files.enter_context((folder / f"{kind}.csv").open("w", encoding="utf-8", newline=""))
            writers[kind] = csv.writer(file, lineterminator="\n")
            writers[kind].writerow(columns)
        for row in rows:
            writers[row.kind].writerow(row.values)
            counts[row.kind] += 1
    return counts


def timestamp(at_us: int, resolution_us: int = 1, utc_offset_hours: int = 0) -> str:
    """ISO 8601, cut off (as clocks do, not rounded) at the resolution."""
    seconds, fraction_us = divmod(at_us, 1_000_000)
    whole, zone = _whole_second(seconds, utc_offset_hours)
    if resolution_us == 1:
        return f"{whole}.{fraction_us:06d}{zone}"
    if resolution_us == 1_000:
        return f"{whole}.{fraction_us // 1_000:03d}{zone}"
    return whole + zone


@lru_cache(maxsize=8192)
def _whole_second(seconds: int, utc_offset_hours: int) -> tuple[str, str]:
    text = dt.datetime.fromtimestamp(seconds, dt.timezone(dt.timedelta(hours=utc_offset_hours))).isoformat()
    return text[:19], text[19:] if utc_offset_hours else "Z"
