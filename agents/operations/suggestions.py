"""What a person does with a suggestion."""

from collections.abc import Iterable

from msgspec.structs import replace

from access.domain.roles import Actor, require
from agents.queries import suggestions as stored
from escalation.domain.case_events import Suggested, SuggestionRejected, SuggestionWithdrawn, subject_of
from escalation.domain.decisions import checked_note
from escalation.domain.gate import suggestions
from escalation.domain.gate.suggestions import Suggestion
from escalation.models import Case
from escalation.operations import decisions
from escalation.operations.deciding.acting import (
    ActionContext,
    ActionResult,
    Planner,
    Stale,
    act,
    changes_since,
    require_few_enough,
)
from escalation.operations.deciding.plans import Plan
from escalation.operations.events import Change
from escalation.queries import cases, history
from journal.errors import Conflict, Refused
from journal.models import Entry


def confirm(actor: Actor, case_id: int, version: int) -> Case:
    """Makes the suggested decision, as this person's own. It gives the exception on which that is logged."""
    result, _ = _confirm(actor, [case_id], version, preview=False)
    return result.single()


def confirm_each(actor: Actor, case_ids: Iterable[int], version: int, *, preview: bool = False) -> ActionResult:
    """A suggestion that covers several of these exceptions is one decision, and counts for each of them."""
    result, followers = _confirm(actor, list(case_ids), version, preview=preview)
    awaiting = {case.id: why for case, why in result.proposed}
    for case, leader_id in followers:
        if leader_id in result.refused:
            result.refused[case.id] = result.refused[leader_id]
        elif leader_id in awaiting:
            result.proposed.append((case, awaiting[leader_id]))
        else:
            result.done.append(case)
    return result


def _confirm(
    actor: Actor, case_ids: list[int], version: int, preview: bool
) -> tuple[ActionResult, list[tuple[Case, int]]]:
    """Every control that applies to a decision applies. It also gives each exception that another's decision covers."""
    require(actor, "decide")
    require_few_enough(case_ids)
    context = _with_partners(actor, case_ids, version)
    unseen = _unseen_advice(case_ids, version)
    wanted, refused, followers = {}, {}, []
    for case_id in case_ids:
        try:
            suggestion = _as_seen(context, case_id, unseen)
        except Refused as refusal:
            refused[case_id] = refusal.with_traceback(None)
            continue
        case, leader_id = context.case(case_id), suggestion.case_ids[0]
        is_match = suggestion.action == "suggest-match"
        wanted[leader_id] = (
            suggestions.to_match(suggestion) if is_match else suggestions.to_break(suggestion, case.kind, case.causes)
        )
        if leader_id != case_id:
            followers.append((case, leader_id))
    result = decisions.decide_each(actor, wanted, version, preview=preview) if wanted else ActionResult(version)
    result.refused |= refused
    return result, followers


def _with_partners(actor: Actor, case_ids: list[int], version: int) -> ActionContext:
    named = [each for case in cases.by_id(case_ids).values() for each in (case.suggestion or {}).get("case_ids", ())]
    return ActionContext(actor, [*case_ids, *named], version)


def _unseen_advice(case_ids: list[int], version: int) -> dict[str, Entry]:
    kinds = (Suggested.KIND, SuggestionRejected.KIND, SuggestionWithdrawn.KIND)
    return {entry.subject: entry for entry in history.of_cases(case_ids).filter(seq__gt=version, kind__in=kinds)}


def _as_seen(context: ActionContext, case_id: int, unseen: dict[str, Entry]) -> Suggestion:
    case = context.still_open(case_id)
    if entry := unseen.get(subject_of(case_id)):
        raise Stale(_changes_behind(case_id, context.version) or [entry])
    suggestion = suggestions.stored(case.suggestion) if case.suggestion else None
    involved = [context.as_seen(each) for each in suggestion.case_ids] if suggestion else []
    if not suggestion or not stored.stands(case, involved):
        raise Conflict(f"Exception {case_id} has no suggestion that still stands.")
    if suggestion.action == "escalate":
        raise Refused("The agent suggested nothing, so there is nothing to confirm.")
    return suggestion


def _changes_behind(case_id: int, version: int) -> list[Entry]:
    """An agent answers again after new fills, perhaps on another exception of the suggestion that was seen."""
    then = history.states(history.of_case(case_id).filter(seq__lte=version)).get(case_id)
    partners = cases.by_id(then.suggestion["case_ids"] if then and then.suggestion else ())
    return next(iter(changes_since(partners.values(), version).values()), [])


def reject(actor: Actor, case_id: int, version: int, note: str = "") -> Case:
    """The exception stays open. The suggestion is taken off it, and off the others that it concerned."""
    require(actor, "decide")
    named = [each.suggestion["case_ids"] for each in cases.by_id([case_id]).values() if each.suggestion]

    def prepare(context: ActionContext) -> Planner:
        def plan(_: int) -> Plan:
            case = context.undecided(case_id)
            if entry := _unseen_advice([case_id], version).get(subject_of(case_id)):
                raise Stale(_changes_behind(case_id, version) or [entry])
            if not case.suggestion or case.suggestion["action"] == "escalate":
                raise Conflict(f"Exception {case_id} has no suggestion to reject.")
            others = [
                other
                for other in map(context.as_seen, context.cases)
                if other is not case and other.suggestion == case.suggestion and other.status == Case.Status.OPEN
            ]
            rejected = SuggestionRejected(at_stake=case.stake, note=checked_note(note), agent=case.suggestion["agent"])
            echoes = [
                Change(each, actor.name, replace(rejected, at_stake=each.stake, part_of=case.id)) for each in others
            ]
            return Plan([Change(case, actor.name, rejected), *echoes])

        return plan

    return act(actor, [case_id], prepare, version=version, also=named[0] if named else ()).single()
