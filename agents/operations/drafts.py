from access.domain.proposals import Proposal
from access.domain.roles import Actor, require
from agents.queries import drafts
from escalation.domain.change_events import ChangeProposed
from escalation.domain.decisions import LONGEST_NOTE
from escalation.operations import changes
from journal.errors import Conflict


def propose(actor: Actor, draft_id: str, like: int | None = None) -> Proposal[ChangeProposed]:
    """Puts a draft up as a change to settings. Its approver sees what it would close and contradict."""
    require(actor, "propose-change")
    rehearsal = drafts.rehearse(draft_id, like)
    draft, habit = rehearsal.draft, rehearsal.draft.habit
    if draft.change_id:
        raise Conflict(f"This draft already awaits approval, as change {draft.change_id}.")
    against = [case.id for case, _ in rehearsal.contradicts]
    contradicts = f"the decisions on {len(against):,} exceptions, such as #{against[0]}" if against else "no decision"
    basis = "decisions" if draft.is_from_decisions else "open exceptions"
    reason = (
        f"It would close {len(rehearsal.closes):,} open exceptions, and contradicts {contradicts}. "
        f"Learned from {len(draft.case_ids):,} {basis}: at {habit.venue}, the {habit.side} {habit.text}."
    )
    particulars = {"draft": habit.id, "learned_from": draft.case_ids, "contradicts": against}
    return changes.propose(actor, rehearsal.settings, reason[:LONGEST_NOTE], rehearsal.version, **particulars)
