"""Storing an input: its original, its rows, and the log entry that vouches for both."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
import polars as pl

from journal import bulk, log, originals, sql
from journal.background import Submit, at_once
from journal.domain.log_events import BatchStored, PartDigest
from journal.models import Batch, Row

ROW_IDS = "journal_row_ids"
PART_ROWS = 20_000

_SEAL = """
WITH batch AS (
    INSERT INTO journal_batch (id, seq, at, name, format, fingerprint, details)
    VALUES (%s, %s, %s, %s, %s, %s, %s::jsonb) RETURNING id
)
INSERT INTO journal_part (first_id, count, "table", batch_id)
SELECT part.*, batch.id FROM batch, unnest(%s::bigint[], %s::int[], %s::text[]) AS part
"""


def fingerprint(original_sha256: str, manner: Any) -> str:
    """Names an input together with the way in which it is read, so that loading it again can change nothing."""
    return hashlib.sha256(msgspec.json.encode([original_sha256, manner], order="sorted")).hexdigest()


class Draft:
    """A batch that is being stored. Fill it and seal it in one transaction."""

    def __init__(self, name: str, format: str, fingerprint: str, submit: Submit = at_once) -> None:
        self._submit = submit
        self.id = bulk.reserve_ids("journal_batch_ids", 1)
        self.name = name
        self.format = format
        self.fingerprint = fingerprint
        self.details: dict[str, Any] = {}
        self.tags: set[str] = set()
        self.parts: list[PartDigest] = []
        self.original_sha256 = ""

    def keep_original(self, pieces: Iterable[bytes]) -> None:
        self.original_sha256 = originals.store(self.id, pieces, self._submit)

    def write_at_once(self) -> None:
        """For rows that are added after the background writer has finished."""
        self._submit = at_once

    def add(self, model: type[Row], rows: pl.DataFrame) -> pl.DataFrame:
        """Stores rows, and returns them with their ids. No two rows of any tables share an id."""
        first_id = bulk.reserve_ids(ROW_IDS, rows.height)
        stored = rows.with_columns(
            id=pl.int_range(first_id, first_id + rows.height), batch_id=pl.lit(self.id, pl.Int64)
        )[bulk.schema_of(model).names()]
        # Most inputs leave most columns empty. Verification checks that those have stayed so.
        given = stored[[column.name for column in stored if column.count()]]
        for part in given.iter_slices(PART_ROWS):
            csv, part_id = bulk.as_csv(part), part["id"][0]
            bulk.write_csv(model, part.columns, csv, self._submit)
            digest = hashlib.sha256(csv).hexdigest()
            self.parts.append(PartDigest(model.LOG_NAME, part.columns, part_id, part.height, digest))
        return stored

    def event(self) -> BatchStored:
        return BatchStored(
            id=self.id,
            name=self.name,
            format=self.format,
            fingerprint=self.fingerprint,
            details=self.details,
            original_sha256=self.original_sha256,
            parts=self.parts,
            tags=tuple(sorted(self.tags)),
        )


def seal(drafts: Sequence[Draft], actor: str) -> list[Batch]:
    """Puts the drafts on the log, which gives them their transaction time. Commit straight afterwards."""
    entries = log.record_all((actor, draft.event()) for draft in drafts)
    batches = []
    for draft, entry in zip(drafts, entries, strict=True):
        batch = Batch(draft.id, entry.seq, entry.at, draft.name, draft.format, draft.fingerprint, entry.body["details"])
        described = (batch.id, batch.seq, batch.at, batch.name, batch.format, batch.fingerprint)
        parts = ([getattr(part, field) for part in draft.parts] for field in ("first_id", "count", "table"))
        sql.run(_SEAL, *described, msgspec.json.encode(batch.details).decode(), *parts)
        batches.append(batch)
    return batches
