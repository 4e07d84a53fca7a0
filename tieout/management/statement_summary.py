"""What `reconcile` prints about statements: what they replaced, which are overdue, and why nothing ties out."""

from collections.abc import Iterable, Sequence

from intake.domain.statements import Owed
from intake.queries import strangers
from journal.models import Entry
from recon.domain.log_events import RowsOmitted, StatementRestated
from recon.operations.ingest import Receipt
from tieout.management.summary import printable

_OVERDUE_SHOWN = 10
_AGAIN = "withdraw the file (`tieout files`, `tieout withdraw`) and load it again"
_REMEDIES = {
    "venue": f"If those are names of one venue, list the others under its setting `also_called`; "
    f"if the file is a clearer's, use --clearing. Then {_AGAIN}.",
    "order id": f"If they are the broker's own, {_AGAIN} with --set exchange.own_order_ids=true.",
    "orders": "Load the order file with --orders, or load the firm's fills again with --infer-orders.",
    "trade": "If it has other names for them, give its `accounts` or `symbols` in the settings.",
}


def of_load(receipts: Sequence[Receipt]) -> list[str]:
    apart = strangers.in_load([receipt.batch for receipt in receipts])
    return of_earlier_files(receipts) + _spaced(f"{each.finding} {_REMEDIES[each.lacking]}" for each in apart)


def of_earlier_files(receipts: Sequence[Receipt]) -> list[str]:
    kinds = {f"batch:{each.batch.id}": each.batch.details["kind"] for each in receipts if not each.already_stored}
    entries = Entry.objects.filter(subject__in=kinds).order_by("seq")
    lines = [entry.read(StatementRestated).sentence() for entry in entries.filter(kind=StatementRestated.KIND)]
    lines += [
        _omitted(entry.read(RowsOmitted), kinds[entry.subject]) for entry in entries.filter(kind=RowsOmitted.KIND)
    ]
    return _spaced(lines)


def _omitted(event: RowsOmitted, kind: str) -> str:
    told = f"{event.sentence()} If it lists its days whole, load it again with --set {kind}.covers=whole."
    return f"{told} If it is an extract, {_AGAIN} with --set {kind}.covers=part." if event.in_doubt else told


def _spaced(paragraphs: Iterable[str]) -> list[str]:
    return [line for text in paragraphs for line in (printable(text), "")]


def of_overdue(overdue: Sequence[Owed]) -> list[str]:
    lines = [printable(f"Overdue: the {owed.label} statement for {owed.day}.") for owed in overdue[:_OVERDUE_SHOWN]]
    if len(overdue) > _OVERDUE_SHOWN:
        lines.append(f"Overdue: {len(overdue) - _OVERDUE_SHOWN:,} more statements.")
    return lines
