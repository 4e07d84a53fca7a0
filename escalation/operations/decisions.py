"""Decisions on exceptions, one or many at a time, with the second person's approval and the undoing of each.

`version` is the exception's version as its maker saw it. Versions are places on the log, so for several exceptions
it is the log's last entry at the time when they were seen.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Any

import msgspec
from django.db.models import Q

from access.domain.proposals import Proposal, Status, outcome_of_declining
from access.domain.roles import DESK, SYSTEM, Actor
from access.operations import proposals
from access.queries import people
from escalation.domain import decisions as rules
from escalation.domain.case_events import DECISION_EVENTS, ProposalRejected, ProposalWithdrawn, Proposed, Undone, id_in
from escalation.domain.decisions import Decision
from escalation.domain.second_person import Impact, Reached, UndoProposed, require_rank, why_two_people
from escalation.models import Case
from escalation.operations import acts, rehearsal
from escalation.operations.deciding import undoing
from escalation.operations.deciding.acting import ActionContext, ActionResult, Planner, Stale, act, changes_since
from escalation.operations.deciding.effects import Effect, Effects
from escalation.operations.deciding.plans import Plan, Reach, carry_out
from escalation.operations.events import Change
from escalation.queries import cases, history
from journal.errors import Conflict, Forbidden, Refused
from recon.operations import folding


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

            def instead(lowered: Sequence[Reached]) -> Plan | None:
                why = Impact(lowered).why_it_waits(actor) if context.policy.second_person else ""
                return _proposal(context, decision, case, why) if why else None

            return _enactment(context, decision, effect, case, Reach(_deed(decision, case), actor.name, instead))

        return plan

    partner_ids = [case_id for decision in decisions.values() for case_id in decision.with_ids]
    return act(actor, decisions, prepare, version=version, also=partner_ids, preview=preview, alters_books=True)


def approve(
    actor: Actor, case_ids: Iterable[int], version: int, note: str = "", *, preview: bool = False
) -> ActionResult:
    case_ids = list(case_ids)

    def prepare(context: ActionContext) -> Planner:
        approval_note = rules.checked_note(note)
        decisions = {case.id: proposed(case) for case in context.cases.values() if case.proposal}
        effects = Effects(context, decisions)
        require_second_person_to = cache(partial(proposals.require_second_person, actor))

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

            def check_rank(lowered: Sequence[Reached]) -> None:
                if context.policy.second_person:
                    require_rank(actor, people.account_named(proposal["by"]).actor, lowered)

            reach = Reach(_deed(decision, case), proposal["by"], check_rank, approved_by=actor.name)
            return _enactment(context, decision, effect, case, reach, approval_note)

        return plan

    also = cases.proposed_with_others()
    return act(actor, case_ids, prepare, version=version, also=also, preview=preview, alters_books=True)


def impact_of_approving(case: Case) -> Impact:
    """All that an exception's pending decision would do, as the books now stand."""

    def enact() -> None:
        folding.lock(case.venue)
        context = ActionContext(SYSTEM, [case.id, *(case.proposed_with or ())], None)
        pending, _ = _pending(context, case.id)
        decision, partners = proposed(pending), [context.case(each) for each in pending.proposed_with or ()]
        effect = Effects(context, {case.id: decision}).of(decision, pending, partners)
        carry_out([_enactment(context, decision, effect, pending, None)])

    return rehearsal.impact_for_a_page(enact)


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
    """Undoes each exception's latest decision. That raises risk again, so it seldom needs a second person."""
    case_ids, note = list(case_ids), rules.checked_note(note)

    def prepare(context: ActionContext) -> Planner:
        undoings = undoing.Undoing(context, note)

        def plan(case_id: int) -> Plan:
            planned = undoings.plan(case_id)
            wanted = UndoProposed(exception=case_id, seen_seq=context.head, reason=note)
            if any(isinstance(each.event, Undone) and each.event.revokes for each in planned.changes):
                planned.reach = Reach(wanted.deed(), actor.name, partial(_proposed_undo, context, planned, wanted))
            return planned

        return plan

    also = undoing.decided_together(case_ids)
    return act(actor, case_ids, prepare, version=version, also=also, preview=preview, alters_books=True)


