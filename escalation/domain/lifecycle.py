"""What each event does to an exception. The table, a rebuild, verification and as-of views all come from this."""

from datetime import datetime
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from escalation.domain import case_events as events
from escalation.domain.policy import Tier
from escalation.domain.state import CaseState, Resolution, Status, stated
from journal.domain.time import iso

_JSON_OBJECT = msgspec.json.Decoder(dict[str, Any])


def apply(case: CaseState | None, event: events.CaseEvent, seq: int, at: datetime) -> CaseState:
    """The exception after the event that is entry `seq` of the log. Before it is raised, there is none."""
    if isinstance(event, events.Raised):
        return _raised(event, seq, at)
    if case is None:
        raise ValueError(f"Log entry {seq} is about exception {event.id}, which has not been raised.")
    return replace(_after(case, event, at), version=seq)


def _raised(event: events.Raised, seq: int, at: datetime) -> CaseState:
    stake = event.at_stake
    return CaseState(
        id=stake.id,
        kind=stake.kind,
        venue=stake.venue,
        key=stake.key,
        subject=event.subject,
        unknown_id=event.unknown_id,
        previous_id=event.previous_id,
        took_over_from=event.took_over_from,
        known_us=event.known_us,
        lapses_until_us=event.lapses_until_us,
        version=seq,
        raised_at=at,
        **asdict(event.facts),
        **asdict(event.placement),
    )


def _after(case: CaseState, event: events.CaseEvent, at: datetime) -> CaseState:
    match event:
        case events.Suggested():
            return _suggested(case, event)
        case events.Revised():
            return _revised(case, event)
        case events.Rerouted():
            return replace(case, **stated(event.placement))
        case events.Resolved():
            return replace(_closed(case, event.resolution, at), tier=Tier.DETERMINISTIC)
        case events.Reopened():
            return _reopened(_with_a_person(_without_proposal(case)))
        case events.Claimed():
            return replace(case, owner=event.owner, claimed_until=event.until)
        case events.Assigned():
            return replace(case, owner=event.owner, claimed_until=None)
        case events.Released():
            return _released(case)
        case events.Commented() | events.Affected():
            return case
        case events.Asked():
            return _awaiting(case, {**case.answers_due, event.counterparty: iso(event.answer_by)})
        case events.Answered():
            return _awaiting(case, {name: due for name, due in case.answers_due.items() if name != event.counterparty})
        case events.Attached():
            return case
        case events.Proposed():
            return _proposed(case, event)
        case events.ProposalEnded():
            return _without_proposal(case)
        case events.Decided():
            return _decided(case, event, at)
        case events.Undone():
            return _undone(case, event)
        case events.SuggestionRejected():
            return replace(_with_a_person(case), suggestion=None)
        case events.SuggestionWithdrawn():
            return replace(case, suggestion=None)
        case events.Unanswered():
            return _with_a_person(case) if case.status == Status.OPEN else case
    raise TypeError(f"Nothing says what {event.KIND} does to an exception.")


def _revised(case: CaseState, event: events.Revised) -> CaseState:
    case = replace(case, **stated(event.facts), **stated(event.placement))
    if event.took_over_from:
        case = replace(case, took_over_from=event.took_over_from)
    if "suggestion" in event.voids:
        case = replace(case, suggestion=None)
    if "confirmed-break" in event.voids:
        case = replace(case, break_reason=None)
    return _without_proposal(case) if "proposal" in event.voids else case


def _awaiting(case: CaseState, answers_due: dict[str, str]) -> CaseState:
    earliest = min(map(datetime.fromisoformat, answers_due.values()), default=None)
    return replace(case, answers_due=answers_due, answer_due_at=earliest)


def _proposed(case: CaseState, event: events.Proposed) -> CaseState:
    proposal = {"decision": _as_json(event.decision), "by": event.by, "why": event.why, "version": event.seen_seq}
    partner_ids = [case_id for case_id in event.decision.with_ids if case_id != case.id]
    return replace(_released(_with_a_person(case)), proposal=proposal, proposed_with=partner_ids or None)


def _decided(case: CaseState, event: events.Decided, at: datetime) -> CaseState:
    case = _without_proposal(_with_a_person(case) if event.takes_from_agents else _without_agent(case))
    # Whoever has settled only some of its fills keeps it, to settle the rest.
    if event.closes or not event.directives:
        case = _released(case)
    if event.book_id is not None:
        case = replace(case, book_id=event.book_id)
    if isinstance(event, events.BreakConfirmed):
        case = replace(case, break_reason=event.decision.reason, due_at=event.correct_by, escalated=False)
    if isinstance(event, events.Escalated):
        case = replace(case, escalated=True)
    return _closed(case, event.verb(), at) if event.closes else case


def _undone(case: CaseState, event: events.Undone) -> CaseState:
    if event.superseded:
        return replace(case, resolution=Resolution.UNDONE)
    if case.tier == Tier.AGENT:
        case = replace(case, tier=Tier.HUMAN)
    if event.reopens:
        case = _reopened(case)
    if event.undone_verb == events.BreakConfirmed.verb():
        case = replace(case, break_reason=None, due_at=event.due_at or case.due_at)
    return case if event.escalated is None else replace(case, escalated=event.escalated)


def _suggested(case: CaseState, event: events.Suggested) -> CaseState:
    case = replace(case, suggestion=_as_json(event.suggestion))
    if event.passes_to == "person":
        return _with_a_person(case)
    return _without_agent(case) if event.passes_to == "gate" else replace(case, awaits=event.passes_to)


def _closed(case: CaseState, resolution: str, at: datetime) -> CaseState:
    return replace(case, status=Status.RESOLVED, resolution=resolution, resolved_at=at)


def _reopened(case: CaseState) -> CaseState:
    return replace(case, status=Status.OPEN, resolution=None, resolved_at=None)


def _released(case: CaseState) -> CaseState:
    return replace(case, owner=None, claimed_until=None)


def _without_proposal(case: CaseState) -> CaseState:
    return replace(case, proposal=None, proposed_with=None)


def _without_agent(case: CaseState) -> CaseState:
    return replace(case, awaits=None, agent_due_at=None)


def _with_a_person(case: CaseState) -> CaseState:
    return replace(_without_agent(case), tier=Tier.HUMAN)


def _as_json(value: msgspec.Struct) -> dict[str, Any]:
    """As a JSON column gives it back."""
    return _JSON_OBJECT.decode(msgspec.json.encode(value))
