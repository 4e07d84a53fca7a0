"""Every action by its name, as pages and the API ask for it, and saved views."""

from collections.abc import Callable
from typing import Any

import msgspec

from access.domain.roles import Actor, require
from agents.operations import suggestions
from escalation.domain.decisions import ACTION_LABELS, REASONS, Decision
from escalation.operations import decisions, handling
from escalation.operations.deciding.acting import ActionResult
from escalation.queries import cases
from journal.errors import Missing, Refused
from workbench.models import SavedView

ON_A_VERSION: dict[str, Callable[..., ActionResult]] = {
    "approve": decisions.approve,
    "reject": decisions.reject,
    "undo": decisions.undo,
}
CONFIRM_SUGGESTION = "confirm-suggestion"
HANDLING = ("claim", "release", "assign", "comment")
ACTIONS = (*ACTION_LABELS, *ON_A_VERSION, CONFIRM_SUGGESTION, *HANDLING)
MOST_VIEWS = 30


def perform(actor: Actor, case_ids: list[int], asked: dict[str, Any], *, preview: bool = False) -> ActionResult:
    """`asked` holds the action, the version that was seen, and whichever particulars the action takes."""
    action, note, version = asked["action"], asked.get("note", ""), asked.get("version")
    if action == "claim":
        return handling.claim(actor, case_ids, preview=preview)
    if action == "release":
        return handling.release(actor, case_ids, preview=preview)
    if action == "assign":
        return handling.assign(actor, case_ids, asked.get("to", ""), note, preview=preview)
    if action == "comment":
        return handling.comment(actor, case_ids, note, preview=preview)
    if version is None:
        raise Refused("A decision must name the version that you saw.")
    if action == CONFIRM_SUGGESTION:
        return suggestions.confirm_each(actor, case_ids, version, preview=preview)
    if action in ("approve", "reject"):
        # A proposal stands on the first of the exceptions that it would settle.
        leaders = cases.proposed_with_others()
        case_ids = [leaders.get(case_id, case_id) for case_id in case_ids]
    if action in ON_A_VERSION:
        return ON_A_VERSION[action](actor, case_ids, version, note, preview=preview)
    decision = msgspec.convert(asked, Decision)
    if decision.order and len(case_ids) > 1:
        raise Refused("Orders are registered one at a time. For many, load an orders file.")
    if decision.action in REASONS and not decision.reason and len(case_ids) > 1:
        raise Refused("Choose a reason code.")
    return decisions.decide_each(actor, dict.fromkeys(case_ids, decision), version, preview=preview)


def save_view(actor: Actor, name: str, query: str) -> SavedView:
    """Saving under a name that is in use replaces that view."""
    require(actor, "own-account")
    name = name.strip()
    if not 0 < len(name) <= 60 or len(query) > 2_000:
        raise Refused("A view needs a name of up to 60 characters, and filters of up to 2,000.")
    if SavedView.objects.filter(owner=actor.name).exclude(name=name).count() >= MOST_VIEWS:
        raise Refused(f"You have {MOST_VIEWS} saved views. Remove one first.")
    return SavedView.objects.update_or_create(owner=actor.name, name=name, defaults={"query": query})[0]


def remove_view(actor: Actor, view_id: int) -> None:
    require(actor, "own-account")
    if not SavedView.objects.filter(owner=actor.name, id=view_id).delete()[0]:
        raise Missing("You have no such view.")