def _proposed_undo(context: ActionContext, plan: Plan, wanted: UndoProposed, lowered: Sequence[Reached]) -> Plan | None:
    undone = plan.changes[0].event
    assert isinstance(undone, Undone)
    caused = _caused_by(undone.undoes, [each.id for each in lowered if each.id])
    why = Impact([each for each in lowered if each.id not in caused]).why_it_waits(context.actor)
    if not (why and context.policy.second_person):
        return None
    impact = rehearsal.impact_of(partial(carry_out, [plan])).abridged()
    wanted = msgspec.structs.replace(wanted, why=f"It needs a second person, because {why}.", impact=impact)
    return Plan([], awaits=why, store=partial(proposals.propose, context.actor, wanted), about=plan.case)


def _caused_by(decision_seq: int, case_ids: list[int]) -> set[int]:
    """Those that a decision itself brought about, from no new fill, and that nobody has judged since.

    Undoing it ends them, and puts their fills back in question where they were.
    """
    told = history.of_cases(case_ids)
    earlier = told.filter(Q(seq__lt=decision_seq) | Q(kind__in=history.DECIDED)).values_list("subject", flat=True)
    untouched = cases.by_id(set(case_ids).difference(map(id_in, earlier))).values()
    return {case.id for case in untouched if cases.has_only_fills_known_at(case, decision_seq)}


def approve_undo(actor: Actor, proposal_id: int, note: str = "") -> Proposal[UndoProposed]:
    def carry_out_undo(proposal: Proposal[UndoProposed]) -> None:
        wanted = proposal.content
        concerned = {wanted.exception, *undoing.decided_together([wanted.exception])}
        folding.lock(*cases.venues_of(concerned))
        context = ActionContext(actor, concerned, wanted.seen_seq)
        carry_out([undoing.Undoing(context, wanted.reason).plan(wanted.exception)])

    return acts.approve(actor, proposal_id, UndoProposed, carry_out_undo, note)


def proposed(case: Case) -> Decision:
    assert case.proposal is not None
    return msgspec.convert(case.proposal["decision"], Decision)


def _pending(context: ActionContext, case_id: int) -> tuple[Case, dict[str, Any]]:
    case = context.still_open(case_id)
    if not case.proposal:
        raise Conflict(f"No decision on exception {case_id} awaits approval.")
    return case, case.proposal


def _why_second_person(context: ActionContext, decision: Decision, effect: Effect, involved: list[Case]) -> str | None:
    if not context.policy.second_person or decision.action == "escalate":
        return None
    ends_break = bool(effect.directives) and not _accepts_correction(context, decision, involved[0])
    reasons = (
        why_two_people(context.policy, case.as_state, ends_break and case.id in context.confirmed_breaks)
        for case in involved
    )
    return next(filter(None, reasons), None)


def _accepts_correction(context: ActionContext, decision: Decision, case: Case) -> bool:
    """The correction that a confirmed break awaited has come, and leaves no difference.

    Nobody can have loaded it alone, since that lowered the break's risk.
    """
    is_whole_match = decision.action == "match" and not (decision.with_ids or decision.fill_ids)
    if not (is_whole_match and case.break_reason) or case.position or case.cash:
        return False
    return not cases.has_only_fills_known_at(case, context.confirmed_breaks[case.id])


def _deed(decision: Decision, case: Case) -> str:
    return f"decide exception {case.id} ({rules.ACTION_LABELS[decision.action].lower()})"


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


def _enactment(
    context: ActionContext, decision: Decision, effect: Effect, case: Case, reach: Reach | None, approval_note: str = ""
) -> Plan:
    parties = {"proposed_by": reach.by, "approved_by": reach.approved_by} if reach and reach.approved_by else {}

    def change(subject: Case, **particulars: Any) -> Change:
        event = DECISION_EVENTS[decision.action](
            at_stake=subject.stake,
            decision=decision,
            policy_version=context.policy_version,
            one_person_desk=not context.policy.second_person,
            closes=subject in effect.closes,
            takes_from_agents=context.actor.role in DESK,
            approval_note=approval_note,
            **{**parties, **particulars},
        )
        return Change(subject, context.actor.name, event)

    others = [other for other in effect.closes if other.id != case.id]
    together_with = tuple(other.id for other in others)
    own = change(case, directives=tuple(effect.directives), together_with=together_with, **effect.particulars)

    def store() -> None:
        assert effect.store is not None
        own.event = msgspec.structs.replace(own.event, **effect.store())

    return Plan(
        [own, *(change(other, part_of=case.id) for other in others)],
        store=store if effect.store else None,
        reach=reach if effect.directives else None,
    )
