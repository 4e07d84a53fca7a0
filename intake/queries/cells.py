"""What Tieout understood of a quarantined row, which a correction starts from."""

import json
import re

import polars as pl

from intake.kinds import KINDS
from intake.kinds.contract import FileKind
from intake.queries.quarantine import batch_of
from journal.models import Batch
from recon.domain import caches, states
from recon.models import ChildFill, QuarantinedRow
from recon.queries import books, fills

_PLAIN_NUMBER = re.compile(r"^(-?[0-9]+)\.([0-9]+)$")


def fields_of(row: QuarantinedRow) -> dict[str, str]:
    """Numbers have their file's decimal mark, so that one which is typed beside them means what it would there."""
    if row.fields is None:
        # The first release kept no cells of an unreadable deal or partner.
        spec = KINDS[batch_of(row).details["kind"]].spec
        return {column.name: "" for column in (spec.columns if spec else ()) if column.type != "date"}
    cells = {name: value or "" for name, value in json.loads(row.fields).items()}
    if decimal_mark_of(row) == ",":
        cells |= {name: _PLAIN_NUMBER.sub(r"\1,\2", cells[name]) for name in number_columns(row) if name in cells}
    return cells


def decimal_mark_of(row: QuarantinedRow) -> str:
    details = batch_of(row).details
    return str(details.get("options", {}).get("decimal_mark") or details.get("proved", {}).get("decimal_mark") or ".")


def number_columns(row: QuarantinedRow) -> list[str]:
    spec = kind_of(row).spec
    return [column.name for column in (spec.columns if spec else ()) if column.type == "number"]


def kind_of(row: QuarantinedRow) -> FileKind:
    # A FIX log holds orders beside its fills.
    return KINDS["orders" if "status" in json.loads(row.fields or "{}") else batch_of(row).details["kind"]]


def fate_of(correction: Batch) -> str:
    """What became of a corrected row, to follow "It is corrected, and"."""
    details = correction.details
    if details.get("repeats") or _is_duplicate(correction):
        return "repeats a row that was there already, so it counts once"
    if details.get("held") or details.get("conflicts"):
        return "is held under Rebates"
    return "is in the books"


def _is_duplicate(correction: Batch) -> bool:
    for part in correction.parts.filter(table=ChildFill.LOG_NAME):
        if book := fills.book_holding(part.first_id):
            placed = caches.placements(books.by_id(pl.Series([book.id])))
            return states.DUPLICATE in placed.filter(id=part.first_id)["state"]
    return False
