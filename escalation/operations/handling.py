"""Who holds an exception, and what people say about it. None of this makes anybody's decision stale."""

from collections.abc import Callable, Iterable
from datetime import timedelta

from access.domain.roles import Actor, require
from access.queries.people import desk_names
from escalation.domain.case_events import Assigned, CaseEvent, Claimed, Commented, Released
from escalation.domain.decisions import checked_note
from escalation.operations.deciding.docket import Docket, Plan, Planner, Report, act
from escalation.operations.events import Change
from journal.errors import Refused


def claim(actor: Actor, case_ids: Iterable[int], *, preview: bool = False) -> Report:
    """Claiming again renews the claim."""

    def event(docket: Docket, case_id: int) -> Claimed:
        case = docket.still_open(case_id)
        docket.require_free(case)
        if case.owner == actor.name and case.claimed_until is None:
            raise Refused(f"Exception {case_id} is already assigned to you.")
        until = docket.now + timedelta(minutes=docket.policy.claim_minutes)
        return Claimed(at_stake=case.stake, owner=actor.name, until=until)

    return _log_each(actor, case_ids, event, preview)


def release(actor: Actor, case_ids: Iterable[int], *, preview: bool = False) -> Report:
    def event(docket: Docket, case_id: int) -> Released:
        case = docket.still_open(case_id)
        if case.holder_at(docket.now) != actor.name:
            raise Refused(f"You do not hold exception {case_id}.")
        return Released(at_stake=case.stake)

    return _log_each(actor, case_ids, event, preview)


def assign(actor: Actor, case_ids: Iterable[int], to: str, note: str = "", *, preview: bool = False) -> Report:
    """An assignment does not expire, and it overrides a claim."""
    require(actor, "decide")
    if to not in desk_names():
        raise Refused(f"No operator or supervisor is called {to}.")
    note = checked_note(note)

    def event(docket: Docket, case_id: int) -> Assigned:
        return Assigned(at_stake=docket.still_open(case_id).stake, owner=to, note=note)

    return _log_each(actor, case_ids, event, preview)


def comment(actor: Actor, case_ids: Iterable[int], note: str, *, preview: bool = False) -> Report:
    require(actor, "decide")
    note = checked_note(note, "A comment")

    def event(docket: Docket, case_id: int) -> Commented:
        return Commented(at_stake=docket.case(case_id).stake, note=note)

    return _log_each(actor, case_ids, event, preview)


def _log_each(
    actor: Actor, case_ids: Iterable[int], event: Callable[[Docket, int], CaseEvent], preview: bool
) -> Report:
    def prepare(docket: Docket) -> Planner:
        return lambda case_id: Plan([Change(docket.case(case_id), actor.name, event(docket, case_id))])

    return act(actor, case_ids, prepare, preview=preview)
