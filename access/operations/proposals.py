"""The one second-person workflow: propose, then approve, reject or withdraw.

Each step ends by writing to the log, so take any other locks first. The log's lock also settles races between steps.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from django.db import transaction

from access.domain import proposals as rules
from access.domain.log_events import ENDINGS, proposal_tag
from access.domain.proposals import P, Proposal, Proposed, Status
from access.domain.roles import SYSTEM, Actor, require
from access.queries import people
from access.queries import proposals as stored
from journal import locks, log
from journal.errors import Conflict, Forbidden
from journal.models import Entry

Content = TypeVar("Content", bound=Proposed)


@transaction.atomic
def propose(actor: Actor, content: Content, *, alone: str = "") -> Proposal[Content]:
    """Proposing the same thing twice, as a double click does, makes one proposal.

    `alone` says why no second person is needed. It is then approved at once, and the caller carries it out.
    """
    require(actor, content.TO_PROPOSE)
    locks.hold("log")
    waiting = stored.pending(type(content), subject=content.log_subject())
    same = (each for each in waiting if each.proposed_by == actor.name and each.content == content)
    proposal = next(same, None) or stored.one(log.record(actor.name, content).seq, type(content))
    return _end(actor, proposal, Status.APPROVED, alone, alone=True) if alone else proposal


@contextmanager
def approving(
    actor: Actor, proposal_id: int, kind: type[P], *, note: str = "", alone: str = ""
) -> Iterator[Proposal[P]]:
    """Carry the proposal out inside the block, which is one transaction with the record of its approval.

    `alone` says why its own proposer may approve it, as on a one-person desk.
    """
    require(actor, kind.TO_APPROVE)
    note = note.strip() and rules.checked_reason(note)
    with transaction.atomic():
        proposal = _pending(proposal_id, kind)
        is_alone = bool(alone) and proposal.proposed_by == actor.name
        if not alone:
            require_second_person(actor, proposal.proposed_by)
        yield proposal
        _end(actor, proposal, Status.APPROVED, alone if is_alone else note, alone=is_alone)


def require_second_person(approver: Actor, proposed_by: str) -> None:
    if why := people.why_not_second_person(approver.name, proposed_by):
        raise Forbidden(why)


@transaction.atomic
def decline(actor: Actor, proposal_id: int, kind: type[P], reason: str = "") -> Proposal[P]:
    """Its proposer withdraws it. Anyone else rejects it, and must say why."""
    locks.hold("log")
    proposal = _pending(proposal_id, kind)
    status = rules.outcome_of_declining(actor, proposal.proposed_by, kind.TO_APPROVE)
    if status is Status.REJECTED or reason.strip():
        reason = rules.checked_reason(reason)
    return _end(actor, proposal, status, reason.strip())


@transaction.atomic
def lapse(proposal: Proposal[P], cause: str) -> Proposal[P]:
    """Voids a proposal that no longer says what would happen. `cause` is a sentence."""
    return _end(SYSTEM, proposal, Status.LAPSED, cause)


def _pending(proposal_id: int, kind: type[P]) -> Proposal[P]:
    proposal = stored.one(proposal_id, kind)
    if not proposal.is_pending:
        raise _no_longer_pending(proposal)
    return proposal


def _no_longer_pending(proposal: Proposal[Proposed]) -> Conflict:
    how = "lapsed" if proposal.status is Status.LAPSED else f"been {proposal.status}, by {proposal.decided_by}"
    return Conflict(f"This proposal has already {how}.")


def _end(actor: Actor, proposal: Proposal[P], status: Status, reason: str, **more: Any) -> Proposal[P]:
    content = proposal.content
    locks.hold("log")
    if Entry.objects.filter(subject=content.log_subject(), tags__contains=[proposal_tag(proposal.id)]).exists():
        raise _no_longer_pending(stored.one(proposal.id, type(content)))
    ending = ENDINGS[status](
        proposal=proposal.id,
        proposed_by=proposal.proposed_by,
        deed=content.deed(),
        about=content.log_subject(),
        tags=content.log_tags(),
        reason=reason,
        **more,
    )
    log.record(actor.name, ending)
    return stored.one(proposal.id, type(content))
