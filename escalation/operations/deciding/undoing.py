"""Undoing is another event: it puts back what a decision set, and tells the fold to stop obeying it."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from access.domain.roles import require
from escalation.domain.case_events import (
    BreakConfirmed,
    Decided,
    Escalated,
    OrderRegistered,
    Reopened,
    Resolved,
    Undone,
)
from escalation.domain.state import Resolution
from escalation.models import Case
from escalation.operations.deciding.acting import ActionContext
from escalation.operations.deciding.plans import Plan
from escalation.operations.events import Change
from escalation.operations.findings import identity
from escalation.queries import cases, history
from escalation.queries.consequences import Consequences
from escalation.queries.history import StandingDecision
from journal.errors import Conflict, Refused
from journal.models import Batch, Entry
from recon.operations import batch_status
from recon.queries.stored import is_withdrawn


def decided_together(case_ids: list[int]) -> set[int]:
    """The other exceptions that were settled by the same decisions as these."""
    found = history.standing_decisions(case_ids).values()
    leaders = {event.part_of for _, event in found if event.part_of}
    decisions = [*found, *history.standing_decisions(leaders).values()]
    return leaders.union(*(event.together_with for _, event in decisions))


class Undoing:
    def __init__(self, context: ActionContext, note: str) -> None:
        self._context = context
        self._note = note
        self._standing = history.standing_decisions(context.cases)
        self._consequences = Consequences(self._standing.values())
        closed = [case for decision in self._standing.values() for case in self._consequences.closed_by(decision)]
        self._open = cases.open_identities([*context.cases.values(), *closed])
        self._ended: set[int] = set()

    def plan(self, case_id: int) -> Plan:
        case = self._context.as_seen(case_id)
        if case.proposal and case.status == Case.Status.OPEN:
            raise Conflict("Its decision has not been approved yet. Reject or withdraw it instead.")
        leader = self._standing.get(case_id)
        if leader is None:
            raise Refused(f"Exception {case_id} has no decision to undo.")
        if leader_id := leader.event.part_of:
            leader = self._standing.get(leader_id, leader)
            if case_id not in leader.event.together_with:
                raise Conflict(f"Undo the later decision on exception {leader_id} first.")
        entry, event = leader
        if any(other_id not in self._standing for other_id in event.together_with):
            raise Conflict(f"Exception {case_id} has just changed. Look at it again.")
        if not event.directives and case.status != Case.Status.OPEN:
            raise Conflict(f"Exception {case_id} has since been resolved.")
        if isinstance(event, Escalated) and entry.actor != self._context.actor.name:
            require(self._context.actor, "decide-escalated")
        batch_id = event.batch_id if isinstance(event, OrderRegistered) else None
        batch = Batch.objects.exclude(is_withdrawn()).filter(id=batch_id).first() if batch_id else None
        reason = f"Exception {case_id}'s decision was undone."
        reversals = [self._reversal(*each) for each in (leader, *map(self._standing.__getitem__, event.together_with))]
        return Plan(
            [*reversals, *self._side_effects_taken_back(leader)],
            store=partial(batch_status.withdraw, batch, self._context.actor.name, reason) if batch else None,
        )

    def _side_effects_taken_back(self, decision: StandingDecision) -> Iterator[Change]:
        """The next fold checks these: it closes again what is explained anyway, and raises any excess that remains."""
        actor = self._context.actor.name
        for case in self._consequences.closed_by(decision):
            if identity(case) not in self._open:
                self._open.add(identity(case))
                yield Change(case, actor, Reopened(at_stake=case.stake, undone_on=decision.event.id))
        for case in self._consequences.over_fills_raised_by(decision):
            if case.id not in self._ended:
                self._ended.add(case.id)
                yield Change(case, actor, Resolved(at_stake=case.stake, resolution=Resolution.UNDONE))

    def _reversal(self, entry: Entry, decided: Decided) -> Change:
        case = self._context.case(decided.id)
        undone = Undone(
            at_stake=case.stake,
            note=self._note,
            undoes=entry.seq,
            undone_verb=decided.verb(),
            revokes=entry.seq if decided.directives else None,
        )
        if decided.closes:
            # If a newer exception has taken its place, the fills go to that one.
            superseded = identity(case) in self._open
            self._open.add(identity(case))
            undone = replace(undone, reopens=not superseded, superseded=superseded)
        elif isinstance(decided, BreakConfirmed):
            undone = replace(undone, due_at=decided.was_due_at, escalated=decided.was_escalated or None)
        elif isinstance(decided, Escalated):
            undone = replace(undone, escalated=False)
        return Change(case, self._context.actor.name, undone)
