"""What `reconcile --json` prints. Decimals are strings, as in the exports."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from escalation.models import Case
from escalation.queries import cases, exports, risk
from intake.domain.statements import Owed
from intake.queries import quarantine
from journal.domain.time import from_us, iso
from recon.domain import states
from recon.domain.numbers import plain
from recon.operations.ingest import Receipt
from recon.queries import books


def of_run(
    started_at: datetime, receipts: Sequence[Receipt], overdue: Sequence[Owed], notes: Sequence[str], status: int
) -> dict[str, Any]:
    by_state = Counter(dict.fromkeys(states.NAMES.values(), 0))
    for letter, count in books.counts_by_state().items():
        by_state[states.NAMES[letter]] += count
    return {
        "exit_status": status,
        "files": list(map(_file, receipts)),
        "fills": dict(by_state),
        "exceptions": {
            "new": _listed(cases.still_open().filter(raised_at__gte=started_at)),
            "carried_over": _listed(cases.still_open().filter(raised_at__lt=started_at)),
            "closed": _listed(Case.objects.filter(raised_at__lt=started_at, resolved_at__gte=started_at)),
        },
        "risk": [
            {"currency": row["currency"], "count": row["count"]}
            | {name: plain(row[name]) for name in ("gross_value", "net_cash")}
            for row in risk.state()
        ],
        "overdue_statements": [
            {"source": owed.label, "day": owed.day.isoformat(), "due_at": iso(from_us(owed.due_us))} for owed in overdue
        ],
        "notes": [note for note in notes if note],
    }


def _file(receipt: Receipt) -> dict[str, Any]:
    batch = receipt.batch
    waiting = quarantine.still_quarantined().filter(batch_id=batch.id).order_by("line")
    return {
        "id": batch.id,
        "name": batch.name,
        "kind": batch.details["kind"],
        "already_stored": receipt.already_stored,
        **{name: batch.details.get(name, 0) for name in ("orders", "fills", "samples", "positions")},
        "non_trades": batch.details.get("non_trades", {}),
        "quarantined": list(waiting.values("line", "reason")),
    }


def _listed(found: QuerySet[Case]) -> list[dict[str, Any]]:
    return [row for frame in exports.exceptions(found.order_by("id")).frames for row in frame.to_dicts()]
