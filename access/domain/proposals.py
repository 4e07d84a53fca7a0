"""What waits for a second person, and the rules that every kind of proposal shares."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import ClassVar, Generic, TypeVar

from access.domain.roles import Actor, require
from journal.domain.events import LogEvent
from journal.errors import Refused

ONE_PERSON_DESK = "Second approval is turned off."
LONGEST_REASON = 2_000


class Status(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    REJECTED = "rejected"
    WITHDRAWN = "withdrawn"  # By its proposer.
    LAPSED = "lapsed"  # By Tieout, because what it was about has changed.


class Proposed(LogEvent, frozen=True, kw_only=True):
    """The event that puts something forward. Each kind of proposal is a subclass, with all that approving it needs."""

    TO_PROPOSE: ClassVar[str]  # The permissions that its two people need.
    TO_APPROVE: ClassVar[str]
    # Other kinds of entry that end it, when they come later with the same subject.
    ENDED_BY: ClassVar[Mapping[str, Status]] = {}

    reason: str = ""  # The proposer's own words.
    why: str = ""  # Why it needs two people, as a sentence, unless its kind always does.

    def deed(self) -> str:
        """What would be done, to follow "Proposed to": "withdraw fills.csv"."""
        raise NotImplementedError

    def particulars(self) -> Sequence[str]:
        """What else its approver must know, a line each."""
        return ()

    def sentence(self) -> str:
        return f"Proposed to {self.deed()}. {self.why}".rstrip()

    def remarks(self) -> Sequence[str | None]:
        return (self.reason,)


P = TypeVar("P", bound=Proposed, covariant=True)


@dataclass(frozen=True)
class Proposal(Generic[P]):
    id: int  # The number of the log entry that made it.
    content: P
    proposed_by: str
    proposed_at: datetime
    status: Status = Status.PENDING
    decided_by: str | None = None
    decided_at: datetime | None = None
    decision_note: str = ""

    @property
    def is_pending(self) -> bool:
        return self.status is Status.PENDING


def checked_reason(reason: str) -> str:
    """A person's own words for why, where there is no reason code."""
    if not 0 < len(reason.strip()) <= LONGEST_REASON:
        raise Refused(f"Give a reason, of up to {LONGEST_REASON:,} characters.")
    if "\0" in reason:
        raise Refused("A reason cannot hold a NUL character.")
    return reason.strip()


def why_not_second_person(approver: str, proposer: str, could_be_both: Set[str]) -> str | None:
    """`could_be_both` are the people who could sign in as either."""
    if approver == proposer:
        return "A second, different person must approve it."
    if not could_be_both:
        return None
    maker = min(could_be_both)
    made = " and ".join(name for name in (approver, proposer) if name != maker)
    return (
        f"{maker} could have signed in as {made}, having made or reset that account. Until another person "
        "confirms it under Approvals, or `tieout account confirm` does, somebody else must approve this."
    )


def outcome_of_declining(actor: Actor, proposed_by: str, to_approve: str) -> Status:
    """Its proposer withdraws a proposal. Anyone who could approve it may reject it."""
    if actor.name == proposed_by:
        return Status.WITHDRAWN
    require(actor, to_approve)
    return Status.REJECTED
