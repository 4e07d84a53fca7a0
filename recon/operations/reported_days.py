"""Names the source of incoming fills, and notes the days that it has reported on."""

from collections import defaultdict
from datetime import date

import polars as pl

from journal import sql
from journal.domain.time import SECOND_US
from journal.errors import Refused
from recon.domain.settings import Settings
from recon.domain.sources import DEFAULT_SOURCE, trading_day
from recon.models import Work
from recon.operations import work

Side = tuple[str, str]  # A venue and a source side.

_REPORTED = """
SELECT venue, source, first_us, format, live FROM recon_report r JOIN journal_batch b ON b.id = r.batch_id
WHERE venue = ANY(%s::text[]) AND source_side = %s
  AND NOT EXISTS (SELECT FROM recon_mark m WHERE m.batch_id = b.id AND m.kind = 'withdrawn')
"""


class Coverage:
    """What each side's sources have reported, counting the inputs of the load in hand as they are read."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._sides: dict[Side, dict[str, dict[date, set[tuple[str, bool]]]]] = {}
        self._spans: dict[tuple[Side, str, date], tuple[int, int]] = {}
        self._defaults: dict[Side, str] = {}
        self._unnamed: set[tuple[Side, str]] = set()

    def with_sources(self, fills: pl.DataFrame, source_side: str, label: str) -> pl.DataFrame:
        """Gives rows that name no source their side's only one."""
        self._read(fills["venue"].unique().to_list(), source_side)
        if fills["source"].null_count():
            venues = fills["venue"].filter(fills["source"].is_null()).unique()
            names = {venue: self._default((venue, source_side), label) for venue in venues}
            fills = fills.with_columns(pl.col("source").fill_null(pl.col("venue").replace(names)))
        minutes = (
            fills[["venue", "source", "valid_us", "action"]]
            .filter(pl.col("action") == "new")
            .group_by("venue", "source", minute=pl.col("valid_us") // (60 * SECOND_US))
            .agg(first_us=pl.col("valid_us").min(), last_us=pl.col("valid_us").max())
        )
        for venue, source, _, first_us, last_us in minutes.iter_rows():
            slot = ((venue, source_side), source, trading_day(first_us, self._settings.venue(venue)))
            known_first_us, known_last_us = self._spans.get(slot, (first_us, last_us))
            self._spans[slot] = min(first_us, known_first_us), max(last_us, known_last_us)
        return fills

    def finish(self, label: str, format: str, live: bool) -> tuple[pl.DataFrame, list[Work]]:
        """The reports of the input that has just been read, and the work that they cause."""
        rows, caused = [], []
        for (side, source, day), (first_us, last_us) in sorted(self._spans.items()):
            deliveries = self._sides[side][source][day]
            formats = {known for known, _ in deliveries}
            if formats and format not in formats and (side, source) in self._unnamed:
                raise Refused(
                    f"{label}: {side[0]} already has {side[1]} fills for {day} from source {source!r}, in another "
                    f"format. Say --source {source} if this continues it, or another name if it is a second record."
                )
            if not live or (format, live) not in deliveries:
                rows.append((0, *side, source, first_us, last_us, live))
                caused += work.for_report(side[0], first_us, last_us, not deliveries and len(self._sides[side]) > 1)
            deliveries.add((format, live))
        self._spans, self._defaults, self._unnamed = {}, {}, set()
        columns = ["line", "venue", "source_side", "source", "first_us", "last_us", "live"]
        return pl.DataFrame(rows, columns, orient="row") if rows else pl.DataFrame(), caused

    def _default(self, side: Side, label: str) -> str:
        if side not in self._defaults:
            names = sorted(self._sides[side])
            if len(names) > 1 and DEFAULT_SOURCE not in names:
                raise Refused(
                    f"{label}: {side[0]} has several {side[1]} sources ({', '.join(names)}). Say --source NAME."
                )
            self._defaults[side] = names[0] if len(names) == 1 else DEFAULT_SOURCE
            self._unnamed.add((side, self._defaults[side]))
        return self._defaults[side]

    def _read(self, venues: list[str], source_side: str) -> None:
        if unread := [venue for venue in venues if (venue, source_side) not in self._sides]:
            self._sides |= {(venue, source_side): defaultdict(lambda: defaultdict(set)) for venue in unread}
            for venue, source, first_us, format, live in sql.rows(_REPORTED, unread, source_side):
                day = trading_day(first_us, self._settings.venue(venue))
                self._sides[venue, source_side][source][day].add((format, live))
