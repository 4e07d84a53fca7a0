"""All that waits for a second person, of whatever kind, as one list. The pages and the API both come here."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from django.db.models import QuerySet
from django.urls import reverse

from access.domain.proposals import Proposal, Proposed, Status
from access.domain.roles import Actor
from access.operations import proposals as workflow
from access.queries import people
from access.queries import proposals as stored
from escalation.domain.second_person import Impact
from escalation.operations import decisions
from escalation.queries import cases, policy, proposed_decisions
from escalation.queries.proposed_decisions import DecisionProposed
from journal.errors import Conflict, Forbidden, Missing, Refused
from journal.models import Entry
from workbench.approvals.kinds import KINDS


@dataclass(frozen=True)
class Item:
    proposal: Proposal[Proposed]

    @property
    def _case_id(self) -> int | None:
        content = self.proposal.content
        return content.event.id if isinstance(content, DecisionProposed) else None

    @property
    def kind(self) -> str:
        return "decision" if self._case_id else KINDS[type(self.proposal.content)].name

    @property
    def page(self) -> str:
        if self._case_id:
            return reverse("exception", args=[self._case_id])
        return KINDS[type(self.proposal.content)].page(self.proposal)

    @cached_property
    def impact(self) -> Impact | None:
        """An act keeps the one that it was proposed with. A decision's is worked out as the books now stand."""
        if self._case_id and self.proposal.is_pending:
            try:
                return decisions.impact_of_approving(cases.by_id([self._case_id])[self._case_id]).abridged()
            except Refused:
                return None  # Approving it will say why it can no longer be done.
        return getattr(self.proposal.content, "impact", None)

    def why_not_approver(self, actor: Actor) -> str | None:
        if not actor.may(self.proposal.content.TO_APPROVE):
            return f"The {actor.role} role may not approve this."
        return None if policy.why_alone() else people.why_not_second_person(actor.name, self.proposal.proposed_by)

    def approve(self, actor: Actor, note: str) -> None:
        if self._case_id:
            decisions.approve(actor, [self._case_id], self._version(), note).single()
        else:
            KINDS[type(self.proposal.content)].approve(actor, self.proposal.id, note)

    def decline(self, actor: Actor, outcome: Status, reason: str) -> None:
        if (actor.name == self.proposal.proposed_by) != (outcome is Status.WITHDRAWN):
            raise Forbidden("Its proposer withdraws a proposal, and anybody else rejects it.")
        if self._case_id:
            decisions.reject(actor, [self._case_id], self._version(), reason).single()
        else:
            workflow.decline(actor, self.proposal.id, type(self.proposal.content), reason)

    def _version(self) -> int:
        """Anything that has outdated a decision since it was proposed, such as its replacement, refuses the answer."""
        if not self.proposal.is_pending:
            raise Conflict(f"This proposal is already {self.proposal.status}.")
        return self.proposal.id


def waiting() -> QuerySet[Entry]:
    """Oldest first. Page them, then read them with `items`."""
    others = stored.entries(*KINDS, pending=True).order_by().values("seq")
    return Entry.objects.filter(seq__in=others.union(proposed_decisions.pending_seqs())).order_by("seq")


def items(made: Iterable[Entry]) -> list[Item]:
    made = list(made)
    others = stored.entries(*KINDS).filter(seq__in=[entry.seq for entry in made])
    found: list[Proposal[Proposed]] = [
        *stored.read(others, *KINDS),
        *proposed_decisions.read(entry for entry in made if entry.kind == proposed_decisions.KIND),
    ]
    return [Item(proposal) for proposal in sorted(found, key=lambda proposal: proposal.id)]


def item(proposal_id: int) -> Item:
    for found in items(Entry.objects.filter(seq=proposal_id)):
        return found
    raise Missing(f"There is no such proposal as {proposal_id}.")


def is_stuck_with_one_person(actor: Actor) -> bool:
    return people.desk_names() == [actor.name] and not policy.why_alone()
