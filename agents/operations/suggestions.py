"""What a person does with a suggestion."""

from msgspec.structs import replace

from access.domain.roles import Actor, require
from agents.queries import suggestions as stored
from escalation.domain.case_events import SuggestionRejected
from escalation.domain.decisions import checked_note
from escalation.domain.gate import suggestions
from escalation.models import Case
from escalation.operations import decisions
from escalation.operations.deciding.acting import ActionContext, Planner, act
from escalation.operations.deciding.plans import Plan
from escalation.operations.events import Change
from escalation.queries import cases
from journal.errors import Conflict, Refused


def confirm(actor: Actor, case_id: int, version: int) -> Case:
    """Makes the suggested decision, as this person's own, with every control that applies to one."""
    require(actor, "decide")
    context = ActionContext(actor, [case_id], version)
    case = context.still_open(case_id)
    if not (found := stored.standing(case)):
        raise Conflict(f"Exception {case_id} has no suggestion that still stands.")
    suggestion, _ = found
    if suggestion.action == "escalate":
        raise Refused("The agent suggested nothing, so there is nothing to confirm.")
    is_match = suggestion.action == "suggest-match"
    decision = (
        suggestions.to_match(suggestion) if is_match else suggestions.to_break(suggestion, case.kind, case.causes)
    )
    # The others still bear the suggestion that this person saw, so none has changed in a way that matters.
    return decisions.decide(actor, suggestion.case_ids[0], context.head, decision)


def reject(actor: Actor, case_id: int, version: int, note: str = "") -> Case:
    """The exception stays open. The suggestion is taken off it, and off the others that it concerned."""
    require(actor, "decide")
    named = [each.suggestion["case_ids"] for each in cases.by_id([case_id]).values() if each.suggestion]

    def prepare(context: ActionContext) -> Planner:
        def plan(_: int) -> Plan:
            case = context.undecided(case_id)
            if not case.suggestion or case.suggestion["action"] == "escalate":
                raise Conflict(f"Exception {case_id} has no suggestion to reject.")
            others = [
                other
                for other in context.cases.values()
                if other is not case and other.suggestion == case.suggestion and other.status == Case.Status.OPEN
            ]
            rejected = SuggestionRejected(at_stake=case.stake, note=checked_note(note), agent=case.suggestion["agent"])
            echoes = [
                Change(each, actor.name, replace(rejected, at_stake=each.stake, part_of=case.id)) for each in others
            ]
            return Plan([Change(case, actor.name, rejected), *echoes])

        return plan

    return act(actor, [case_id], prepare, version=version, also=named[0] if named else ()).single()
