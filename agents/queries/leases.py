from datetime import datetime
from decimal import Decimal
from typing import Any

from django.db.models import Sum

from agents.models import Lease
from agents.queries import briefs
from escalation.domain.gate.case_file import CaseFile
from escalation.models import Case
from escalation.queries import cases
from escalation.queries.case_files import Dossier
from journal import queries
from journal.errors import Conflict, Missing


def held_by(agent: str, lease_id: int) -> Lease:
    lease = Lease.objects.filter(id=lease_id, agent=agent).first()
    if lease is None:
        raise Missing(f"You have no lease {lease_id}.")
    return lease


def leased_case(lease: Lease) -> Case:
    """An agent may read only while its lease lasts."""
    if lease.state != Lease.State.OPEN or lease.expires_at <= queries.now():
        raise Conflict(f"Lease {lease.pk} has ended.")
    if case := cases.still_open().filter(id=lease.case_id).first():
        return case
    raise Conflict(f"Exception {lease.case_id} has changed since it was leased.")


def case_file(lease: Lease) -> tuple[CaseFile, dict[str, Any]]:
    """The leased exception's file, and its brief."""
    with queries.snapshot():
        case = leased_case(lease)
        if not (file := Dossier.of([case.as_state]).files.get(case.id)):
            raise Conflict(f"Exception {lease.case_id} has changed since it was leased.")
        return file, briefs.of(file, case)


def model_spend(moment: datetime) -> tuple[int, Decimal]:
    """Tokens and dollars, in that UTC day."""
    today = Lease.objects.filter(
        kind="model", granted_at__gte=moment.replace(hour=0, minute=0, second=0, microsecond=0)
    )
    sums = today.aggregate(used=Sum("tokens", default=0), cost=Sum("cost_usd", default=0))
    return sums["used"], sums["cost"]
