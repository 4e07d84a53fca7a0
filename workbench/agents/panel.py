"""The suggestion on an exception's page."""

from typing import Any

from django import template

from agents.queries import suggestions
from escalation.models import Case
from escalation.queries import cases
from recon.models import ChildFill

register = template.Library()

_FILLS_SHOWN = 12


@register.simple_tag
def suggestion_on(case: Case) -> dict[str, Any] | None:
    """Nothing where a person's decision has taken its place."""
    found = None if case.proposal else suggestions.standing(case)
    if found is None or (case.break_reason and len(found[1]) == 1):
        return None
    suggestion, involved = found
    # The page already sets one exception's fills side by side.
    cited = suggestion.fill_ids if len(involved) > 1 else ()
    rivals = cases.by_id(suggestion.alternatives).values()
    return {
        "suggestion": suggestion,
        "agent": suggestion.agent.removeprefix("agent:"),
        "others": [other for other in involved if other.id != case.id],
        "fills": ChildFill.objects.filter(id__in=cited).order_by("valid_us", "id")[:_FILLS_SHOWN] if cited else [],
        "left_out": max(0, len(cited) - _FILLS_SHOWN),
        "alternatives": sorted(rivals, key=lambda other: other.id),
    }
