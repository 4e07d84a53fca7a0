"""Reads what the fold needs from the append-only tables."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import polars as pl
from django.db.models import Q

from journal import bulk, sql
from journal.domain.frames import no_rows
from journal.domain.time import DAY_US
from journal.models import Part, Row
from recon.domain import events, frames, sources
from recon.domain.book_set import Context
from recon.domain.events import Events
from recon.domain.reference import Reference
from recon.domain.settings import Settings
from recon.domain.statement_records import Statements
from recon.models import BatchStatus, ChildFill, OrderEvent, Revocation, Ruling
from recon.queries import reference
from recon.queries import settings as stored_settings
from recon.queries import statements as stored_statements

LATEST = 2**62

_BATCH_FACTS = """
SELECT id, coalesce((details->>'continues')::bigint, id), (extract(epoch FROM at) * 1000000)::bigint,
       (details->>'complete')::boolean OR EXISTS (
           SELECT FROM recon_mark m WHERE m.batch_id = b.id AND m.kind = 'complete' AND m.seq <= %s),
       seq <= %s AND NOT EXISTS (
           SELECT FROM recon_mark m WHERE m.batch_id = b.id AND m.kind = 'withdrawn' AND m.seq <= %s),
       details->>'fee_columns', details ? 'fee_columns'
FROM journal_batch b WHERE id = ANY(%s)
"""
_BATCH_SCHEMA = pl.Schema(
    {
        "batch_id": pl.Int64,
        "file_id": pl.Int64,
        "received_us": pl.Int64,
        "complete": pl.Boolean,
        "counts": pl.Boolean,
        "fee_columns": pl.String,
        "compared": pl.Boolean,
    }
)

_CLOCK = """
SELECT c.batch_id, c.venue, c.valid_us, c.dispersion_us
FROM unnest(%s::text[], %s::bigint[], %s::bigint[]) AS span (venue, first_us, last_us)
JOIN recon_clocksample c ON c.venue = span.venue AND c.valid_us <= span.last_us AND c.valid_us >= coalesce((
    SELECT valid_us FROM recon_clocksample earlier JOIN journal_batch b ON b.id = earlier.batch_id AND b.seq <= %s
    WHERE earlier.venue = span.venue AND valid_us <= span.first_us
      AND NOT EXISTS (SELECT FROM recon_mark m WHERE m.batch_id = b.id AND m.kind = 'withdrawn' AND m.seq <= %s)
    ORDER BY valid_us DESC LIMIT 1), span.first_us)
JOIN journal_batch b ON b.id = c.batch_id AND b.seq <= %s
WHERE NOT EXISTS (SELECT FROM recon_mark m WHERE m.batch_id = b.id AND m.kind = 'withdrawn' AND m.seq <= %s)
"""

_NEXT_SAMPLES = """
SELECT venue, (
    SELECT valid_us FROM recon_clocksample c WHERE c.venue = asked.venue AND valid_us > after_us
      AND NOT EXISTS (SELECT FROM recon_mark m WHERE m.batch_id = c.batch_id AND m.kind = 'withdrawn')
    ORDER BY valid_us LIMIT 1)
