"""An exception's history and routing, in words."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from escalation.domain.decisions import REASONS
from escalation.domain.policy import Policy, risk_of
from escalation.models import Case
from escalation.queries import history
from journal.domain.words import NOTHING, exact, price, signed, words
from journal.models import Entry
from recon.models import OrderEvent
from workbench.kit.formats import money

ACTION_LABELS = {
    "match": "Match by hand",
    "link": "Attach to an order",
    "register-order": "Register the order",
    "confirm-break": "Confirm break",
    "write-off": "Write off",
    "close-over-fill": "Close over-fill",
    "escalate": "Escalate",
}
DONE = {
    "matched": "Matched by hand",
    "linked": "Attached to an order",
    "order-registered": "Order registered",
    "break-confirmed": "Confirmed as a break",
    "written-off": "Written off",
    "over-fill-closed": "Over-fill closed",
    "resolved": "Closed by rule",
    "rule": "Closed by rule",
    "lapsed": "Lapsed: the order allowed it",
    "revised": "Changed by new events",
    "withdrawn": "Proposal withdrawn",
    "rejected": "Proposal rejected",
    "suggest-match": "Match suggested",
    "suggest-break": "Break suggested",
    "escalate": "No suggestion",
    "proposal-refused": "The gate refused an answer",
    "agent-failed": "No answer",
    "agent-timed-out": "No answer in time",
    "handed-over": "Handed to a person",
}
_COMPARED: dict[str, tuple[str, Callable[[Any], object]]] = {
    "causes": ("Causes", ", ".join),
    "firm_fill_ids": ("Our fills", len),
    "exchange_fill_ids": ("The venue's fills", len),
    "qty": ("Quantity", exact),
    "price": ("Price", price),
    "value": ("Value", money),
    "position": ("Position at stake", signed),
    "cash": ("Cash at stake", money),
    "queue": ("Queue", words),
}


@dataclass(frozen=True)
class Happening:
    seq: int
    at: datetime
    actor: str
    kind: str
    title: str
    note: str
    changes: list[tuple[str, str, str]] = field(default_factory=list)  # What changed, from what, to what.


def done(verb: str) -> str:
    return DONE.get(verb) or words(verb)


def reason_label(action: Any, reason: str) -> str:
    return REASONS.get(action, {}).get(reason, words(reason))


def happenings(case_id: int) -> list[Happening]:
    state: dict[str, Any] = {}
    told = []
    for entry in history.of_case(case_id):
        fields = entry.body.get("set", {})
        changes = [
            (label, str(show(state[name])) or NOTHING, str(show(fields[name])) or NOTHING)
            for name, (label, show) in _COMPARED.items()
            if name in fields and name in state and show(state[name]) != show(fields[name])
        ]
        state |= fields
        told.append(Happening(entry.seq, entry.at, entry.actor, entry.kind, _title(entry), _note(entry), changes))
    return told


def _decision(entry: Entry) -> dict[str, Any]:
    decision: dict[str, Any] = (entry.body.get("set", {}).get("proposal") or entry.body).get("decision", {})
    return decision


def _title(entry: Entry) -> str:
    verb, body, decision = entry.kind.removeprefix(history.PREFIX), entry.body, _decision(entry)
    title = done(verb)
    if verb == "proposed":
        title = f"Proposed: {ACTION_LABELS[decision['action']].lower()}"
    elif verb == "assigned":
        title = f"Assigned to {body['set']['owner']}"
    elif verb == "undone":
        title = f"Undone: {done(body['verb']).lower()}"
    elif verb == "linked":
        title = f"Attached to order {body['client_order_id'] or decision['key']}"
    elif verb == "suggested":
        title = done(body["set"]["suggestion"]["action"])
    elif verb == "resolved":
        title = done(body["set"]["resolution"])
    if reason := decision.get("reason"):
        title += f" ({reason_label(decision['action'], reason).lower()})"
    return title + (f", as {body['proposed_by']} proposed" if "approved_by" in body else "")


def _note(entry: Entry) -> str:
    body = entry.body
    suggested = (body.get("set", {}).get("suggestion") or {}).get("reason")
    notes = (suggested, _decision(entry).get("note"), body.get("note"), body.get("approval_note"), body.get("reason"))
    return "\n".join(note for note in notes if isinstance(note, str) and note)


def chain(events: list[OrderEvent]) -> list[tuple[OrderEvent, str]]:
    """What each of an order's rows did to it."""
    told: list[tuple[OrderEvent, str]] = []
    versions: set[object] = set()
    for event in events:
        if event.status != "accepted":
            what = words(event.status)
        elif (event.client_order_id, event.qty) in versions:
            what = "Acknowledged"
        else:
            what = "Inferred" if event.inferred else "Replaced" if versions or event.orig_client_order_id else "Placed"
        versions.add((event.client_order_id, event.qty))
        told.append((event, what))
    return told


def routing(case: Case, policy: Policy) -> list[tuple[str, str, str, bool]]:
    """Each measure, with the exception's figure, the policy's threshold, and whether it was crossed."""
    limits = policy.thresholds.get(case.currency or "")
    if limits is None:
        return []
    risk = risk_of(case.position, case.price, case.cash)
    return [
        ("Size", money(case.value), exact(limits.size), "size" in case.crossed),
        ("Risk", money(risk), exact(limits.risk), "risk" in case.crossed),
        ("Fills", exact(len(case.fill_ids)), exact(limits.complexity), "complexity" in case.crossed),
    ]
