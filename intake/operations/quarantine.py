"""A quarantined row leaves only by a correction or a dismissal, and both are on the log."""

import io
import json
from collections.abc import Collection, Mapping
from dataclasses import replace

import msgspec
from django.db import transaction

import readers.files
from access.domain.roles import Actor, require
from escalation.domain.decisions import checked_reason
from escalation.operations import settling
from intake.queries import quarantine
from journal import locks, log
from journal.errors import Conflict, Refused, TooLarge
from journal.models import Batch
from readers.contract import Kind
from readers.files import SPECS
from readers.options import ReadOptions
from recon.models import QuarantinedRow, ReportedDay
from recon.operations import ingest

MAX_ROWS = 1000
LOCK = "quarantine"


def correct(actor: Actor, row_id: int, changes: Mapping[str, str]) -> Batch:
    """Stores the row, with these columns changed, as an input of its own. The original stays as it came."""
    require(actor, "load-files")
    with transaction.atomic():
        (row,) = _still_quarantined([row_id])
        before = quarantine.fields_of(row)
        if unknown := changes.keys() - before.keys():
            raise Refused(f"This row has no column {min(unknown)!r}. Its columns are {', '.join(before)}.")
        original = quarantine.batch_of(row)
        details = original.details
        load = ingest.store(
            [_as_input(row, original, {**before, **changes})],
            actor.name,
            live=details["live"],
            complete=details["complete"],
            infer_orders=details["inferred"],
        )
        batch = load.receipts[0].batch
        changed = {name: [before[name], value] for name, value in changes.items() if value != before[name]}
        record(actor, "corrected", [row], {"correction": batch.id, "changed": changed})
    settling.settle()
    return batch


@transaction.atomic
def dismiss(actor: Actor, row_ids: Collection[int], reason: str) -> int:
    require(actor, "load-files")
    if not row_ids:
        raise Refused("Choose the rows to dismiss.")
    if len(row_ids) > MAX_ROWS:
        raise TooLarge(f"Dismiss up to {MAX_ROWS:,} rows at a time. If the whole file is wrong, withdraw it.")
    rows = _still_quarantined(row_ids)
    record(actor, "dismissed", rows, {"reason": checked_reason(reason)})
    return len(rows)


def record(actor: Actor, state: str, rows: Collection[QuarantinedRow], body: Mapping[str, object]) -> None:
    log.append(
        [
            log.Event(
                kind=quarantine.KIND_PREFIX + state,
                actor=actor.name,
                subject=quarantine.subject_of(row.id),
                tags=[f"batch:{row.batch_id}"],
                body={"row": row.id, "batch": row.batch_id, "line": row.line, **body},
            )
            for row in rows
        ]
    )


def _still_quarantined(row_ids: Collection[int]) -> list[QuarantinedRow]:
    locks.hold(LOCK)
    rows = list(quarantine.still_quarantined().filter(id__in=row_ids))
    if settled := set(row_ids) - {row.id for row in rows}:
        row = quarantine.row(min(settled))
        raise Conflict(f"Line {row.line} has already been dealt with.")
    return rows


def _as_input(row: QuarantinedRow, original: Batch, fields: dict[str, str]) -> ingest.Input:
    # A FIX log holds orders beside its fills.
    kind: Kind = "orders" if "status" in fields else original.details["kind"]
    for column in SPECS[kind].columns:
        if column.type == "number" and "," in fields[column.name]:
            raise Refused(f"Write {column.name} with a decimal point and no thousands separator.")
    was = msgspec.convert(original.details["options"], ReadOptions)
    options = ReadOptions(
        timezone="UTC" if original.format == "fix" else was.timezone,
        dates_only=was.dates_only,
        date_order=was.date_order,
        repeated_hour=was.repeated_hour,
        decimal_mark=".",
    )
    name = f"{original.name}, line {row.line}, corrected"
    record = json.dumps([{**fields, "corrects_row": row.id}]).encode()
    reading = readers.files.read(io.BytesIO(record), "The correction", kind, options)
    for chunk in reading.chunks():
        if chunk.rejects.height:
            raise Refused(f"It still cannot be read: {chunk.rejects['reason'][0]}.")
    reported = ReportedDay.objects.filter(batch_id=original.id, venue=fields["venue"]).values_list("source", flat=True)
    sources = set(reported)
    source = original.details["source"] or (sources.pop() if len(sources) == 1 else None)
    # It continues its file, and must not count as a delivery in another format.
    return ingest.Input(name, kind, replace(reading, format=original.format), options, source)
