from typing import Any

from django.db import transaction
from msgspec.structs import replace

from escalation.domain.change_events import PolicyChanged
from escalation.domain.policy import Policy
from escalation.queries import policy as stored
from journal import locks, log


@transaction.atomic
def change(policy: Policy, actor: str, **particulars: Any) -> int:
    """Puts this policy in force for whatever is routed or decided from now on, and returns its version."""
    locks.hold("policy")
    version, current = stored.versioned()
    if policy == current:
        return version
    return log.record(actor, PolicyChanged(policy=policy, previous=version, **particulars)).seq


@transaction.atomic
def set_second_person(is_needed: bool, actor: str) -> None:
    locks.hold("policy")
    change(replace(stored.in_force(), second_person=is_needed), actor)
