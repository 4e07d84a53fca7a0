"""What changes to policy and settings put on the log."""

from collections.abc import Sequence
from typing import Any, ClassVar

from access.domain.proposals import Status
from escalation.domain import wording
from escalation.domain.edits import Edit, Name
from escalation.domain.policy import Policy
from escalation.domain.second_person import ActProposed
from journal.domain.events import LogEvent

_EDITS_SHOWN = 3


class ChangeProposed(ActProposed, frozen=True, kw_only=True):
    KIND = "change.proposed"
    TO_PROPOSE = "propose-change"
    TO_APPROVE = "approve-change"
    ENDED_BY = {f"change.{status}": status for status in (Status.APPROVED, Status.REJECTED, Status.WITHDRAWN)}

    document: Name
    edits: list[Edit]
    preview: dict[str, Any]
    # For a rule that was drafted from decisions: its id, those decisions' exceptions, and the ones it contradicts.
    draft: str | None = None
    learned_from: list[int] = []
    contradicts: list[int] = []

    def log_subject(self) -> str:
        return self.document

    def deed(self) -> str:
        lines = ["{what} from {before:.60} to {after:.60}".format_map(line) for line in wording.lines(self.edits)]
        more = f"; and {len(lines) - _EDITS_SHOWN} more" if len(lines) > _EDITS_SHOWN else ""
        return f"change the {self.document}: {'; '.join(lines[:_EDITS_SHOWN])}{more}"

    def particulars(self) -> Sequence[str]:
        return ["{what}: from {before} to {after}".format_map(line) for line in wording.lines(self.edits)]


class PolicyChanged(LogEvent, frozen=True, kw_only=True):
    KIND = "policy.changed"

    policy: Policy
    previous: int
    proposal: int | None = None
    proposed_by: str | None = None
    reason: str = ""

    def log_subject(self) -> str:
        return "policy"

    def sentence(self) -> str:
        return "Put a new version of the policy in force."

    def remarks(self) -> Sequence[str | None]:
        return (self.reason,)


class _ChangeEnded(LogEvent, frozen=True, kw_only=True):
    """Only read. The first release ended a proposed change with one of these."""

    WORDING: ClassVar[str]

    document: Name
    proposed_by: str
    reason: str

    def sentence(self) -> str:
        return self.WORDING.format(document=self.document, proposed_by=self.proposed_by)

    def remarks(self) -> Sequence[str | None]:
        return (self.reason,)


class ChangeApproved(_ChangeEnded, frozen=True, kw_only=True):
    KIND = "change.approved"
    WORDING = "Approved the change to the {document} that {proposed_by} proposed."


class ChangeRejected(_ChangeEnded, frozen=True, kw_only=True):
    KIND = "change.rejected"
    WORDING = "Rejected the change to the {document} that {proposed_by} proposed."


class ChangeWithdrawn(_ChangeEnded, frozen=True, kw_only=True):
    KIND = "change.withdrawn"
    WORDING = "Withdrew a proposed change to the {document}."
