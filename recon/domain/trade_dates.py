"""The date of a trade."""

from datetime import time

import polars as pl

from journal.domain.time import DAY_US, SECOND_US
from recon.domain.settings import Settings, VenueSettings

# A trade may be booked as of any earlier day, but a date further ahead of its time than this is no trade date.
MOST_DAYS_AHEAD = 7


def written_date() -> pl.Expr:
    """Of a stored row, whatever the settings: its own trade date, else the date in the zone in which it was written."""
    return pl.coalesce(_own(), _local())


def trade_date(settings: Settings) -> pl.Expr:
    """Of a stored row: its own; else its venue's trading day, where that is set; else the date as it was written."""
    return pl.coalesce(_own(), _by_venue(settings, unset=_local()))


def clock_date(settings: Settings) -> pl.Expr:
    """Of a prepared fill: its venue's trading day, on which two timed records agree whatever zones they write."""
    by_time = _by_venue(settings, unset=(pl.col("valid_us") // DAY_US).cast(pl.Date))
    return pl.when(pl.col("resolution_us") >= DAY_US).then("trade_date").otherwise(by_time)


def _own() -> pl.Expr:
    return pl.when(pl.col("trade_date").cast(pl.Int64) <= pl.col("valid_us") // DAY_US + MOST_DAYS_AHEAD).then(
        "trade_date"
    )


def _local() -> pl.Expr:
    return ((pl.col("valid_us") + pl.col("utc_offset_s").fill_null(0) * SECOND_US) // DAY_US).cast(pl.Date)


def _by_venue(settings: Settings, unset: pl.Expr) -> pl.Expr:
    def of(venue: VenueSettings) -> pl.Expr:
        if not venue.has_own_day:
            return unset
        local = pl.col("valid_us").cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(venue.timezone)
        is_after_the_end = (local.dt.time() >= venue.end_of_day) & (venue.end_of_day > time(0))
        return (local.dt.date().cast(pl.Int32) + is_after_the_end.cast(pl.Int32)).cast(pl.Date)

    day = of(settings.venue("*"))
    names_by_clock: dict[tuple[str, time], list[str]] = {}
    for name, venue in settings.venues.items():
        names_by_clock.setdefault((venue.timezone, venue.end_of_day), []).append(name)
    for names in names_by_clock.values():
        day = pl.when(pl.col("venue").is_in(names)).then(of(settings.venue(names[0]))).otherwise(day)
    return day
