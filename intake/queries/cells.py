"""What Tieout understood of a quarantined row, which a correction starts from."""

import json

from intake.kinds import KINDS
from intake.kinds.contract import FileKind
from intake.queries.quarantine import batch_of
from recon.models import QuarantinedRow


def fields_of(row: QuarantinedRow) -> dict[str, str]:
    if row.fields is None:
        # The first release kept no cells of an unreadable deal or partner.
        spec = KINDS[batch_of(row).details["kind"]].spec
        return {column.name: "" for column in (spec.columns if spec else ()) if column.type != "date"}
    return {name: value or "" for name, value in json.loads(row.fields).items()}


def kind_of(row: QuarantinedRow) -> FileKind:
    # A FIX log holds orders beside its fills.
    return KINDS["orders" if "status" in fields_of(row) else batch_of(row).details["kind"]]
