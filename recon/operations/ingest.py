"""The one way in: files, requests and followed logs are all stored here."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import BinaryIO

import msgspec
import polars as pl
from django.db import transaction

import readers.files
from journal import batches, locks, log, originals, sql
from journal.background import Submit, in_background
from journal.errors import Refused
from journal.models import Batch, Row
from journal.spool import Spool
from readers import answers
from readers.contract import Chunk, Kind, Reading
from readers.options import ReadOptions
from readers.specs import UNNAMED_CLEARER, UNNAMED_VENUE
from recon.domain import registration
from recon.domain.settings import EXCHANGE, FIRM
from recon.domain.sources import DEFAULT_SOURCE
from recon.models import ChildFill, ClockSample, OrderEvent, QuarantinedRow, ReportedDay, Work
from recon.operations import batch_status, positions, rounds, work
from recon.operations.corrected_rows import Correcting
from recon.operations.notes import Notes
from recon.operations.reported_days import Coverage
from recon.operations.statements import Noting
from recon.queries import settings as stored_settings
from recon.queries.statements import LIVE_ROWS
from recon.queries.stored import View, is_withdrawn

SIDE_OF = {
    "orders": FIRM,
    "firm": FIRM,
    "exchange": EXCHANGE,
    "clearing": EXCHANGE,
    "clock": EXCHANGE,
    "positions": EXCHANGE,
    "firm-positions": FIRM,
}
OF_A_CLEARER = ("clearing", *positions.KINDS)
_COUNTED = {ChildFill: "fills", OrderEvent: "orders", ClockSample: "samples", QuarantinedRow: "quarantined"}


@dataclass(frozen=True)
class Input:
    name: str
    kind: Kind
    reading: Reading
    options: ReadOptions
    source: str | None = None
    # Its sender may write only to `options.venue` and `source`, so a row that names another is refused.
    pinned: bool = False
    # A corrected row continues its file: it is no second delivery, and no repeat of a row like it there.
    continues: Batch | None = None
    # What its sender calls this delivery. The same bytes under another name are another delivery.
    delivery_id: str | None = None


@dataclass(frozen=True)
class Receipt:
    """`batch.details` counts the fills, orders, samples and quarantined rows."""

    batch: Batch
    already_stored: bool


@dataclass
class Load:
    receipts: list[Receipt]
    at_hand: Spool


def read_options(kind: Kind, venue: str | None, source: str | None, timezone: str | None) -> ReadOptions:
    """The source's saved way of reading, with whatever the caller says over it."""
    if kind == "clock" or (kind == "orders" and not source):
        return ReadOptions(venue=venue, timezone=timezone)
    if kind in OF_A_CLEARER:
        venue, source = venue or UNNAMED_CLEARER, DEFAULT_SOURCE
    saved = stored_settings.in_force().source(venue, SIDE_OF[kind], source)
    if kind in positions.KINDS:
        # A source's columns are those of its trades.
        return ReadOptions(venue=venue, date_order=saved.reading.date_order, decimal_mark=saved.reading.decimal_mark)
    return msgspec.structs.replace(
        saved.reading,
        venue=venue or saved.reading.venue or saved.venue,
        timezone=timezone or saved.reading.timezone,
        dates_only=saved.reading.dates_only or saved.summary_time == "day",
    )


def open_input(
    stream: BinaryIO,
    name: str,
    kind: Kind,
    *,
    venue: str | None = None,
    source: str | None = None,
    timezone: str | None = None,
    answered: Sequence[str] = (),
    needs_venue: bool = True,
) -> Input:
    """A clearer answers for fills at any venue, so beside its statement the firm's files need name none."""
    options = answers.applied(read_options(kind, venue, source, timezone), kind, answered)
    reading = options
    if not needs_venue and kind in ("orders", "firm") and not options.venue:
        reading = msgspec.structs.replace(options, defaults={"venue": UNNAMED_VENUE} | options.defaults)
    return Input(name, kind, readers.files.read(stream, name, kind, reading), options, source)


