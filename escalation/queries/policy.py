"""The log is the only store of policy: each change carries the whole new document."""

from access.domain.proposals import ONE_PERSON_DESK
from escalation.domain.change_events import PolicyChanged
from escalation.domain.policy import Policy
from journal.models import Entry

CHANGED = PolicyChanged.KIND


def in_force(as_of: int | None = None) -> Policy:
    return versioned(as_of)[1]


def versioned(as_of: int | None = None) -> tuple[int, Policy]:
    """The policy and its version: the sequence number of the change that made it, or 0 for the one shipped."""
    entries = Entry.objects.filter(kind=CHANGED)
    entry = (entries if as_of is None else entries.filter(seq__lte=as_of)).order_by("-seq").first()
    return (entry.seq, entry.read(PolicyChanged).policy) if entry else (0, Policy())


def why_alone() -> str:
    """Why nothing waits for a second person, or nothing if it does."""
    return "" if in_force().second_person else ONE_PERSON_DESK