FROM unnest(%s::text[], %s::bigint[]) AS asked (venue, after_us)
"""

_REPORTS = """
SELECT venue, source_side, source, first_us, last_us, live, received_us FROM (
    SELECT r.*, (extract(epoch FROM at) * 1000000)::bigint AS received_us,
           row_number() OVER (PARTITION BY venue, source_side, source ORDER BY b.seq DESC, r.id DESC) AS age
    FROM recon_report r JOIN journal_batch b ON b.id = r.batch_id AND b.seq <= %s
    WHERE r.venue = ANY(%s)
      AND NOT EXISTS (SELECT FROM recon_mark m WHERE m.batch_id = b.id AND m.kind = 'withdrawn' AND m.seq <= %s)
) AS report WHERE last_us >= %s OR age = 1 ORDER BY id
"""
_REPORTS_REACH_US = 2 * DAY_US  # A report is of a trading day, in the venue's own zone.


@dataclass(frozen=True)
class View:
    """The store as it was at one point of the log, read with the settings of that time or with others."""

    settings: Settings
    as_of: int = LATEST

    @classmethod
    def at(cls, as_of: int = LATEST) -> "View":
        return cls(stored_settings.in_force(as_of), as_of)

    @cached_property
    def reference(self) -> Reference:
        return reference.as_of(self.as_of, self.settings)

    @cached_property
    def statements(self) -> Statements:
        return stored_statements.known(self.as_of, self.settings, lambda: self.reference.conventions)

    def firms_account(self, venue: str, source: str, written: str) -> str:
        return self.reference.conventions.of_the_other_side(self.settings, venue, source, written)

    def events(self, fill_ids: pl.Series, event_ids: pl.Series) -> Events:
        return self.prepared(
            bulk.select_among(ChildFill, "id", fill_ids), bulk.select_among(OrderEvent, "id", event_ids)
        )

    def events_of_parts(self, parts: Mapping[Part, list[str] | None]) -> Events:
        """The named venues' rows of each part, or all of them."""

        def rows(model: type[Row]) -> pl.DataFrame:
            mine = sorted((part for part in parts if part.table == model.LOG_NAME), key=lambda part: part.first_id)
            found = bulk.select_parts(model, mine)
            if all(parts[part] is None for part in mine):
                return found
            first_ids = pl.Series([part.first_id for part in mine])
            venues = pl.Series([parts[part] for part in mine], dtype=pl.List(pl.String))
            wanted = pl.lit(venues.gather(first_ids.search_sorted(found["id"], side="right") - 1))
            return found.filter(wanted.is_null() | pl.col("venue").is_in(wanted))

        return self.prepared(rows(ChildFill), rows(OrderEvent))

    def prepared(self, fills: pl.DataFrame, orders: pl.DataFrame) -> Events:
        facts = self.batch_facts(pl.concat([fills["batch_id"], orders["batch_id"]]))
        return Events(self._prepared_fills(fills, facts), self._prepared_orders(orders, facts))

    def _prepared_fills(self, fills: pl.DataFrame, facts: pl.DataFrame) -> pl.DataFrame:
        if fills.is_empty():
            return no_rows(frames.PREPARED_FILLS)
        # Like rows of one batch are separate fills, and a corrected row counts as a row of the file that it came in.
        fills = _with_facts(fills, facts).with_columns(batch_id="file_id")
        fills = stored_statements.with_restatements(
            fills, lambda ids: self.batch_facts(ids).filter("counts")["batch_id"]
        )
        return bulk.compact(events.prepare_fills(fills, self._links(fills["id"]), self.settings, self.reference))

    def _links(self, fill_ids: pl.Series) -> pl.DataFrame:
        if (rulings := self.rulings(fill_ids)).is_empty():
            return no_rows(frames.LINKS)
        return (
            rulings.filter(pl.col("kind").is_in([Ruling.Kind.LINK.value, Ruling.Kind.ALIAS.value]))
            .sort("decision")
            .unique("fill_id", keep="last")
            .select("fill_id", linked="key", teaches=pl.col("kind") == Ruling.Kind.ALIAS.value)
        )

    def _prepared_orders(self, orders: pl.DataFrame, facts: pl.DataFrame) -> pl.DataFrame:
        if orders.is_empty():
            return no_rows(frames.PREPARED_ORDERS)
        return bulk.compact(events.prepare_orders(_with_facts(orders, facts), self.settings, self.reference))

    def batch_facts(self, batch_ids: pl.Series) -> pl.DataFrame:
        if batch_ids.is_empty():
            return no_rows(_BATCH_SCHEMA)
        return bulk.read_few(_BATCH_FACTS, [*[self.as_of] * 3, bulk.array(batch_ids.unique())], _BATCH_SCHEMA)

    def rulings(self, fill_ids: pl.Series) -> pl.DataFrame:
        rulings = bulk.select_among(Ruling, "fill_id", fill_ids)
        if rulings.is_empty():
            return rulings
        rulings = rulings.filter(pl.col("decision") <= self.as_of)
        revoked = bulk.select_among(Revocation, "decision", rulings["decision"]).filter(pl.col("seq") <= self.as_of)
        return rulings.join(revoked, on="decision", how="anti")

    def reports(self, venues: Iterable[str], since_us: int = -LATEST) -> list[sources.ReportedSpan]:
        """Those that bear on fills from `since_us` on. Each source's last is always among them."""
        found = sql.rows(_REPORTS, self.as_of, list(venues), self.as_of, since_us - _REPORTS_REACH_US)
        return [sources.ReportedSpan(*row) for row in found]

    def clock(self, fills: pl.DataFrame) -> pl.DataFrame:
        """The samples that set the windows of fills with these venues and times."""
        days = fills[["venue", "valid_us"]].group_by("venue", day=events.day("valid_us"))
        spans = days.agg(first=pl.col("valid_us").min(), last=pl.col("valid_us").max())[["venue", "first", "last"]]
        return bulk.read_few(_CLOCK, [*map(bulk.array, spans), *[self.as_of] * 4], frames.CLOCK)

    def context(self, rows: Events) -> Context:
        fills = rows.fills
        # Statements ask whether a venue has ever reported, and since when.
        since_us = -LATEST if self.statements or fills.is_empty() else fills.select(pl.col("valid_us").min()).item()
        reports = self.reports(fills["venue"].unique(), since_us)
        return Context(self.settings, self.clock(fills), reports, self.rulings(fills["id"]), self.statements)


def _with_facts(rows: pl.DataFrame, facts: pl.DataFrame) -> pl.DataFrame:
    """Joins on the one column alone, since a join copies every column that it is given."""
    return rows.hstack(rows[["batch_id"]].join(facts, "batch_id", "left", maintain_order="left").get_columns()[1:])


def is_withdrawn() -> Q:
    """A filter on batches."""
    return Q(id__in=BatchStatus.objects.filter(kind=BatchStatus.Kind.WITHDRAWN).values("batch_id"))


def no_ids() -> pl.Series:
    return pl.Series(dtype=pl.Int64)


def next_samples_us(after: pl.DataFrame) -> dict[str, int | None]:
    """For each venue and time, that of the venue's next clock sample."""
    return dict(sql.rows(_NEXT_SAMPLES, *map(bulk.array, after)))
