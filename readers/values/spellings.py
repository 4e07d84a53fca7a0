"""The many ways in which people and programs write a date and time."""

import polars as pl

from journal.domain.time import DAY_US, SECOND_US
from readers.questions import Question, Unanswered

EXCEL_DAYS_TO_1970 = 25_569
MONTHS = {
    name: str(number)
    for number, names in enumerate(
        ["jan", "feb", "mar mär mrz", "apr", "may mai", "jun", "jul", "aug", "sep", "oct okt", "nov", "dec dez"], 1
    )
    for name in names.split()
}
# Only abbreviations with one meaning: CST, IST and BST each name several zones.
ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "est": -5, "edt": -4, "cet": 1, "cest": 2, "jst": 9, "hkt": 8, "sgt": 8}
WRITTEN = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?"
    r"(?<a>[0-9]{1,4}|\p{L}{3,9})(?<mark>[-/., ]+)(?<b>[0-9]{1,2}|\p{L}{3,9})(?:st|nd|rd|th)?"
    r"[-/., ]+(?<c>[0-9]{4}|[0-9]{1,2})"
    r"(?:(?:[-t_;, ]+| at )(?<hour>[0-9]{1,2})[:.](?<minute>[0-9]{2})"
    r"(?:[:.](?<second>[0-9]{2})(?:[.,](?<fraction>[0-9]{1,12}))?)? *(?<half>[ap]m)?"
    r" *(?<zone>[a-z]{1,4})? *(?:(?<sign>[-+])(?<zone_hour>[01]?[0-9])(?::?(?<zone_minute>[0-5][0-9]))?)?)?$"
)
COUNTED = r"^(?<whole>[0-9]{5}|[0-9]{10}|[0-9]{13}|[0-9]{16}|[0-9]{19})(?:[.,](?<tail>[0-9]{1,20}))?$"


def split(column: pl.Series) -> pl.DataFrame:
    spaced = (
        pl.col("text")
        .str.to_lowercase()
        .str.normalize("NFKC")
        # A statement posts a late trade on one day "as of" the day on which it was made.
        .str.replace(r"^.* as of ", "")
        .str.replace(r"^([0-9]{1,2})([a-z]{3})([0-9]{2})", "${1} ${2} ${3}")
        .str.replace(r"^([0-9]{4}-[0-9]{2}-[0-9]{2})([0-9]{6}|[0-9]{2}:[0-9:]+)", "${1} ${2}")
        .str.replace(r"^([0-9]{1,2}:[0-9:.]+) ([0-9]{4}-[0-9]{2}-[0-9]{2})$", "${2} ${1}")
        .str.replace(r"^((?:19|20)[0-9]{2})([0-9]{2})([0-9]{2})([0-9]{6}(?:\.[0-9]+)?)$", "${1}${2}${3} ${4}")
        .str.replace(r"^([0-9]{4})([0-9]{2})([0-9]{2})($|[-t_;, ])", "${1}-${2}-${3}${4}")
        .str.replace(r"^([^:]{6,}?[-t_;, ])([0-9]{2})([0-9]{2})([0-9]{2})($|[.z+ -])", "${1}${2}:${3}:${4}${5}")
    )
    return (
        column.to_frame("text")
        .with_columns(written=spaced.str.extract_groups(WRITTEN), counted=pl.col("text").str.extract_groups(COUNTED))
        .unnest("written", "counted")
    )


def _number(name: str) -> pl.Expr:
    return pl.col(name).cast(pl.Int64, strict=False)


def _order_as_written() -> pl.Expr:
    """The order of a date that only one order can explain, or null."""
    return (
        pl.when(pl.col("a").str.contains("^[0-9]{4}$"))
        .then(pl.lit("ymd"))
        .when(_number("a").is_null())
        .then(pl.lit("mdy"))
        .when(_number("b").is_null())
        .then(pl.lit("dmy"))
    )


def depends_on_order(parts: pl.DataFrame) -> bool:
    return bool(parts.select((pl.col("a").is_not_null() & _order_as_written().is_null()).any()).item())


def find_date_order(parts: pl.DataFrame) -> str | None:
    """The order that these dates prove, or None if none of them depends on it."""
    first, second = _number("a"), _number("b")
    dates = parts.filter(_order_as_written().is_null(), first.is_between(1, 31), second.is_between(1, 31))
    day_first = dates.filter((first > 12) | (pl.col("mark") == "."), second <= 12).height
    month_first = dates.filter(second > 12, first <= 12).height
    doubtful = dates.filter(first <= 12, second <= 12, first != second, pl.col("mark") != ".")
    # 26-03-02 is as likely to start with its year as with its day.
    short = dates.filter(pl.col("mark") == "-", pl.col("c").str.len_chars() <= 2, second <= 12)
    if not short.height and bool(day_first) != bool(month_first):
        return "dmy" if day_first else "mdy"
    if short.height or doubtful.height or day_first:
        example = pl.concat([short, doubtful, dates])["text"][0]
        problem = f"the date {example!r} can be read in more than one way"
        raise Unanswered(Question("date_order", problem, 'set `date_order` to "dmy", "mdy" or "ymd"'))
    return None


