"""An exception's history and routing, in words."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from escalation.domain.policy import Policy
from escalation.domain.state import CaseState
from escalation.models import Case
from escalation.queries import history
from journal.domain.words import NOTHING, exact, price, signed, words
from recon.models import OrderEvent
from workbench.kit.formats import money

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
    details: str
    note: str
    changes: list[tuple[str, str, str]] = field(default_factory=list)  # What changed, from what, to what.


def happenings(case_id: int) -> list[Happening]:
    return [
        Happening(
            seq=entry.seq,
            at=entry.at,
            actor=entry.actor,
            kind=entry.kind,
            title=event.title(),
            details=" ".join(event.details()),
            note="\n".join(filter(None, event.remarks())),
            changes=_changes(before, after) if before else [],
        )
        for entry, event, before, after in history.steps(history.of_case(case_id))
    ]


def _changes(before: CaseState, after: CaseState) -> list[tuple[str, str, str]]:
    shown = (
        (label, *(str(show(getattr(state, name))) for state in (before, after)))
        for name, (label, show) in _COMPARED.items()
    )
    return [(label, was or NOTHING, now or NOTHING) for label, was, now in shown if was != now]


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
    return [
        ("Size", money(case.value), exact(limits.size), "size" in case.crossed),
        ("Risk", money(case.worth.risk), exact(limits.risk), "risk" in case.crossed),
        ("Fills", exact(len(case.fill_ids)), exact(limits.complexity), "complexity" in case.crossed),
    ]