@transaction.atomic
def store(
    inputs: Sequence[Input],
    actor: str,
    *,
    live: bool = False,
    complete: bool = False,
    infer_orders: bool = False,
    on_rows: Callable[[int], None] = lambda count: None,
    once_read: Callable[[], None] = lambda: None,
) -> Load:
    """Stores all of the inputs or none, and leaves work for the fold.

    A `live` source is expected within seconds, and any other sends statements. `complete` inputs have no grace.
    `once_read` is the caller's last chance to take a venue's lock, which must come before the log's.
    """
    digests = [originals.sha256(item.reading.original()) for item in inputs]
    fingerprints = [
        batches.fingerprint(
            digest + (item.delivery_id or ""),
            [item.kind, item.source, item.options, infer_orders and item.kind == "firm"],
        )
        for item, digest in zip(inputs, digests, strict=True)
    ]
    locks.hold(*fingerprints)
    known = _stored_before(fingerprints)
    drafts: dict[str, batches.Draft] = {}
    with in_background() as submit:
        storing, added = _Storing(inputs, live, infer_orders, on_rows, submit), []
        for item, digest, fingerprint in zip(inputs, digests, fingerprints, strict=True):
            if fingerprint not in known and fingerprint not in drafts:
                draft = drafts[fingerprint] = storing.add(item, fingerprint)
                draft.details |= {"live": live, "complete": complete} | ({"continues": LIVE_ROWS} if live else {})
                added.append((item, digest, draft))
        # These come last, since they give PostgreSQL little to do and it still has rows to take.
        for item, digest, draft in added:
            draft.keep_original(item.reading.original())
            if draft.original_sha256 != digest:
                raise Refused(f"{item.name}: it changed while being read. Load a copy, or use `tieout follow`.")
    storing.corrections.finish()
    once_read()
    storing.notes.store(list(drafts.values()))
    work.leave(storing.work + storing.corrections.work)
    if complete:
        batch_status.complete(list(known.values()), actor)
    fresh = {batch.fingerprint: batch for batch in batches.seal(list(drafts.values()), actor)}
    log.record_all((actor, event) for event in (*storing.statements.restated, *storing.corrections.events))
    receipts = []
    for fingerprint in fingerprints:
        receipts.append(Receipt(known.get(fingerprint) or fresh[fingerprint], already_stored=fingerprint in known))
        known.setdefault(fingerprint, receipts[-1].batch)
    return Load(receipts, storing.at_hand)


def _stored_before(fingerprints: list[str]) -> dict[str, Batch]:
    if not sql.value("SELECT EXISTS (SELECT FROM journal_batch WHERE fingerprint = ANY(%s))", fingerprints):
        return {}
    return {b.fingerprint: b for b in Batch.objects.filter(fingerprint__in=fingerprints).exclude(is_withdrawn())}