def _order_by_value() -> pl.Expr:
    """For a date that is read alone: the order that its own numbers prove, or null."""
    first, second = _number("a"), _number("b")
    may_start_with_year = (pl.col("mark") == "-") & (pl.col("c").str.len_chars() <= 2)
    is_day_first = (first > 12) | (first == second) | (pl.col("mark") == ".")
    return (
        pl.when(may_start_with_year)
        .then(None)
        .when(is_day_first)
        .then(pl.lit("dmy"))
        .when(second > 12)
        .then(pl.lit("mdy"))
    )


def is_doubtful() -> pl.Expr:
    return (pl.col("a").is_not_null() & pl.coalesce(_order_as_written(), _order_by_value()).is_null()).fill_null(False)


def _midnight_us(date_order: str | None) -> pl.Expr:
    order = _order_as_written().fill_null(date_order or _order_by_value())
    written = pl.when(order == "ymd").then(pl.col("a")).otherwise(pl.col("c"))
    # 0001-01-01 is some systems' word for no date, not a day in 2001.
    year = written.cast(pl.Int64, strict=False) + 2000 * (written.str.len_bytes() <= 2).cast(pl.Int64)
    month = pl.when(order == "mdy").then(pl.col("a")).otherwise(pl.col("b")).str.head(3).replace(MONTHS)
    day = pl.when(order == "ymd").then(_number("c")).when(order == "mdy").then(_number("b")).otherwise(_number("a"))
    date = pl.concat_str(year, month, day, separator="-")
    return pl.when(order.is_not_null()).then(date).str.to_date("%Y-%m-%d", strict=False).cast(pl.Int64) * DAY_US


def _microseconds(fraction: pl.Expr) -> pl.Expr:
    return fraction.str.pad_end(6, "0").str.head(6).cast(pl.Int64).fill_null(0)


def _resolution_us(fraction: pl.Expr) -> pl.Expr:
    return pl.when(fraction.is_null()).then(SECOND_US).when(fraction.str.len_bytes() <= 3).then(1000).otherwise(1)


def _written(date_order: str | None) -> list[pl.Expr]:
    hour, minute, second = _number("hour"), _number("minute"), _number("second").fill_null(0)
    half, zone = pl.col("half"), pl.col("zone")
    zone_hours = zone.replace_strict(ZONE_HOURS, default=None, return_dtype=pl.Int64)
    possible = (hour <= pl.when(half.is_null()).then(23).otherwise(12)) & (minute < 60) & (second <= 60)
    hour_of_day = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + (half == "pm").cast(pl.Int64) * 12)
    clock_us = ((hour_of_day * 60 + minute) * 60 + second) * SECOND_US + _microseconds(pl.col("fraction"))
    offset_minutes = _number("zone_hour") * 60 + _number("zone_minute").fill_null(0)
    signed_minutes = pl.when(pl.col("sign") == "-").then(-offset_minutes).otherwise(offset_minutes)
    possible &= zone.is_null() | zone_hours.is_not_null() | pl.col("sign").is_not_null()
    return [
        _midnight_us(date_order) + pl.when(hour.is_null()).then(DAY_US // 2).when(possible).then(clock_us),
        signed_minutes.fill_null(zone_hours * 60) * 60 * SECOND_US,
        pl.when(hour.is_null())
        .then(DAY_US)
        .when(pl.col("second").is_null())
        .then(60 * SECOND_US)
        .otherwise(_resolution_us(pl.col("fraction"))),
    ]


def _since_epoch() -> list[pl.Expr]:
    """Seconds, milliseconds, microseconds or nanoseconds since 1970, told apart by their length."""
    whole = pl.col("whole")
    tail = pl.when(pl.col("tail") != "0").then(pl.col("tail")).otherwise(pl.lit(""))
    fraction = (whole.str.slice(10) + tail).replace("", None)
    return [
        whole.str.head(10).cast(pl.Int64) * SECOND_US + _microseconds(fraction),
        pl.lit(0),
        _resolution_us(fraction),
    ]


def _spreadsheet_days() -> list[pl.Expr]:
    tail = pl.col("tail")
    part_of_day = (pl.lit("0.") + tail).cast(pl.Float64).fill_null(0.5)
    places = tail.str.len_bytes()
    clock_ms = (part_of_day * 86_400_000).round().cast(pl.Int64)
    in_seconds = (places < 8) | (clock_ms % 1000 == 0)
    clock_us = pl.when(in_seconds).then((clock_ms + 500) // 1000 * SECOND_US).otherwise(clock_ms * 1000)
    return [
        (_number("whole") - EXCEL_DAYS_TO_1970) * DAY_US + clock_us,
        pl.lit(None),
        pl.when(tail.is_null()).then(DAY_US).when(in_seconds).then(SECOND_US).otherwise(1000),
    ]


def join(parts: pl.DataFrame, date_order: str | None) -> pl.DataFrame:
    """Each value's local time, its offset from UTC where it states one, and its resolution."""
    length = pl.col("whole").str.len_bytes()
    forms = zip(_spreadsheet_days(), _since_epoch(), _written(date_order), strict=True)
    return (
        parts.lazy()
        .select(
            pl.when(length == 5).then(days).when(length > 5).then(epoch).otherwise(written).cast(pl.Int64).alias(name)
            for name, (days, epoch, written) in zip(("local_us", "offset_us", "resolution_us"), forms, strict=True)
        )
        .collect()
    )
