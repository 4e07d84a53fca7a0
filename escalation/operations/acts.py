"""The one check on what people do to the books. It goes by effect, whatever the kind of act.

An act is a function that stores or withdraws something. It is called twice, once as a rehearsal, so it must read what
it needs afresh, take its own locks, and leave the matching to `settling.settle`, which its caller runs after commit.
"""

from collections.abc import Callable, Iterable
from itertools import repeat
from typing import NamedTuple, TypeVar

from django.db import transaction
from msgspec.structs import replace

from access.domain.proposals import Proposal
from access.domain.roles import COMMAND_LINE, DESK, SYSTEM, Actor, require
from access.operations import proposals
from access.queries import people
from access.queries import proposals as stored
from escalation.domain.case_events import Affected
from escalation.domain.second_person import ActProposed, Fate, Impact, Reached, require_rank
from escalation.operations import events, rehearsal, settling
from escalation.operations.events import Change
from escalation.queries import cases, policy
from journal import locks
from journal.errors import Conflict

A = TypeVar("A", bound=ActProposed)

# Two acts that are each harmless may not be so together, so people's acts take turns. Take it before other locks.
LOCK = "acts"


@transaction.atomic
def attempt(
    actor: Actor, wanted: A, act: Callable[[], object], approved: Proposal[A] | None = None, is_large: bool = False
) -> Proposal[A] | None:
    """Carries the act out, or else proposes it and returns the proposal. It always waits if `wanted` has a `why`.

    A long act is `approved` first and carried out later, by a worker. It waits again if it would by then do more.
    """
    require(actor, wanted.TO_PROPOSE)
    if actor.role not in DESK:
        act()
        return None
    locks.hold(LOCK)
    impact = rehearsal.impact_of_any_size(act, is_large) if wanted.why or cases.still_open().exists() else Impact()
    because = impact.why_it_waits(actor)
    why = " ".join(filter(None, [wanted.why, because and f"It needs a second person, because {because}."]))
    is_approved = approved and approved.content.why.startswith(wanted.why) and not _unseen(actor, approved, impact)
    if why and not is_approved and not policy.why_alone():
        return proposals.propose(actor, replace(wanted, why=why, impact=impact.abridged()))
    act()
    record_causes(
        zip(impact.exceptions, repeat(Cause(wanted.deed(), actor.name, approved.decided_by if approved else None)))
    )
    return None


def approve(
    actor: Actor,
    proposal_id: int,
    kind: type[A],
    act: Callable[[Proposal[A]], object],
    note: str = "",
    *,
    then_settle: bool = True,
) -> Proposal[A]:
    """Nobody approves what they were not shown: if it would now end more that needs two people, it lapses."""
    require(actor, kind.TO_APPROVE)
    try:
        with proposals.approving(actor, proposal_id, kind, note=note, alone=policy.why_alone()) as proposal:
            locks.hold(LOCK)
            impact = rehearsal.impact_of_any_size(lambda: act(proposal))
            _require_authority(actor, proposal, impact)
            act(proposal)
            cause = Cause(proposal.content.deed(), proposal.proposed_by, actor.name)
            record_causes(zip(impact.exceptions, repeat(cause)))
    except _Overtaken as overtaken:
        proposals.lapse(stored.one(proposal_id, kind), str(overtaken))
        raise Conflict(f"{overtaken} This proposal has lapsed, and can be made again.") from None
    if then_settle:
        settling.settle()
    return stored.one(proposal_id, kind)


class _Overtaken(Exception):
    pass


def _require_authority(approver: Actor, proposal: Proposal[ActProposed], impact: Impact) -> None:
    if policy.why_alone():
        return
    is_by_tieout = proposal.proposed_by in (SYSTEM.name, COMMAND_LINE.name)
    proposer = SYSTEM if is_by_tieout else people.account_named(proposal.proposed_by).actor
    if unseen := _unseen(proposer, proposal, impact):
        raise _Overtaken(f"What it would do to exception {unseen[0].id} is no longer what its preview shows.")
    require_rank(approver, proposer, impact.exceptions)


def _unseen(proposer: Actor, proposal: Proposal[ActProposed], impact: Impact) -> list[Reached]:
    """What it would now do that needs two people, and that its preview does not show."""
    if (shown := proposal.content.impact) is None:
        return []
    seen = {each.id: _facts(each) for each in shown.exceptions}
    return [each for each in impact.beyond(proposer) if _facts(each) != seen.get(each.id)]


def _facts(each: Reached) -> object:
    return each.fate, each.value_before, each.value_after, each.currency, each.escalated


class Cause(NamedTuple):
    deed: str
    by: str
    approved_by: str | None = None


def record_causes(causes: Iterable[tuple[Reached, Cause]]) -> None:
    """A rule will close or revise these exceptions. This puts on their histories whose act led to that."""
    lowered = {each.id: (each.fate is Fate.ENDS, cause) for each, cause in causes if each.id and each.is_lowered}
    if not lowered:
        return
    locks.hold("log")  # Exceptions are only written under it, and this event alters nothing that a fold reads.
    changes = []
    for case_id, case in sorted(cases.by_id(lowered).items()):
        ends, (deed, by, approved_by) = lowered[case_id]
        changes.append(Change(case, by, Affected(at_stake=case.stake, deed=deed, ends=ends, approved_by=approved_by)))
    events.record(changes)
