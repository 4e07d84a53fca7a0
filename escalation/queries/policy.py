"""The log is the only store of policy: each change carries the whole new document."""

from access.domain.proposals import ONE_PERSON_DESK
from escalation.domain.change_events import PolicyChanged
from escalation.domain.policy import Policy
from journal import queries
from journal.models import Entry

CHANGED = PolicyChanged.KIND


def in_force(as_of: int | None = None) -> Policy:
    return versioned(as_of)[1]


def versioned(as_of: int | None = None) -> tuple[int, Policy]:
    """The policy and its version: the sequence number of the change that made it, or 0 for the one shipped."""
    latest = queries.latest_of_kind(CHANGED, as_of)
    return (latest[0], Entry.objects.get(seq=latest[0]).read(PolicyChanged).policy) if latest else (0, Policy())


def why_alone() -> str:
    """Why nothing waits for a second person, or nothing if it does."""
    return "" if in_force().second_person else ONE_PERSON_DESK
