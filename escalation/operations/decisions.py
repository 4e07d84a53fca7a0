"""Decisions on exceptions, one or many at a time, with the second person's approval and the undoing of each.

`version` is the exception's version as its maker saw it. Versions are places on the log, so for several exceptions
it is the log's last entry at the time when they were seen.
"""

from collections.abc import Iterable, Mapping
from functools import cache, partial
from typing import Any

import msgspec

from access.domain.proposals import Status, outcome_of_declining
from access.domain.roles import DESK, Actor
from access.operations.proposals import require_second_person
from escalation.domain import decisions as rules
from escalation.domain.case_events import DECISION_EVENTS, ProposalRejected, ProposalWithdrawn, Proposed
from escalation.domain.decisions import Decision
from escalation.models import Case
from escalation.operations.deciding import undoing
from escalation.operations.deciding.acting import ActionContext, ActionResult, Plan, Planner, Stale, act, changes_since
from escalation.operations.deciding.effects import Effect, Effects
from escalation.operations.events import Change
from escalation.queries import cases
from journal.errors import Conflict, Forbidden, Refused


def decide(actor: Actor, case_id: int, version: int, decision: Decision) -> Case:
    return decide_each(actor, {case_id: decision}, version).single()


def decide_each(
    actor: Actor, decisions: Mapping[int, Decision], version: int, *, preview: bool = False
) -> ActionResult:
    def prepare(context: ActionContext) -> Planner:
        effects = Effects(context, decisions)

        def plan(case_id: int) -> Plan:
            decision = decisions[case_id]
            rules.check_wording(decision)
            case, *partners = map(context.undecided, dict.fromkeys((case_id, *decision.with_ids)))
            if len(decisions) > 1 and not (decision.reason or decision.note.strip()):
                raise Refused("A decision on several exceptions needs a reason code or a note.")
            effect = effects.of(decision, case, partners)
            if why := _why_second_person(context, decision, effect, [case, *partners]):
                return _proposal(context, decision, case, why)
            return _enactment(context, decision, effect, case, {})

        return plan

    partner_ids = [case_id for decision in decisions.values() for case_id in decision.with_ids]
    return act(actor, decisions, prepare, version=version, also=partner_ids, preview=preview)


def approve(
    actor: Actor, case_ids: Iterable[int], version: int, note: str = "", *, preview: bool = False
) -> ActionResult:
    case_ids = list(case_ids)

    def prepare(context: ActionContext) -> Planner:
        approval = {"approval_note": rules.checked_note(note)} if note.strip() else {}
        decisions = {case.id: proposed(case) for case in context.cases.values() if case.proposal}
        effects = Effects(context, decisions)
        require_second_person_to = cache(partial(require_second_person, actor))

        def plan(case_id: int) -> Plan:
            case, proposal = _pending(context, case_id)
            if actor.role not in DESK:
                raise Forbidden("Only a person may approve a decision.")
            if context.policy.second_person:
                require_second_person_to(proposal["by"])
            decision = decisions[case_id]
            partners = [context.case(partner_id) for partner_id in case.proposed_with or ()]
            for changes in changes_since(partners, proposal["version"]).values() if partners else ():
                raise Stale(changes)
            effect = effects.of(decision, case, partners)
            parties = {"proposed_by": proposal["by"], "approved_by": actor.name, **approval}
            return _enactment(context, decision, effect, case, parties)

        return plan

    return act(actor, case_ids, prepare, version=version, also=cases.proposed_with_others(), preview=preview)


def reject(
    actor: Actor, case_ids: Iterable[int], version: int, note: str = "", *, preview: bool = False
) -> ActionResult:
    """Sends a proposal back to its queue. Its own maker withdraws it."""

    def prepare(context: ActionContext) -> Planner:
        def plan(case_id: int) -> Plan:
            case, proposal = _pending(context, case_id)
            own = outcome_of_declining(actor, proposal["by"], "decide") is Status.WITHDRAWN
            ended = (ProposalWithdrawn if own else ProposalRejected)(
                at_stake=case.stake,
                proposed_by=proposal["by"],
                note=rules.checked_note(note, "" if own else "A rejection"),
            )
            return Plan([Change(case, actor.name, ended)])

        return plan

    return act(actor, case_ids, prepare, version=version, preview=preview)


def undo(actor: Actor, case_ids: Iterable[int], version: int, note: str = "", *, preview: bool = False) -> ActionResult:
    """Undoes each exception's latest decision. It needs no second person, as it can only raise risk again."""
    case_ids = list(case_ids)

    def prepare(context: ActionContext) -> Planner:
        return undoing.Undoing(context, rules.checked_note(note)).plan

    return act(actor, case_ids, prepare, version=version, also=undoing.decided_together(case_ids), preview=preview)


def proposed(case: Case) -> Decision:
    assert case.proposal is not None
    return msgspec.convert(case.proposal["decision"], Decision)


def _pending(context: ActionContext, case_id: int) -> tuple[Case, dict[str, Any]]:
    case = context.still_open(case_id)
    if not case.proposal:
        raise Conflict(f"No decision on exception {case_id} awaits approval.")
    return case, case.proposal


def _why_second_person(context: ActionContext, decision: Decision, effect: Effect, involved: list[Case]) -> str | None:
    absorbs_break = effect.leaves_difference and any(case.id in context.confirmed_breaks for case in involved)
    amounts = [(case.value, case.currency) for case in involved]
    return rules.why_second_person(context.policy, decision.action, amounts, absorbs_break)


def _proposal(context: ActionContext, decision: Decision, case: Case, why: str) -> Plan:
    actor = context.actor
    if actor.role not in DESK:
        raise Forbidden(f"It needs two people, because {why}.")
    event = Proposed(
        at_stake=case.stake,
        decision=decision,
        by=actor.name,
        why=why,
        seen_seq=context.head,
        policy_version=context.policy_version,
    )
    return Plan([Change(case, actor.name, event)], awaits=why)


def _enactment(context: ActionContext, decision: Decision, effect: Effect, case: Case, parties: dict[str, str]) -> Plan:
    def change(subject: Case, **particulars: Any) -> Change:
        event = DECISION_EVENTS[decision.action](
            at_stake=subject.stake,
            decision=decision,
            policy_version=context.policy_version,
            one_person_desk=not context.policy.second_person,
            closes=subject in effect.closes,
            takes_from_agents=context.actor.role in DESK,
            **{**parties, **particulars},
        )
        return Change(subject, context.actor.name, event)

    others = [other for other in effect.closes if other.id != case.id]
    together_with = tuple(other.id for other in others)
    own = change(case, directives=tuple(effect.directives), together_with=together_with, **effect.particulars)

    def store() -> None:
        assert effect.store is not None
        own.event = msgspec.structs.replace(own.event, **effect.store())

    return Plan([own, *(change(other, part_of=case.id) for other in others)], store=store if effect.store else None)
