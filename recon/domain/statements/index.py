"""The keys by which a book is found when a statement's day is folded. A book keeps them in one text, `day_keys`."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, time
from enum import StrEnum

import polars as pl

from journal.domain.time import DAY_US, to_us
from recon.domain.trade_dates import MOST_DAYS_AHEAD

BETWEEN_KEYS = "\x1e"
_BETWEEN_PARTS = "\x1f"


class Key(StrEnum):
    TRADED = "="  # It has a fill in this instrument on this day.
    UNSHOWN = ">"  # It has a fill that is left over, and that this later day's statement may show.
    UNBOOKED = "<"  # It has a line of this day that is left over, and that an earlier day's fill may explain.
    IN_ACCOUNT = "@"  # It has a fill in this account, which a clearer may yet begin to report.


_PARTNERS = {Key.UNSHOWN: Key.UNBOOKED, Key.UNBOOKED: Key.UNSHOWN}


def day_key(kind: Key, day: str = "day") -> pl.Expr:
    return pl.concat_str(pl.lit(kind.value), pl.col(day).cast(pl.String), pl.lit(_BETWEEN_PARTS), "symbol")


def traded_on(day: date) -> str:
    """What the keys of every book with a fill on this day contain."""
    return f"{Key.TRADED}{day}{_BETWEEN_PARTS}"


def account_key() -> pl.Expr:
    return pl.concat_str(pl.lit(Key.IN_ACCOUNT.value), "account", pl.lit(_BETWEEN_PARTS))


def in_account(account: str) -> str:
    return f"{Key.IN_ACCOUNT}{account}{_BETWEEN_PARTS}"


def earliest_time_us(day: date) -> int:
    """No fill that a statement of this day bears on was made before then."""
    return to_us(datetime.combine(day, time(0), UTC)) - 2 * MOST_DAYS_AHEAD * DAY_US


def earliest_us(keys: Iterable[str]) -> int:
    """No book with any of these keys ends before then."""
    return earliest_time_us(date.fromisoformat(min(key[1:].partition(_BETWEEN_PARTS)[0] for key in keys)))


def awaited_key(clearer: str, day: date) -> str:
    return f"{day}{_BETWEEN_PARTS}{clearer}"


def awaited_from(keys: str) -> list[tuple[str, date]]:
    parts = (key.split(_BETWEEN_PARTS) for key in keys.split(BETWEEN_KEYS))
    return [(clearer, date.fromisoformat(day)) for day, clearer in parts]


def joined(keys: pl.DataFrame, name: str) -> pl.DataFrame:
    """From a row for each `book` and `key`, a row for each book."""
    return keys.unique().sort("key").group_by("book").agg(pl.col("key").str.join(BETWEEN_KEYS).alias(name))


def sought(keys: Iterable[str], statement_days: Iterable[date]) -> set[str]:
    """The keys of the books that must be folded together with books that have these."""
    days = set(map(str, statement_days))
    found = set()
    for key in keys:
        kind, rest = Key(key[0]), key[1:]
        if kind != Key.IN_ACCOUNT and rest.partition(_BETWEEN_PARTS)[0] in days:
            found.add(_PARTNERS.get(kind, kind) + rest)
    return found
