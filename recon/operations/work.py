"""Leaves the rows that tell a venue's next fold what has changed."""

from collections.abc import Iterable
from typing import cast

import msgspec
import polars as pl

from journal import bulk, sql
from journal.domain.time import DAY_US
from recon.domain.book import FOREVER_US, NEVER_US
from recon.models import Work
from recon.queries.stored import next_samples_us

SAMPLED_ONE_IN = 500

_FIELDS = [field.attname for field in Work._meta.fields if field.name not in ("id", "transaction_id")]
_LEAVE = f"""
INSERT INTO recon_work ({bulk.quoted(_FIELDS)})
SELECT {bulk.quoted(_FIELDS)} FROM json_populate_recordset(NULL::recon_work, %s::json)
"""


def leave(work: Iterable[Work]) -> None:
    if rows := [{name: getattr(item, name) for name in _FIELDS} for item in work]:
        sql.run(_LEAVE, msgspec.json.encode(rows).decode())


def _spans(rows: pl.DataFrame) -> pl.DataFrame:
    time = pl.col("valid_us")
    sampled = time.filter(pl.col("id") % SAMPLED_ONE_IN == 0)
    by_venue = rows[["venue", "id", "valid_us"]].group_by("venue")
    return by_venue.agg(rows=pl.len(), first_us=time.min(), last_us=time.max(), sampled_us=sampled)


def for_part(rows: pl.DataFrame) -> list[Work]:
    """For all the stored rows of one part of fills or order events."""
    return [Work(part_id=cast(int, rows["id"].min()), **span) for span in _spans(rows).iter_rows(named=True)]


def for_samples(samples: pl.DataFrame) -> list[Work]:
    """A clock sample sets the window until the next one."""
    spans = _spans(samples)
    ends_us = next_samples_us(spans[["venue", "last_us"]])
    return [
        Work(venue=venue, first_us=first_us, last_us=ends_us[venue] or FOREVER_US, only_windows=True)
        for venue, first_us in spans[["venue", "first_us"]].iter_rows()
    ]


def for_report(venue: str, first_us: int, last_us: int, has_rivals: bool) -> list[Work]:
    """A report ends the wait for it. Beside other sources, it also makes its source answer for the whole day."""
    deadlines = Work(venue=venue, first_us=NEVER_US, last_us=FOREVER_US, only_waiting=True)
    whole_day = Work(venue=venue, first_us=first_us - DAY_US, last_us=last_us + DAY_US)
    return [deadlines, whole_day] if has_rivals else [deadlines]


def for_venues(venues: Iterable[str]) -> list[Work]:
    return [Work(venue=venue, first_us=NEVER_US, last_us=FOREVER_US) for venue in venues]


def for_instruments(venues: Iterable[str], symbols: Iterable[str]) -> list[Work]:
    """The books of these instruments, and any book in which something is amiss, since it may hold them too."""
    names = sorted(symbols)
    return [Work(venue=venue, first_us=NEVER_US, last_us=FOREVER_US, symbols=names) for venue in venues]


def for_restated_rows(restatements: pl.DataFrame) -> list[Work]:
    """A row that a file omits shares no id with any of that file's, so nothing else would have it folded again."""
    rows = restatements.drop_nulls("replaced_row_id").group_by("venue").agg("replaced_row_id")
    return [Work(venue=venue, first_us=NEVER_US, last_us=FOREVER_US, fill_ids=ids) for venue, ids in rows.iter_rows()]


class MovedFills:
    """Stored fills that decisions have linked, closed or freed."""

    def __init__(self) -> None:
        self._work: dict[str, Work] = {}

    def add(self, venue: str, fill_ids: Iterable[int], former_book_id: int | None = None) -> None:
        item = self._work.get(venue) or Work(venue=venue, first_us=NEVER_US, last_us=FOREVER_US)
        item.fill_ids.extend(fill_ids)
        item.former_book_ids += [] if former_book_id is None else [former_book_id]
        self._work[venue] = item

    def leave_for_next_round(self) -> None:
        leave(item for item in self._work.values() if item.fill_ids)
