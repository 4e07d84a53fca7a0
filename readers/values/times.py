"""Instants, with the resolution in which they were written. The host's zone is never used."""

import re
from dataclasses import dataclass
from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

import polars as pl

from journal.domain.time import DAY_US
from journal.errors import Refused
from readers.options import ReadOptions
from readers.values import spellings
from readers.values.parsed import Parsed, first_fault
from readers.values.plain_times import read_plain

# Zero and 9999-12-31 are what systems write when they have no time.
EARLIEST_US, LATEST_US = 366 * DAY_US, 47_482 * DAY_US
NO_ZONE = "has no time zone; give one with --timezone or the setting `timezone`"
ABBREVIATED = r"[0-9M] [A-Z]{1,3}[TK]$"
UNKNOWN_ZONE = "is impossible, or ends in an abbreviation that does not name one zone; write its offset instead"
NO_CLOCK = "has no time of day; if this source gives only the day, set `dates_only`"


def zone_named(name: str) -> tzinfo:
    if fixed := re.fullmatch(r"(?:UTC|GMT)?([-+])([01]?\d)(?::?([0-5]\d))?", name):
        offset = timedelta(hours=int(fixed[2]), minutes=int(fixed[3] or 0))
        return timezone(-offset if fixed[1] == "-" else offset)
    if name.upper() in ("UTC", "Z"):
        return timezone(timedelta(0))
    try:
        pl.Series([0]).cast(pl.Datetime("us")).dt.replace_time_zone(name)
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError, pl.exceptions.PolarsError) as error:
        raise Refused(f"{name!r} is not a time zone; use a name such as UTC or America/New_York") from error


@dataclass
class TimeParser:
    """Reads one column, chunk by chunk, and remembers what the earlier chunks proved."""

    options: ReadOptions
    zone: tzinfo | None
    date_order: str | None
    has_read_any: bool = False

    def __call__(self, column: pl.Series) -> Parsed:
        found = read_plain(column)
        places = (found["local_us"].is_null() & column.is_not_null()).arg_true()
        if len(places):
            parts = spellings.split(column.gather(places))
            self.date_order = self.date_order or spellings.find_date_order(parts)
            respelled = spellings.join(parts, self.date_order)
            found = pl.DataFrame([found[name].scatter(places, respelled[name]) for name in found.columns])
        found = found.with_columns(text=column, valid_us=pl.col("local_us") - pl.col("offset_us"))
        possible = found["valid_us"].is_between(EARLIEST_US, LATEST_US).sum()
        if not len(places) and possible == column.count():
            self.has_read_any |= possible > 0
            return Parsed(found["valid_us"], None, found["resolution_us"])
        return self._placed_in_zone(found)

    def _placed_in_zone(self, found: pl.DataFrame) -> Parsed:
        local, valid = pl.col("local_us"), pl.col("valid_us")
        day_only = pl.col("resolution_us") == DAY_US
        zoneless = pl.col("offset_us").is_null()
        found = found.with_columns(pl.when(local.is_between(EARLIEST_US, LATEST_US)).then(local))
        found = found.with_columns(valid.fill_null(self._in_zone(self.options.repeated_hour)))
        faults = found.select(
            first_fault(
                (local.is_null() & pl.col("text").str.contains(ABBREVIATED), UNKNOWN_ZONE),
                (pl.col("text").is_not_null() & local.is_null(), "is not a possible date and time"),
                (day_only & pl.lit(not self.options.dates_only), NO_CLOCK),
                (local.is_not_null() & zoneless & pl.lit(self.zone is None), NO_ZONE),
                (
                    local.is_not_null() & valid.is_null() & self._in_zone("first").is_not_null(),
                    f'came twice in {self.zone}, when the clocks went back; set `repeated_hour` to "first" or "second"',
                ),
                (
                    local.is_not_null() & valid.is_null(),
                    f"never came in {self.zone}, because the clocks went forward; check the setting `timezone`",
                ),
            )
        ).to_series()
        self.has_read_any |= (faults.is_null() & found["valid_us"].is_not_null()).any()
        unsettled = faults.is_in([NO_ZONE, NO_CLOCK]).arg_true()
        if len(unsettled) and not self.has_read_any:
            raise Refused(f"the time {found['text'][unsettled[0]]!r} {faults[unsettled[0]]}")
        return Parsed(found["valid_us"], faults, found["resolution_us"])

    def _in_zone(self, repeated_hour: str | None) -> pl.Expr:
        local = pl.col("local_us")
        if self.zone is None:
            return pl.lit(None, pl.Int64)
        if (offset := self.zone.utcoffset(None)) is not None:
            return local - offset // timedelta(microseconds=1)
        choice = pl.lit({"first": "earliest", "second": "latest", None: "null"}[repeated_hour])
        placed = local.cast(pl.Datetime("us")).dt.replace_time_zone(
            str(self.zone), ambiguous=choice, non_existent="null"
        )
        return placed.dt.epoch("us")
