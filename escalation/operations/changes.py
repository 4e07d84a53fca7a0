"""A change to policy or settings is proposed by one person and put in force by another."""

import json
from functools import partial
from itertools import repeat
from typing import Any

from django.db import transaction
from msgspec.structs import replace

from access.domain.proposals import Proposal, checked_reason
from access.domain.roles import Actor, Role, require
from access.operations import proposals
from access.queries.people import is_only_person
from escalation.domain import edits, ways_of_reading
from escalation.domain.change_events import ChangeProposed
from escalation.domain.policy import Policy
from escalation.operations import acts, policy, previews
from escalation.queries import changes
from escalation.queries import policy as stored_policy
from journal import locks, log
from journal.errors import Conflict, Refused
from journal.models import Batch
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
    preview, impact = previews.with_impact(document) if ways_of_reading.sources_reread(changed) is None else ({}, None)
    change = ChangeProposed(document=name, edits=changed, reason=reason, preview=preview, impact=impact, **particulars)
    with transaction.atomic():
        locks.hold("policy", "settings")
        why_alone = _why_alone(actor, change)
        if why_alone:
            folding.lock_all()  # It must be taken before the log's lock.
        proposal = proposals.propose(actor, change, alone=why_alone)
        if why_alone:
            _put_in_force(actor, proposal)
            acts.record_causes(zip(impact.exceptions if impact else (), repeat(acts.Cause(change.deed(), actor.name))))
    return proposal


def approve(actor: Actor, proposal_id: int, note: str = "") -> Proposal[ChangeProposed]:
    """A change of settings lapses if it would by now end an exception that needs two people, and that it did not show.

    The workers then match again whatever it bears on.
    """
    require(actor, "approve-change")
    change = changes.proposal(proposal_id).content
    if change.impact is not None:
        return acts.approve(actor, proposal_id, ChangeProposed, partial(_put_in_force, actor), note, then_settle=False)
    with transaction.atomic():
        locks.hold("policy", "settings")
        alone = _why_alone(actor, change)
        with proposals.approving(actor, proposal_id, ChangeProposed, note=note, alone=alone) as proposal:
            _put_in_force(actor, proposal)
    return changes.proposal(proposal_id)


def work_alone(actor: Actor) -> None:
    """Turns second approval off, for the only person on the desk."""
    require(actor, "approve-change")
    if not is_only_person(actor.name):
        raise Conflict("Others are, or were, on the desk. Propose it under Settings, or use `tieout settings`.")
    propose(actor, replace(stored_policy.in_force(), second_person=False), "A one-person desk.")


def decline(actor: Actor, proposal_id: int, reason: str) -> Proposal[ChangeProposed]:
    return proposals.decline(actor, proposal_id, ChangeProposed, reason)


def _why_alone(actor: Actor, change: ChangeProposed) -> str:
    """Why this change needs no second person, or nothing if it does."""
    reread = ways_of_reading.sources_reread(change.edits)
    if reread is not None and not change.why and not any(map(_has_delivered, reread)):
        return "It only changes how files are read."
    if actor.role is not Role.SUPERVISOR:
        return ""
    if [edit.path for edit in change.edits] == [("second_person",)] and is_only_person(actor.name):
        return "There is nobody else on the desk."
    return stored_policy.why_alone()


def _has_delivered(source_key: str) -> bool:
    """A source's files may come by a watched folder, where nobody sees how they are read."""
    _side, name, _venue = json.loads(source_key)
    return (Batch.objects.filter(details__source=name) if name else Batch.objects.all()).exists()


def _put_in_force(actor: Actor, proposal: Proposal[ChangeProposed]) -> None:
    locks.hold("policy", "settings")
    change = proposal.content
    document = edits.applied(changes.in_force(change.document)[1], change.edits)
    particulars = {"proposal": proposal.id, "proposed_by": proposal.proposed_by, "reason": change.reason}
    if isinstance(document, Policy):
        policy.change(document, actor.name, **particulars)
    else:
        settings.change(document, actor.name, **particulars)
        if log.is_rehearsing():
            previews.bound_rehearsal()