class _Storing:
    def __init__(
        self, inputs: Sequence[Input], live: bool, infer_orders: bool, on_rows: Callable[[int], None], submit: Submit
    ) -> None:
        self._files_by_kind = Counter(item.kind for item in inputs)
        self._live = live
        self._infer_orders = infer_orders
        self._on_rows = on_rows
        view = View.at()
        self._settings = view.settings
        self._coverage = Coverage(view.settings)
        self.statements = Noting(view)
        self.corrections = Correcting()
        self._submit = submit
        self.notes = Notes(live)
        self.work: list[Work] = []
        self.at_hand = Spool()

    def add(self, item: Input, fingerprint: str) -> batches.Draft:
        format = item.continues.format if item.continues else item.reading.format
        draft = batches.Draft(item.name, format, fingerprint, self._submit)
        counts = Counter(dict.fromkeys(_COUNTED.values(), 0))
        holdings = []
        for chunk in item.reading.chunks():
            holdings.append(chunk.holdings)
            tables = self._tables(item, chunk)
            self.statements.take(tables[ChildFill])
            if self._files_by_kind[item.kind] > 1 and tables[ChildFill].height:
                self.corrections.take(tables[ChildFill])
            self.notes.take(draft, tables[ChildFill], chunk.orders)
            for model, rows in tables.items():
                if rows.height:
                    counts[_COUNTED[model]] += rows.height
                    self._note(draft, model, draft.add(model, rows))
        clearer = self._settings.venue_named(item.options.venue or UNNAMED_CLEARER)
        counts.update(positions.store(draft, holdings, item.reading.notes.adjustments, clearer, SIDE_OF[item.kind]))
        reports, caused = self._coverage.finish(item.name, format, self._live)
        if reports.height:
            draft.add(ReportedDay, reports)
        if not (self._live or item.continues):
            self.corrections.add(draft, reports, item.options.covers)
        is_part = bool(item.continues) or item.options.covers == "part"
        self.work += caused + self.statements.finish(draft, reports, item.kind == "clearing", is_part)
        inferred = self._infer_orders and item.kind == "firm"
        options = msgspec.to_builtins(item.options)
        draft.details = {"kind": item.kind, "source": item.source, "options": options, "inferred": inferred, **counts}
        draft.details |= item.reading.notes.as_details()
        if item.continues:
            draft.details["continues"] = item.continues.id
        return draft

    def _tables(self, item: Input, chunk: Chunk) -> dict[type[Row], pl.DataFrame]:
        if item.pinned:
            _require_own_rows(item, chunk)
        fills, orders, clock = map(self._under_own_names, (chunk.fills, chunk.orders, chunk.clock))
        if orders.height or self._infer_orders:
            orders = orders.with_columns(inferred=False)
        if item.kind == "clearing":
            fills = fills.with_columns(source=pl.lit(DEFAULT_SOURCE), no_order_ids=True)
        elif self._live:
            # A feed's day is never whole, so its row with no id is a stray.
            fills = fills.with_columns(no_order_ids=pl.lit(None, pl.Boolean))
        if fills.height:
            side = SIDE_OF[item.kind]
            fills = fills.with_columns(pl.col("source").fill_null(pl.lit(item.source)), source_side=pl.lit(side))
            fills = self._coverage.with_sources(fills, side, item.name)
            if self._infer_orders and item.kind == "firm":
                orders = pl.concat([orders, registration.inferred_orders(fills).with_columns(inferred=True)])
        if orders.height:
            orders = orders.with_columns(registration.mint_keys(orders.height))
        return {OrderEvent: orders, ChildFill: fills, ClockSample: clock, QuarantinedRow: chunk.rejects}

    def _under_own_names(self, rows: pl.DataFrame) -> pl.DataFrame:
        if not any(venue.also_called for venue in self._settings.venues.values()):
            return rows
        names = {written: self._settings.venue_named(written) for written in rows["venue"].unique()}
        return rows.with_columns(pl.col("venue").replace(names))

    def _note(self, draft: batches.Draft, model: type[Row], rows: pl.DataFrame) -> None:
        self._on_rows(rows.height)
        if model is QuarantinedRow:
            return
        if model is ClockSample:
            caused = work.for_samples(rows)
        else:
            caused = []
            for part in rows.iter_slices(batches.PART_ROWS):
                caused += work.for_part(part)
                if not self._live:
                    rounds.keep_at_hand(self.at_hand, part)
        draft.tags.update(f"venue:{item.venue}" for item in caused)
        self.work += caused


def _require_own_rows(item: Input, chunk: Chunk) -> None:
    venues = {venue for rows in (chunk.fills, chunk.orders, chunk.clock) for venue in rows["venue"].to_list()}
    if strangers := venues - {item.options.venue}:
        raise Refused(f"{item.name}: this feed may write only to venue {item.options.venue}, not {min(strangers)}.")
    if strangers := set(chunk.fills["source"].to_list()) - {None, item.source}:
        raise Refused(f"{item.name}: this feed may not write to source {min(strangers)}.")
