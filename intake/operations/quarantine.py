"""A quarantined row leaves only by a correction or a dismissal, and both are on the log."""

import io
import json
from collections.abc import Collection, Iterable, Mapping

import msgspec
from django.db import transaction

from access.domain.proposals import Proposal, checked_reason
from access.domain.roles import Actor, require
from access.queries import people
from escalation.operations import acts
from intake.domain.log_events import RowCorrected, RowDismissed, RowPutBack
from intake.domain.proposed_acts import RowCorrectionProposed
from intake.kinds.contract import FileKind, Incoming, Manner
from intake.queries import cells, quarantine
from journal import locks, log
from journal.errors import Conflict, Refused, TooLarge
from journal.models import Batch
from readers.options import ReadOptions
from recon.models import QuarantinedRow, ReportedDay

MAX_ROWS = 1000
LOCK = "quarantine"


def correct(actor: Actor, row_id: int, changes: Mapping[str, str]) -> Batch | Proposal[RowCorrectionProposed]:
    """Stores the row, with these columns changed, as an input of its own, or proposes to. The original stays."""
    require(actor, "load-files")
    row = quarantine.row(row_id)
    kind, before = cells.kind_of(row), cells.fields_of(row)
    require(actor, kind.permission)
    if unknown := changes.keys() - before.keys():
        raise Refused(f"This row has no column {min(unknown)!r}. Its columns are {', '.join(before)}.")
    wanted = RowCorrectionProposed(
        row=row.id,
        line=row.line,
        file=quarantine.batch_of(row).name,
        cells={**before, **changes},
        changed={name: (before[name], value) for name, value in changes.items() if value != before[name]},
    )
    stored: list[Batch] = []
    if proposal := acts.attempt(actor, wanted, lambda: stored.append(_store(actor, wanted))):
        return proposal
    kind.destination.catch_up()
    return stored[-1]


def approve(actor: Actor, proposal_id: int, note: str = "") -> Proposal[RowCorrectionProposed]:
    def store(proposal: Proposal[RowCorrectionProposed]) -> None:
        _store(people.account_named(proposal.proposed_by).actor, proposal.content)

    return acts.approve(actor, proposal_id, RowCorrectionProposed, store, note)


def _store(actor: Actor, wanted: RowCorrectionProposed) -> Batch:
    (row,) = _still_quarantined([wanted.row])
    kind, original = cells.kind_of(row), quarantine.batch_of(row)
    details = original.details
    manner = Manner(details.get("live", False), details.get("complete", True), details.get("inferred", False))
    (receipt,) = kind.destination.store(actor, [_as_file(row, kind, original, wanted.cells)], manner)
    if unread := QuarantinedRow.objects.filter(batch_id=receipt.batch.id).first():
        raise Refused(f"It still cannot be read: {unread.reason}.")
    log.record(actor.name, RowCorrected(**_place_of(row), correction=receipt.batch.id, changed=wanted.changed))
    return receipt.batch


@transaction.atomic
def dismiss(actor: Actor, row_ids: Collection[int], reason: str) -> int:
    require(actor, "load-files")
    if not row_ids:
        raise Refused("Choose the rows to dismiss.")
    if len(row_ids) > MAX_ROWS:
        raise TooLarge(f"Dismiss up to {MAX_ROWS:,} rows at a time. If the whole file is wrong, withdraw it.")
    rows, reason = _still_quarantined(row_ids), checked_reason(reason)
    for row in {row.batch_id: row for row in rows}.values():
        require(actor, cells.kind_of(row).permission)
    log.record_all([(actor.name, RowDismissed(**_place_of(row), reason=reason)) for row in rows])
    return len(rows)


def put_back(actor: Actor, rows: Iterable[QuarantinedRow], reason: str) -> None:
    """The caller holds the quarantine's lock."""
    log.record_all([(actor.name, RowPutBack(**_place_of(row), reason=reason)) for row in rows])


def _place_of(row: QuarantinedRow) -> dict[str, int]:
    return {"row": row.id, "batch": row.batch_id, "line": row.line}


def _still_quarantined(row_ids: Collection[int]) -> list[QuarantinedRow]:
    locks.hold(LOCK)
    rows = list(quarantine.still_quarantined().filter(id__in=row_ids))
    if gone := set(row_ids) - {row.id for row in rows}:
        row = quarantine.row(min(gone))
        raise Conflict(f"Line {row.line} has already been dealt with.")
    return rows


def _as_file(row: QuarantinedRow, kind: FileKind, original: Batch, fields: dict[str, str]) -> Incoming:
    mark = cells.decimal_mark_of(row)
    for name in cells.number_columns(row):
        if mark == "." and "," in fields.get(name, ""):
            raise Refused(f"Write {name} with a decimal point and no thousands separator.")
    was = msgspec.convert(original.details.get("options", {}), ReadOptions)
    options = ReadOptions(
        timezone="UTC"
        if original.format == "fix"
        else original.details.get("applied", {}).get("timezone", was.timezone),
        dates_only=was.dates_only,
        date_order=was.date_order or original.details.get("proved", {}).get("date_order"),
        repeated_hour=was.repeated_hour,
        decimal_mark="," if mark == "," else ".",
    )
    record = io.BytesIO(json.dumps([{**fields, "corrects_row": row.id}]).encode())
    reported = ReportedDay.objects.filter(batch_id=original.id, venue=fields.get("venue", ""))
    sources = set(reported.values_list("source", flat=True))
    source = original.details.get("source") or (sources.pop() if len(sources) == 1 else None)
    name = f"{original.name}, line {row.line}, corrected"
    return Incoming(name, kind.name, record, options, source, continues=original)
