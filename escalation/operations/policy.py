from typing import Any

from django.db import transaction
from msgspec.structs import replace

from access.domain.roles import SYSTEM
from escalation.domain.case_events import Rerouted
from escalation.domain.change_events import PolicyChanged
from escalation.domain.policy import Policy
from escalation.domain.routing import requeued
from escalation.domain.state import placement_changes
from escalation.operations import events
from escalation.operations.events import Change
from escalation.queries import cases
from escalation.queries import policy as stored
from journal import locks, log
from recon.operations import folding


@transaction.atomic
def change(policy: Policy, actor: str, **particulars: Any) -> int:
    """Puts this policy in force for open exceptions and for all that follow, and returns its version."""
    locks.hold("policy")
    version, current = stored.versioned()
    if policy == current:
        return version
    folding.lock_all()  # A round that had read the old policy must finish first, or its exceptions would be missed.
    still_open = list(cases.still_open().order_by("id"))
    new_version = log.record(actor, PolicyChanged(policy=policy, previous=version, **particulars)).seq
    moves = []
    for case in still_open:
        if placement := requeued(current, policy, new_version, case.as_state, case.placement, case.worth):
            rerouted = Rerouted(at_stake=case.stake, placement=placement_changes(case.placement, placement))
            moves.append(Change(case, SYSTEM.name, rerouted))
    events.record(moves)
    return new_version


@transaction.atomic
def set_second_person(is_needed: bool, actor: str) -> None:
    locks.hold("policy")
    change(replace(stored.in_force(), second_person=is_needed), actor)
