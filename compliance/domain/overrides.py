"""Which of people's decisions count as overrides."""

from typing import Any

from escalation.domain import case_events as events
from escalation.domain.decisions import Decision

ALWAYS = {
    events.Undone.KIND: "undid a decision",
    events.ProposalRejected.KIND: "rejected a colleague's proposal",
    events.SuggestionRejected.KIND: "rejected a suggestion",
}
_AGAINST_THE_MATCHER = {
    events.Matched.KIND: "matched by hand",
    events.WrittenOff.KIND: "wrote off a difference",
    events.OverFillClosed.KIND: "closed an over-fill",
}
_TYING_OUT = ("link", "match", "register-order")


def of(event: events.CaseEvent, suggestion: dict[str, Any] | None) -> str | None:
    """What kind of override a decision was, given the suggestion that its exception then had."""
    if isinstance(event, events.Affected):
        return f"{'ended' if event.ends else 'lowered'} it by another act"
    if not isinstance(event, events.Decided):
        return ALWAYS.get(event.KIND)
    if event.part_of:
        return None
    if suggestion and _contradicts(event.decision, suggestion):
        return "went against a suggestion"
    return _AGAINST_THE_MATCHER.get(event.KIND)


def people(event: events.CaseEvent, actor: str) -> tuple[str, str | None]:
    """Whose act it was, and who approved it. An approved decision is logged under its approver."""
    if isinstance(event, events.Decided) and event.approved_by:
        return event.proposed_by or actor, event.approved_by
    return actor, event.approved_by if isinstance(event, events.Affected) else None


def _contradicts(decision: Decision, suggestion: dict[str, Any]) -> bool:
    if suggestion["action"] == "suggest-break":
        return decision.action in _TYING_OUT
    if suggestion["action"] != "suggest-match" or decision.action in ("match", "escalate"):
        return False
    return decision.action != "link" or decision.key != suggestion.get("key")
