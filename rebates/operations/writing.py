"""How the operations write: rows go in as a batch of the journal, which puts their digests on the log."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import msgspec
import polars as pl
from django.db import models

from journal import batches, bulk, log
from journal.models import Row
from rebates.domain.exact import plain
from rebates.domain.log_events import TAG, RebateEvent
from rebates.domain.tallies import Tally
from rebates.domain.terms import StatementKey
from rebates.models import Tally as TallyRow

# Locks, in the order in which they are taken. Accrual takes only TERMS, and shares it.
STORING, CHECKING, TERMS = "rebates:1-storing", "rebates:2-checking", "rebates:3-terms"
ALL_LOCKS = (STORING, CHECKING, TERMS)


def draft(name: str, format: str, fingerprint: str = "") -> batches.Draft:
    made = batches.Draft(name, format, fingerprint)
    made.tags.add(TAG)
    return made


def derived_draft(name: str) -> batches.Draft:
    """A batch of rows that Tieout worked out, which therefore has no original."""
    made = draft(name, "rebate-ledger")
    made.keep_original([])
    return made


def frame_of(model: type[models.Model], records: Sequence[Mapping[str, Any]]) -> pl.DataFrame:
    schema = bulk.schema_of(model)
    columns = {
        name: [plain(value) if isinstance(value := record[name], Decimal) else value for record in records]
        for name in (records[0] if records else schema)
    }
    return pl.DataFrame(columns, {name: schema[name] for name in columns})


def add(into: batches.Draft, model: type[Row], rows: pl.DataFrame | Sequence[Mapping[str, Any]]) -> pl.Series:
    """Stores the rows and returns their ids."""
    if not len(rows):
        return pl.Series("id", dtype=pl.Int64)
    frame = rows if isinstance(rows, pl.DataFrame) else frame_of(model, rows)
    if "line" not in frame.columns:
        frame = frame.with_columns(line=pl.int_range(1, frame.height + 1))
    return into.add(model, frame)["id"]


def seal(made: batches.Draft, actor: str, event: RebateEvent | None = None) -> None:
    """Puts the batch on the log, and after it the event that says what its rows mean."""
    batches.seal([made], actor)
    if event:
        log.record(actor, msgspec.structs.replace(event, batch=made.id))


def decide(actor: str, rows: Mapping[type[Row], Sequence[Mapping[str, Any]]], event: RebateEvent) -> None:
    made = derived_draft("Rebate decision")
    for model, own in rows.items():
        add(made, model, own)
    seal(made, actor, event)


def write_tallies(tallies: Mapping[StatementKey, Sequence[Tally]], *, fresh: bool, batch_id: int = 0) -> None:
    rows = [
        (statement, *key, t.version_id, t.tier, t.deals, f"{t.lots:f}", t.first_us, t.last_us, fresh, batch_id)
        for key, own in tallies.items()
        for statement in [key.id]
        for t in own
    ]
    schema = {name: kind for name, kind in bulk.schema_of(TallyRow).items() if name != "id"}
    bulk.write(TallyRow, pl.DataFrame(rows, schema, orient="row"))
