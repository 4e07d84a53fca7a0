"""Undoing is another event: it puts back what a decision set, and tells the fold to stop obeying it."""

from functools import partial
from typing import Any

from access.domain.roles import require
from escalation.models import Case
from escalation.operations.deciding.docket import Docket, Plan
from escalation.operations.events import Change
from escalation.queries import cases, history
from journal.errors import Conflict, Refused
from journal.models import Batch, Entry
from recon.operations import batch_status
from recon.queries.stored import is_withdrawn

RESTORED = ("status", "resolution", "break_reason", "escalated", "due_at")


def decided_together(case_ids: list[int]) -> set[int]:
    """The other exceptions that were settled by the same decisions as these."""
    found = history.standing_decisions(case_ids).values()
    leaders = {entry.body["part_of"] for entry in found if "part_of" in entry.body}
    entries = [*found, *history.standing_decisions(leaders).values()]
    return leaders.union(*(entry.body.get("together_with", ()) for entry in entries))


class Undoing:
    def __init__(self, docket: Docket, note: str) -> None:
        self._docket = docket
        self._note = note
        self._standing = history.standing_decisions(docket.cases)
        self._open = cases.open_identities(docket.cases.values())

    def plan(self, case_id: int) -> Plan:
        case = self._docket.as_seen(case_id)
        if case.proposal and case.status == Case.Status.OPEN:
            raise Conflict("Its decision has not been approved yet. Reject or withdraw it instead.")
        entry = self._standing.get(case_id)
        if entry is None:
            raise Refused(f"Exception {case_id} has no decision to undo.")
        if leader_id := entry.body.get("part_of"):
            entry = self._standing.get(leader_id, entry)
            if case_id not in entry.body.get("together_with", ()):
                raise Conflict(f"Undo the later decision on exception {leader_id} first.")
        entries = [entry, *(self._standing.get(other_id) for other_id in entry.body.get("together_with", ()))]
        if not all(entries) or any(item and item.body["id"] not in self._docket.cases for item in entries):
            raise Conflict(f"Exception {case_id} has just changed. Look at it again.")
        if "directives" not in entry.body and case.status != Case.Status.OPEN:
            raise Conflict(f"Exception {case_id} has since been resolved.")
        if entry.body["set"].get("escalated") and entry.actor != self._docket.actor.name:
            require(self._docket.actor, "decide-escalated")
        batch_id = entry.body.get("batch_id")
        batch = Batch.objects.exclude(is_withdrawn()).filter(id=batch_id).first() if batch_id else None
        reason = f"Exception {case_id}'s decision was undone."
        return Plan(
            [self._reversal(item) for item in entries if item],
            store=partial(batch_status.withdraw, batch, self._docket.actor.name, reason) if batch else None,
        )

    def _reversal(self, entry: Entry) -> Change:
        case = self._docket.case(entry.body["id"])
        fields: dict[str, Any] = dict(entry.body["before"])
        if case.tier == "agent":
            fields["tier"] = "human"
        if "status" in fields:
            # If a newer exception has taken its place, the fills go to that one.
            if (identity := (case.venue, case.subject, case.kind)) in self._open:
                fields = {"resolution": "undone"}
            self._open.add(identity)
        details = {"undoes": entry.seq, "verb": entry.kind.removeprefix(history.PREFIX), "note": self._note}
        revokes = {"revokes": entry.seq} if "directives" in entry.body else {}
        return Change(case, "undone", self._docket.actor.name, fields, details | revokes)
