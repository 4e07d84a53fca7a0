"""Instants, with the resolution in which they were written. The host's zone is never used."""

import re
from dataclasses import dataclass
from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

import polars as pl

from journal.domain.time import DAY_US, SECOND_US
from journal.errors import Refused
from readers.options import ReadOptions
from readers.questions import Question, Questions
from readers.values import spellings
from readers.values.parsed import Parsed, first_fault
from readers.values.plain_times import read_plain

# Zero and 9999-12-31 are what systems write when they have no time.
EARLIEST_US, LATEST_US = 366 * DAY_US, 47_482 * DAY_US
NO_ZONE = "has no time zone; give one with --timezone or the setting `timezone`"
ABBREVIATED = r"[0-9M] [A-Z]{1,3}[TK]$"
UNKNOWN_ZONE = "is impossible, or ends in an abbreviation that does not name one zone; write its offset instead"
NO_CLOCK = "has no time of day; if this source gives only the day, set `dates_only`"
TWO_WAYS = "has a date that can be read in more than one way; write it as 2026-03-04, or set `date_order`"
ANSWERED_BY = {NO_ZONE: "timezone", NO_CLOCK: "dates_only"}
MIDNIGHT = r"[ T]00:00(:00(\.0+)?)?Z?$"
CLOCK_ONLY = r"^([0-9]{1,2}:[0-9]{2}|[^-/ ]{1,3}[:;][^-/]*$|[0-9]{6}($|\.)|[0-9]{1,2}\.[0-5][0-9]\.[0-5][0-9]$|.{1,7}$)"


def with_date(time: pl.Series, date: pl.Series, takes_days: bool) -> pl.Series:
    """Joins a column of dates to one of clock times. A row with no time has its date alone."""
    day = pl.col("date").str.replace(MIDNIGHT, "").str.replace(r"^([0-9]+)\.0$", "${1}")
    serial = (day.cast(pl.Int32, strict=False) - spellings.EXCEL_DAYS_TO_1970).cast(pl.Date)
    day = pl.when(day.str.contains("^[0-9]{5}$")).then(serial).cast(pl.String).fill_null(day)
    # A spreadsheet drops the zero from 093000.
    clock = pl.col("time").str.replace("^([0-9]{5})$", "0${1}")
    is_all_days = takes_days and date.str.contains(MIDNIGHT).all()
    joined = (
        pl.when(pl.col("time").is_null() | (pl.col("time") == pl.col("date")))
        .then(day if is_all_days else "date")
        .when(clock.str.contains(CLOCK_ONLY))
        .then(day + " " + clock)
    )
    return pl.DataFrame({"time": time, "date": date}).select(time=joined.fill_null(pl.col("time"))).to_series()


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
    # A bare date is a whole answer, and needs no zone: such rows are tied out by their day.
    takes_days: bool = False
    # A time with no zone is cut to its date, rather than asked about.
    needs_only_days: bool = False
    # Each value is read on its own evidence, and one that would raise a question is quarantined instead.
    row_by_row: bool = False
    has_read_any: bool = False

    def __call__(self, column: pl.Series, questions: Questions) -> tuple[Parsed, pl.DataFrame]:
        """The faults, and each value's `valid_us`, `resolution_us` and `utc_offset_s`."""
        found, faults, doubtful = read_plain(column), None, column.clear()
        places = (found["local_us"].is_null() & column.is_not_null()).arg_true()
        if len(places):
            odd = column.gather(places)
            parts = spellings.split(odd.unique(maintain_order=True))
            if not self.date_order and not self.row_by_row:
                with questions.noting():
                    self.date_order = spellings.find_date_order(parts)
            doubtful = parts.filter(spellings.is_doubtful() & (not self.date_order))["text"]
            # With a question open, any order will do: it lets the file's other questions be found.
            respelled = spellings.join(parts, self.date_order or (None if self.row_by_row else "dmy")).with_columns(
                parts["text"]
            )
            respelled = odd.to_frame("text").join(respelled, on="text", how="left", maintain_order="left")
            found = pl.DataFrame([found[name].scatter(places, respelled[name]) for name in found.columns])
        found = found.with_columns(text=column, valid_us=pl.col("local_us") - pl.col("offset_us"))
        possible = found["valid_us"].is_between(EARLIEST_US, LATEST_US).sum()
        if not len(places) and possible == column.count():
            self.has_read_any |= possible > 0
        else:
            found, faults = self._placed_in_zone(found, questions)
        offset_s = (pl.col("local_us") - pl.col("valid_us")) // SECOND_US
        typed = found.select("valid_us", "resolution_us", utc_offset_s=pl.when(offset_s != 0).then(offset_s))
        parsed = Parsed(typed["valid_us"], faults)
        return parsed.without(column.is_in(doubtful.implode()), TWO_WAYS) if len(doubtful) else parsed, typed

    def _placed_in_zone(self, found: pl.DataFrame, questions: Questions) -> tuple[pl.DataFrame, pl.Series]:
        local, valid = pl.col("local_us"), pl.col("valid_us")
        day_only = pl.col("resolution_us") == DAY_US
        zoneless = pl.col("offset_us").is_null()
        found = found.with_columns(pl.when(local.is_between(EARLIEST_US, LATEST_US)).then(local))
        if self.zone is None and self.takes_days:
            is_day = zoneless & (day_only | self.needs_only_days)
            noon = local // DAY_US * DAY_US + DAY_US // 2
            as_day = {"local_us": noon, "valid_us": noon, "offset_us": pl.lit(0), "resolution_us": pl.lit(DAY_US)}
            found = found.with_columns(
                pl.when(is_day).then(v).otherwise(name).alias(name) for name, v in as_day.items()
            )
        found = found.with_columns(valid.fill_null(self._in_zone(self.options.repeated_hour)))
        lacks_clock = local.is_not_null() & day_only & pl.lit(not (self.options.dates_only or self.takes_days))
        lacks_zone = local.is_not_null() & zoneless & pl.lit(self.zone is None)
        faults = found.select(
            first_fault(
                (local.is_null() & pl.col("text").str.contains(ABBREVIATED), UNKNOWN_ZONE),
                (pl.col("text").is_not_null() & local.is_null(), "is not a possible date and time"),
                (lacks_clock, NO_CLOCK),
                (lacks_zone, NO_ZONE),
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
        for lacks, fault in (
            () if self.has_read_any or self.row_by_row else ((lacks_clock, NO_CLOCK), (lacks_zone, NO_ZONE))
        ):
            if (example := found.filter(lacks)["text"].first()) is not None:
                problem, _, advice = fault.partition("; ")
                questions.asked.append(Question(ANSWERED_BY[fault], f"the time {example!r} {problem}", advice))
        return found, faults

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
