"""Who holds an exception, and what people say about it. None of this makes anybody's decision stale."""

from collections.abc import Callable, Iterable
from datetime import timedelta

from access.domain.roles import Actor, require
from access.queries.people import desk_names
from escalation.domain.case_events import Assigned, CaseEvent, Claimed, Commented, Released
from escalation.domain.decisions import checked_note
from escalation.operations.deciding.acting import ActionContext, ActionResult, Planner, act
from escalation.operations.deciding.plans import Plan
from escalation.operations.events import Change
from journal.errors import Refused


def claim(actor: Actor, case_ids: Iterable[int], *, preview: bool = False) -> ActionResult:
    """Claiming again renews the claim."""

    def event(context: ActionContext, case_id: int) -> Claimed:
        case = context.still_open(case_id)
        context.require_free(case)
        if case.owner == actor.name and case.claimed_until is None:
            raise Refused(f"Exception {case_id} is already assigned to you.")
        until = context.now + timedelta(minutes=context.policy.claim_minutes)
        return Claimed(at_stake=case.stake, owner=actor.name, until=until)

    return _log_each(actor, case_ids, event, preview)


def release(actor: Actor, case_ids: Iterable[int], *, preview: bool = False) -> ActionResult:
    def event(context: ActionContext, case_id: int) -> Released:
        case = context.still_open(case_id)
        if case.holder_at(context.now) != actor.name:
            raise Refused(f"You do not hold exception {case_id}.")
        return Released(at_stake=case.stake)

    return _log_each(actor, case_ids, event, preview)


def assign(actor: Actor, case_ids: Iterable[int], to: str, note: str = "", *, preview: bool = False) -> ActionResult:
    """An assignment does not expire, and it overrides a claim."""
    require(actor, "decide")
    if to not in desk_names():
        raise Refused(f"No operator or supervisor is called {to}.")
    note = checked_note(note)

    def event(context: ActionContext, case_id: int) -> Assigned:
        return Assigned(at_stake=context.still_open(case_id).stake, owner=to, note=note)

    return _log_each(actor, case_ids, event, preview)


def comment(actor: Actor, case_ids: Iterable[int], note: str, *, preview: bool = False) -> ActionResult:
    require(actor, "decide")
    note = checked_note(note, "A comment")

    def event(context: ActionContext, case_id: int) -> Commented:
        return Commented(at_stake=context.case(case_id).stake, note=note)

    return _log_each(actor, case_ids, event, preview)


def _log_each(
    actor: Actor, case_ids: Iterable[int], event: Callable[[ActionContext, int], CaseEvent], preview: bool
) -> ActionResult:
    def prepare(context: ActionContext) -> Planner:
        return lambda case_id: Plan([Change(context.case(case_id), actor.name, event(context, case_id))])

    return act(actor, case_ids, prepare, preview=preview)
