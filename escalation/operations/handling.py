"""Who holds an exception, and what people say about it. None of this makes anybody's decision stale."""

from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Any

from access.domain.roles import Actor, require
from access.queries.people import desk_names
from escalation.domain.decisions import checked_note
from escalation.models import Case
from escalation.operations.deciding.docket import Docket, Plan, Report, act
from escalation.operations.events import Change
from journal.errors import Refused


def claim(actor: Actor, case_ids: Iterable[int], *, preview: bool = False) -> Report:
    """Claiming again renews the claim."""

    def fields(docket: Docket, case_id: int) -> dict[str, Any]:
        case = docket.still_open(case_id)
        docket.require_free(case)
        if case.owner == actor.name and case.claimed_until is None:
            raise Refused(f"Exception {case_id} is already assigned to you.")
        return {"owner": actor.name, "claimed_until": docket.now + timedelta(minutes=docket.policy.claim_minutes)}

    return _log_each(actor, case_ids, "claimed", fields, "", preview)


def release(actor: Actor, case_ids: Iterable[int], *, preview: bool = False) -> Report:
    def fields(docket: Docket, case_id: int) -> dict[str, Any]:
        if docket.still_open(case_id).holder_at(docket.now) != actor.name:
            raise Refused(f"You do not hold exception {case_id}.")
        return {"owner": None, "claimed_until": None}

    return _log_each(actor, case_ids, "released", fields, "", preview)


def assign(actor: Actor, case_ids: Iterable[int], to: str, note: str = "", *, preview: bool = False) -> Report:
    """An assignment does not expire, and it overrides a claim."""
    require(actor, "decide")
    if to not in desk_names():
        raise Refused(f"No operator or supervisor is called {to}.")

    def fields(docket: Docket, case_id: int) -> dict[str, Any]:
        docket.still_open(case_id)
        return {"owner": to, "claimed_until": None}

    return _log_each(actor, case_ids, "assigned", fields, checked_note(note), preview)


def comment(actor: Actor, case_ids: Iterable[int], note: str, *, preview: bool = False) -> Report:
    require(actor, "decide")
    return _log_each(actor, case_ids, "commented", lambda *_: {}, checked_note(note, "A comment"), preview)


def _log_each(
    actor: Actor,
    case_ids: Iterable[int],
    verb: str,
    fields: Callable[[Docket, int], dict[str, Any]],
    note: str,
    preview: bool,
) -> Report:
    def plan(docket: Docket, case: Case) -> Plan:
        return Plan([Change(case, verb, actor.name, fields(docket, case.id), {"note": note} if note else {})])

    return act(actor, case_ids, lambda docket: lambda case_id: plan(docket, docket.case(case_id)), preview=preview)
