"""Calendar dates, and the expiry of a contract, which may be only a month."""

import polars as pl

from journal.domain.time import DAY_US
from readers.values import spellings
from readers.values.parsed import Parsed, first_fault

# What stands where there is no date. Under "Expiry", that may be how long the order was good for.
NO_DATE = r"(?i)^(day|gtc|gtd|ioc|fok|perp(etual)?|0+|0000-00-00|0001-01-01.*|9999-12-31.*|99991231)$"
LATEST_DAY = 84_000  # In 2199. A bond may mature a century from now.
_NUMBERED_MONTH = r"^(?<year>20[0-9]{2})[-/]?(?<month>0[1-9]|1[0-2])(?:00|-?(?<week>w[1-5]))?$"
_NAMED_MONTH = r"^(?<month>\p{L}{3,9}|[0-9]{1,2}/)[-' ]*(?:20)?(?<year>[0-9]{2})$"


def distinct_dates(column: pl.Series) -> pl.DataFrame:
    """The parts of each different value. A column of dates has few."""
    values = column.drop_nulls().unique(maintain_order=True)
    return spellings.split(values.filter(~values.str.contains(NO_DATE)))


def parse_day(column: pl.Series, date_order: str | None) -> Parsed:
    parts = distinct_dates(column)
    return _spread(column, parts["text"], _days(parts, date_order), "is not a possible date")


def parse_expiry(column: pl.Series, date_order: str | None) -> Parsed:
    """As 2027-01-15, as 2027-01 for a contract month, or as 2027-01-w2 for a weekly contract."""
    # A platform may add "(Weeklys)".
    column = column.str.replace(r" *\([A-Za-z0-9 ]*\)$", "")
    parts = distinct_dates(column)
    text = pl.lit(parts["text"]).str.to_lowercase()
    numbered, named = (text.str.extract_groups(pattern).struct for pattern in (_NUMBERED_MONTH, _NAMED_MONTH))
    month = named.field("month").str.strip_suffix("/").str.head(3).replace(spellings.MONTHS)
    expiries = pl.select(
        pl.coalesce(
            pl.concat_str(numbered.field("year", "month", "week"), separator="-", ignore_nulls=True).replace("", None),
            pl.format("20{}-{}-1", named.field("year"), month)
            .str.to_date("%Y-%m-%d", strict=False)
            .dt.to_string("%Y-%m"),
            pl.lit(_days(parts, date_order)).dt.to_string("%F"),
            text.str.extract("^([0-9]{6})$").str.to_date("%y%m%d", strict=False).dt.to_string("%F"),
        )
    ).to_series()
    return _spread(column, parts["text"], expiries, "is neither a date nor a month")


def _days(parts: pl.DataFrame, date_order: str | None) -> pl.Series:
    day = pl.col("local_us") // DAY_US
    possible = pl.when(day.is_between(1, LATEST_DAY)).then(day).cast(pl.Date)
    return spellings.join(parts, date_order).select(possible).to_series()


def _spread(column: pl.Series, texts: pl.Series, values: pl.Series, reason: str) -> Parsed:
    if texts.is_empty():
        return Parsed(values.clear(len(column)))
    found = column.replace_strict(texts, values, default=None, return_dtype=values.dtype)
    if not values.has_nulls():
        return Parsed(found)
    is_unread = column.is_in(texts.filter(values.is_null()).implode())
    return Parsed(found, pl.select(first_fault((pl.lit(is_unread), reason))).to_series())
