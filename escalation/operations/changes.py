"""A change to policy or settings is proposed by one person and put in force by another."""

from typing import Any

from django.db import transaction

from access.domain.roles import Actor, Role, require
from access.queries.people import supervisor_names
from escalation.domain import edits
from escalation.domain.decisions import checked_reason
from escalation.domain.policy import Policy
from escalation.operations import policy
from escalation.queries import changes, previews
from escalation.queries import policy as stored_policy
from escalation.queries.changes import Proposal
from journal import locks, log
from journal.errors import Conflict, Forbidden, Refused
from recon.domain.settings import Settings
from recon.operations import folding, settings


def edits_for(document: Policy | Settings, version: int | None) -> list[edits.Edit]:
    """What `document` alters. `version` is the one that its maker started from."""
    current_version, current = changes.in_force(edits.name_of(document))
    if version not in (None, current_version):
        raise Conflict(f"Somebody else has made version {current_version} meanwhile. Start again from that one.")
    if not (found := edits.between(current, document)):
        raise Refused("That changes nothing.")
    return found


def propose(
    actor: Actor, document: Policy | Settings, reason: str, version: int | None = None, **particulars: Any
) -> Proposal:
    """Records the change with its preview. Where no second person is needed, it is in force on return."""
    require(actor, "propose-change")
    reason = checked_reason(reason)
    name, changed = edits.name_of(document), edits_for(document, version)
    preview = {} if edits.only_alter_reading(changed) else previews.of(document)
    body = {**particulars, "document": name, "edits": changed, "reason": reason, "preview": preview}
    with transaction.atomic():
        locks.hold("policy", "settings")
        why_alone = _why_alone(actor, changed)
        if why_alone and name == "settings":
            folding.lock_all()  # It must be taken before the log's lock.
        proposal_id = log.append_one(log.Event(kind=changes.PROPOSED, actor=actor.name, subject=name, body=body)).seq
        if why_alone:
            _put_in_force(actor, changes.proposal(proposal_id), why_alone)
    return changes.proposal(proposal_id)


@transaction.atomic
def approve(actor: Actor, proposal_id: int) -> Proposal:
    require(actor, "approve-change")
    proposal = _pending(proposal_id)
    note = ""
    if proposal.proposed_by == actor.name and not (note := _why_alone(actor, proposal.edits)):
        raise Forbidden("A second, different person must approve this change.")
    _put_in_force(actor, proposal, note)
    return changes.proposal(proposal_id)


@transaction.atomic
def decline(actor: Actor, proposal_id: int, reason: str) -> Proposal:
    """Its proposer withdraws a change; a supervisor rejects it."""
    require(actor, "propose-change")
    proposal = _pending(proposal_id)
    is_own = proposal.proposed_by == actor.name
    if not is_own:
        require(actor, "approve-change")
    _record_outcome(actor, proposal, "withdrawn" if is_own else "rejected", checked_reason(reason))
    return changes.proposal(proposal_id)


def _why_alone(actor: Actor, changed: list[edits.Edit]) -> str:
    """Why this change needs no second person, or nothing if it does."""
    if edits.only_alter_reading(changed):
        return "It only changes how files are read."
    if actor.role is not Role.SUPERVISOR:
        return ""
    if not stored_policy.in_force().second_person:
        return "Second approval is turned off."
    if [edit.path for edit in changed] == [("second_person",)] and supervisor_names() == [actor.name]:
        return "There is no other supervisor."
    return ""


def _pending(proposal_id: int) -> Proposal:
    locks.hold("policy", "settings")
    proposal = changes.proposal(proposal_id)
    if proposal.status != "pending":
        raise Conflict(f"This change has already been {proposal.status}, by {proposal.decided_by}.")
    return proposal


def _put_in_force(actor: Actor, proposal: Proposal, note: str) -> None:
    document = edits.applied(changes.in_force(proposal.document)[1], proposal.edits)
    particulars = {"proposal": proposal.id, "proposed_by": proposal.proposed_by, "reason": proposal.reason}
    if isinstance(document, Policy):
        policy.change(document, actor.name, **particulars)
    else:
        settings.change(document, actor.name, **particulars)
    _record_outcome(actor, proposal, "approved", note)


def _record_outcome(actor: Actor, proposal: Proposal, status: str, reason: str) -> None:
    body = {"document": proposal.document, "proposed_by": proposal.proposed_by, "reason": reason}
    log.append_one(log.Event(kind=f"change.{status}", actor=actor.name, subject=f"change:{proposal.id}", body=body))
