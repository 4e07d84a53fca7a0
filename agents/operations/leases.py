"""Agents that take their time work under a lease, and hold no lock meanwhile."""

import json
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import F

from access.domain.roles import GATE, Actor, require
from agents.domain import look_ups
from agents.models import Lease
from agents.queries import leases, surroundings
from escalation.domain.case_events import AgentFailed, AgentTimedOut, AnswerRefused
from escalation.domain.gate import proposals
from escalation.domain.policy import AgentKind
from escalation.models import Case
from escalation.operations import events, gate
from escalation.operations.deciding.acting import changes_since
from escalation.queries import agent_turns, cases
from escalation.queries.case_files import Dossier
from journal import locks
from journal import queries as journal
from journal.errors import Conflict, Refused

LEASE = timedelta(minutes=2)
LONGEST_RECORD = 8_000


@transaction.atomic
def grant(actor: Actor, kind: AgentKind = "outside", most_open: int | None = None) -> Lease | None:
    """Leases the exception whose deadline is nearest, of those that await this kind of agent and that nobody has."""
    require(actor, "suggest")
    locks.hold("leases")
    now, still_open = journal.now(), Lease.objects.filter(state=Lease.State.OPEN)
    if most_open is not None and still_open.filter(kind=kind).count() >= most_open:
        return None
    free = agent_turns.awaiting(kind).filter(agent_due_at__gt=now).exclude(id__in=still_open.values("case_id"))
    case = free.order_by("agent_due_at", "id").first()
    if case is None or case.agent_due_at is None:
        return None
    expires_at = min(now + LEASE, case.agent_due_at)
    return Lease.objects.create(
        case_id=case.id, version=case.version, kind=kind, agent=actor.name, granted_at=now, expires_at=expires_at
    )


def propose(actor: Actor, lease_id: int, proposal: object, record: dict[str, Any] | None = None) -> Case:
    """Hands an answer to the gate. A refusal is raised only once it is on the log, and a person has the exception."""
    require(actor, "suggest")
    record = record or {"reply": json.dumps(proposal, default=str)[:LONGEST_RECORD]}
    lease = leases.held_by(actor.name, lease_id)
    answer = gate.Answer(lease.case_id, proposal, record)
    checked = _checked(answer) if lease.state == Lease.State.OPEN else None
    with transaction.atomic():
        lease, case = _locked(lease)
        refusal = _admit(lease, case, answer, checked)
    if refusal:
        raise refusal
    return Case.objects.get(id=case.id)


def look_up(actor: Actor, lease_id: int, asked: dict[str, object]) -> dict[str, Any]:
    require(actor, "suggest")
    question, lease = look_ups.question(asked), leases.held_by(actor.name, lease_id)
    case = leases.leased_case(lease)
    if not Lease.objects.filter(id=lease.pk, look_ups__lt=look_ups.MOST_PER_LEASE).update(look_ups=F("look_ups") + 1):
        raise Conflict(f"Lease {lease.pk} has had its {look_ups.MOST_PER_LEASE} look-ups.")
    return surroundings.answer(case, question)


@transaction.atomic
def give_up(lease: Lease, why: str, record: dict[str, Any] | None = None) -> None:
    lease, case = _locked(lease)
    if lease.state == Lease.State.OPEN:
        _end(lease, Lease.State.ANSWERED)
        events.append([gate.handing_over(case, AgentFailed, lease.agent, why, transcript=record or {})])


def hand_over_overdue() -> None:
    """A person gets each exception whose lease has expired, or whose agents' deadline has passed."""
    for expired in Lease.objects.filter(state=Lease.State.OPEN, expires_at__lte=journal.now()).order_by("id"):
        with transaction.atomic():
            lease, case = _locked(expired)
            if lease.state == Lease.State.OPEN:
                _end(lease, Lease.State.EXPIRED)
                if case.status == Case.Status.OPEN and case.awaits == lease.kind:
                    note = f"The lease of {lease.agent} expired."
                    events.append([gate.handing_over(case, AgentTimedOut, GATE.name, note, agent=lease.agent)])
    gate.hand_over_overdue()


def _locked(lease: Lease) -> tuple[Lease, Case]:
    """A lease only ends under the lock of its exception's venue."""
    case = gate.locked(lease.case_id)
    return Lease.objects.get(id=lease.pk), case


def _checked(answer: gate.Answer) -> gate.Checked | None:
    """None if the exception has closed, or is about to be revised."""
    with journal.snapshot():
        case = cases.still_open().filter(id=answer.case_id).first()
        dossier = case and Dossier.with_cited(case.as_state, proposals.cited_in(answer.proposal))
    return gate.check(dossier, [answer]) if dossier and answer.case_id in dossier.files else None


def _admit(lease: Lease, case: Case, answer: gate.Answer, checked: gate.Checked | None) -> Refused | None:
    if lease.state == Lease.State.VOID:
        return Conflict(f"Lease {lease.pk} has ended.")
    why = _why_too_late(lease, case)
    if why or checked is None or gate.admit(lease.agent, "model" if lease.kind == "model" else "outside", checked):
        why = why or f"Exception {case.id} has changed since it was leased."
        _end(lease, Lease.State.VOID)
        events.append([gate.handing_over(case, AnswerRefused, lease.agent, why, transcript=answer.record)])
        return Conflict(why)
    _end(lease, Lease.State.ANSWERED)
    return Refused(checked.refusals[case.id]) if checked.refusals else None


def _why_too_late(lease: Lease, case: Case) -> str | None:
    if lease.state == Lease.State.ANSWERED:
        return f"Lease {lease.pk} has been answered already."
    if lease.state == Lease.State.EXPIRED or lease.expires_at <= journal.now():
        return f"Lease {lease.pk} has expired."
    if case.status != Case.Status.OPEN or case.awaits != lease.kind or changes_since([case], lease.version):
        return f"Exception {case.id} has changed since it was leased."
    return None


def _end(lease: Lease, state: Lease.State) -> None:
    Lease.objects.filter(id=lease.pk).update(state=state)
