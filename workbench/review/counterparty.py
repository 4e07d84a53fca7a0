"""What an exception's page says of its counterparties."""

from datetime import datetime
from typing import Any

from counterparties.operations.answers import MOST_MIB
from counterparties.queries import directory
from escalation.domain.case_events import Asked, Attached
from escalation.models import Case
from escalation.queries import history


def context(case: Case, now: datetime) -> dict[str, Any]:
    entries = list(history.of_case(case.id).filter(kind__in=[Asked.KIND, Attached.KIND]))
    asked = [(entry, entry.read(Asked)) for entry in entries if entry.kind == Asked.KIND]
    latest = {event.counterparty: (entry, event) for entry, event in asked}
    is_open = case.status == Case.Status.OPEN
    return {
        "names": list(directory.by_counterparty([case])),
        "asked": asked,
        "most_mib": MOST_MIB,
        "awaited": [(*latest[name], latest[name][1].answer_by < now) for name in case.answers_due] if is_open else [],
        "attached": [(entry, entry.read(Attached)) for entry in entries if entry.kind == Attached.KIND],
    }
