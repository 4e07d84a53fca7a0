from collections.abc import Collection
from typing import Any

from django.db.models import Q, QuerySet

from agents.domain import briefs
from escalation.domain.gate.case_file import CaseFile
from escalation.domain.state import CaseState
from escalation.models import Case

_PRECEDENTS = 5


def decided_by_people() -> QuerySet[Case]:
    """Exceptions on which a person has said what the truth was, the latest first."""
    said = Q(resolution__in=("linked", "matched", "written-off")) | Q(status="open", break_reason__isnull=False)
    return Case.objects.filter(said, tier="human").order_by("-id")


def of(file: CaseFile, case: Case | CaseState, hidden: Collection[int] = ()) -> dict[str, Any]:
    """`hidden` are exceptions that must not be shown as precedents."""
    alike = decided_by_people().filter(venue=case.venue, kind=case.kind, causes=case.causes).exclude(id__in=hidden)
    return briefs.brief(file, list(map(precedent, alike[:_PRECEDENTS])), (case.suggestion or {}).get("reason"))


def precedent(case: Case) -> dict[str, Any]:
    return {
        "decision": case.resolution or "break-confirmed",
        "symbol": case.symbol,
        "unknown_id": case.unknown_id,
        "client_order_id": case.client_order_id or (case.suggestion or {}).get("client_order_id"),
        "suggested": (case.suggestion or {}).get("reason"),
    }
