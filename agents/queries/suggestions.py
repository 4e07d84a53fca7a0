from escalation.domain.gate import suggestions
from escalation.domain.gate.suggestions import Suggestion
from escalation.models import Case
from escalation.queries import cases


def standing(case: Case) -> tuple[Suggestion, list[Case]] | None:
    """Its suggestion and all the exceptions that that concerns, unless one of them has moved on."""
    if not case.suggestion:
        return None
    suggestion = suggestions.stored(case.suggestion)
    found = cases.by_id(suggestion.case_ids)
    involved = [found[case_id] for case_id in suggestion.case_ids]
    return (suggestion, involved) if stands(case, involved) else None


def stands(case: Case, involved: list[Case]) -> bool:
    return all(other.status == Case.Status.OPEN and other.suggestion == case.suggestion for other in involved)
