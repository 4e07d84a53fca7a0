"""What `reconcile` prints about statements: what they replaced, which are overdue, and why nothing ties out."""

from collections.abc import Sequence

from intake.domain.statements import Owed
from intake.queries import strangers
from journal.models import Entry
from recon.domain.log_events import StatementRestated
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
    fresh = [f"batch:{receipt.batch.id}" for receipt in receipts if not receipt.already_stored]
    entries = Entry.objects.filter(kind=StatementRestated.KIND, subject__in=fresh).order_by("seq")
    lines = [entry.read(StatementRestated).sentence() for entry in entries]
    lines += [f"{each.finding} {_REMEDIES[each.lacking]}" for each in strangers.in_load([r.batch for r in receipts])]
    return [line for text in lines for line in (printable(text), "")]


def of_overdue(overdue: Sequence[Owed]) -> list[str]:
    lines = [printable(f"Overdue: the {owed.label} statement for {owed.day}.") for owed in overdue[:_OVERDUE_SHOWN]]
    if len(overdue) > _OVERDUE_SHOWN:
        lines.append(f"Overdue: {len(overdue) - _OVERDUE_SHOWN:,} more statements.")
    return lines
