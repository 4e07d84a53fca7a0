"""A change to policy or settings is proposed by one person and put in force by another."""

from typing import Any

from django.db import transaction

from access.domain.proposals import Proposal, checked_reason
from access.domain.roles import Actor, Role, require
from access.operations import proposals
from access.queries.people import supervisor_names
from escalation.domain import edits
from escalation.domain.change_events import ChangeProposed
from escalation.domain.policy import Policy
from escalation.operations import policy
from escalation.queries import changes, previews
from escalation.queries import policy as stored_policy
from journal import locks
from journal.errors import Conflict, Refused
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
) -> Proposal[ChangeProposed]:
    """Records the change with its preview. Where no second person is needed, it is in force on return."""
    require(actor, "propose-change")
    reason = checked_reason(reason)
    name, changed = edits.name_of(document), edits_for(document, version)
    preview = {} if edits.only_alter_reading(changed) else previews.of(document)
    change = ChangeProposed(document=name, edits=changed, reason=reason, preview=preview, **particulars)
    with transaction.atomic():
        locks.hold("policy", "settings")
        why_alone = _why_alone(actor, changed)
        if why_alone and name == "settings":
            folding.lock_all()  # It must be taken before the log's lock.
        proposal = proposals.propose(actor, change, alone=why_alone)
        if why_alone:
            _put_in_force(actor, proposal)
    return proposal


@transaction.atomic
def approve(actor: Actor, proposal_id: int, note: str = "") -> Proposal[ChangeProposed]:
    require(actor, "approve-change")
    locks.hold("policy", "settings")
    why_alone = _why_alone(actor, changes.proposal(proposal_id).content.edits)
    with proposals.approving(actor, proposal_id, ChangeProposed, note=note, alone=why_alone) as proposal:
        _put_in_force(actor, proposal)
    return changes.proposal(proposal_id)


def decline(actor: Actor, proposal_id: int, reason: str) -> Proposal[ChangeProposed]:
    return proposals.decline(actor, proposal_id, ChangeProposed, reason)


def _why_alone(actor: Actor, changed: list[edits.Edit]) -> str:
    """Why this change needs no second person, or nothing if it does."""
    if edits.only_alter_reading(changed):
        return "It only changes how files are read."
    if actor.role is not Role.SUPERVISOR:
        return ""
    if [edit.path for edit in changed] == [("second_person",)] and supervisor_names() == [actor.name]:
        return "There is no other supervisor."
    return stored_policy.why_alone()


def _put_in_force(actor: Actor, proposal: Proposal[ChangeProposed]) -> None:
    change = proposal.content
    document = edits.applied(changes.in_force(change.document)[1], change.edits)
    particulars = {"proposal": proposal.id, "proposed_by": proposal.proposed_by, "reason": change.reason}
    if isinstance(document, Policy):
        policy.change(document, actor.name, **particulars)
    else:
        settings.change(document, actor.name, **particulars)
