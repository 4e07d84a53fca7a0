"""A proposal that has passed the gate, as an exception keeps it, and the decision that would carry it out."""

from typing import Any

import msgspec

from escalation.domain.decisions import REASONS, Decision
from escalation.domain.gate.case_file import Action
from escalation.domain.gate.checks import Verdict
from escalation.domain.gate.proposals import Reading
from escalation.domain.policy import Rule
from recon.domain.findings import FindingClass

_MATCH_REASONS: dict[Rule, str] = {
    "alias": "wrong-identifier",
    "symbol": "wrong-identifier",
    "minor-unit": "units",
    "price-scale": "units",
    "contract-size": "units",
    "hour-shift": "clock-error",
    "rounded-average": "rounding",
    "fee": "rounding",
    "spread": "spread",
}
_BREAK_REASONS = {"no-firm-fill": "not-booked", "no-exchange-fill": "booked-in-error"}


class Suggestion(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    action: Action
    agent: str
    reason: str
    case_ids: tuple[int, ...]  # One decision settles them all. Unknown keys come first, and their order last.
    fill_ids: tuple[int, ...] = ()
    key: str | None = None
    client_order_id: str | None = None
    readings: tuple[Reading, ...] = ()
    verified: bool = False
    held: str | None = None  # Why a match was left to a person.
    alternatives: tuple[int, ...] = ()


def of_verdict(verdict: Verdict, agent: str, held: str | None) -> Suggestion:
    proposal, order = verdict.proposal, verdict.order
    return Suggestion(
        action=proposal.action,
        agent=agent,
        reason=proposal.reason,
        case_ids=tuple(file.id for file in verdict.files),
        fill_ids=tuple(sorted(set(proposal.fill_ids))),
        key=order.book.subject if order and order.book.terms else None,
        client_order_id=order.book.client_order_id if order else None,
        readings=tuple(verdict.readings),
        verified=verdict.verified,
        held=held,
        alternatives=proposal.alternatives,
    )


def stored(data: dict[str, Any]) -> Suggestion:
    return msgspec.convert(data, Suggestion)


def to_match(suggestion: Suggestion, **basis: Any) -> Decision:
    """The decision on the first of its exceptions."""
    basis = {"agent": suggestion.agent, "rules": [reading.rule for reading in suggestion.readings], **basis}
    others, note = suggestion.case_ids[1:], suggestion.reason
    if suggestion.readings and suggestion.readings[0].rule in REASONS["adjust"]:
        return Decision("adjust", suggestion.readings[0].rule, note, others, basis=basis)
    if len(others) == 1 and any(reading.rule == "alias" for reading in suggestion.readings):
        # Attached to their order, the fills are tied out by the ordinary matcher.
        return Decision("link", note=note, with_ids=others, key=suggestion.key, basis=basis)
    reason = _MATCH_REASONS[suggestion.readings[0].rule] if suggestion.readings else "other"
    return Decision("match", reason, note, others, suggestion.fill_ids, basis=basis)


def to_break(suggestion: Suggestion, kind: str, causes: list[str]) -> Decision:
    reason = "other" if kind == FindingClass.UNKNOWN_KEY else _BREAK_REASONS.get(" ".join(causes), "wrong-details")
    return Decision("confirm-break", reason, suggestion.reason, basis={"agent": suggestion.agent})
