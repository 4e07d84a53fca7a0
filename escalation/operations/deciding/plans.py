"""What an action on one exception will record, and the recording of it."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass

from escalation.domain.case_events import Decided, Reopened, Undone
from escalation.domain.second_person import Reached
from escalation.models import Case
from escalation.operations import events
from escalation.operations.events import Change
from recon.operations import rulings, work


@dataclass
class Reach:
    """For a plan that alters the books, and so may end other exceptions than those that it names."""

    deed: str  # As in "undo the decision on exception 7".
    by: str
    # Given those that it ends or shrinks: a plan to follow instead, if any. It may refuse.
    instead: Callable[[Sequence[Reached]], "Plan | None"]
    approved_by: str | None = None


@dataclass
class Plan:
    changes: list[Change]  # The first is on its own exception.
    awaits: str | None = None  # Why it needs a second person.
    store: Callable[[], object] | None = None  # Stores or withdraws something first.
    reach: Reach | None = None
    about: Case | None = None  # Its own exception, if it has no change.

    @property
    def case(self) -> Case:
        return self.about or self.changes[0].case


def carry_out(plans: Sequence[Plan]) -> None:
    """Records the plans, and leaves their fills for the next round of matching, which must not hold up the log.

    The caller holds their venues' locks. The plans' own instances stay as they were, so this can be rehearsed.
    """
    for plan in plans:
        if plan.store:
            plan.store()
    changes = [Change(copy(each.case), each.actor, each.event) for plan in plans for each in plan.changes]
    directives, revoked, moved = [], {}, work.MovedFills()
    for change, entry in zip(changes, events.record(changes), strict=True):
        case, event = change.case, change.event
        if isinstance(event, Decided):
            directives += [(entry.seq, directive) for directive in event.directives]
            moved.add(case.venue, (fill_id for directive in event.directives for fill_id in directive.fill_ids))
        elif isinstance(event, Undone) and event.revokes:
            revoked[event.revokes] = (case.venue, entry.seq)
        if isinstance(event, Reopened) or (isinstance(event, Undone) and event.reopens):
            # While it was closed, its fills may have moved to another book.
            moved.add(case.venue, case.fill_ids, former_book_id=case.book_id)
    rulings.record(directives)
    for venue in {venue for venue, _ in revoked.values()}:
        moved.add(venue, rulings.revoke({decision: seq for decision, (at, seq) in revoked.items() if at == venue}))
    moved.leave_for_next_round()
