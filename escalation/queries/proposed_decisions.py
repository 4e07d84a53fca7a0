"""Decisions that wait are events of their exceptions. This reads them as proposals, to stand beside the other kinds."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from django.db.models import OuterRef, QuerySet, Subquery, TextField, Value
from django.db.models.functions import Cast, Concat

from access.domain.proposals import Proposal, Proposed, Status
from escalation.domain import case_events
from escalation.domain.case_events import CASE_EVENTS, CaseEvent
from escalation.domain.decisions import ACTION_LABELS, reason_label
from escalation.queries import cases, history
from journal.domain.words import exact
from journal.models import Entry

KIND = case_events.Proposed.KIND


class DecisionProposed(Proposed, frozen=True, kw_only=True):
    TO_PROPOSE = TO_APPROVE = "decide"

    event: case_events.Proposed

    def deed(self) -> str:
        return f"decide exception {self.event.id}: {ACTION_LABELS[self.event.decision.action].lower()}"

    def particulars(self) -> Sequence[str]:
        stake, decision = self.event.at_stake, self.event.decision
        lines = [f"It is at {stake.venue}, and worth {exact(stake.value)} {stake.currency or 'in no stated currency'}."]
        if decision.reason:
            lines.append(f"Reason code: {reason_label(decision.action, decision.reason)}.")
        if decision.order:
            lines.append(f"The new order would be {decision.order.client_order_id}, for {exact(decision.order.qty)}.")
        return lines


def pending_seqs() -> QuerySet[Entry, dict[str, int]]:
    subject = Concat(Value("exception:"), Cast(OuterRef("id"), TextField()), output_field=TextField())
    latest = Entry.objects.filter(subject=subject, kind=KIND).order_by("-seq").values("seq")[:1]
    return cases.still_open().filter(proposal__isnull=False).values(seq=Subquery(latest))  # type: ignore[return-value]


def read(made: Iterable[Entry]) -> list[Proposal[DecisionProposed]]:
    events = {entry: entry.read(case_events.Proposed) for entry in made}
    histories = defaultdict(list)
    for entry in history.of_cases(event.id for event in events.values()):
        histories[entry.subject].append(entry)
    return [_proposal(entry, event, histories[entry.subject]) for entry, event in events.items()]


def _proposal(entry: Entry, event: case_events.Proposed, told: list[Entry]) -> Proposal[DecisionProposed]:
    content = DecisionProposed(event=event, reason=event.decision.note, why=event.details()[0])
    for later in (each for each in told if each.seq > entry.seq):
        ending = later.read(CASE_EVENTS)
        if status := _status_after(ending):
            note = ending.approval_note if isinstance(ending, case_events.Decided) else ending.note
            return Proposal(entry.seq, content, entry.actor, entry.at, status, later.actor, later.at, note)
    return Proposal(entry.seq, content, entry.actor, entry.at)


def _status_after(event: CaseEvent) -> Status | None:
    match event:
        case case_events.Decided():
            return Status.APPROVED if event.approved_by else Status.LAPSED
        case case_events.ProposalRejected():
            return Status.REJECTED
        case case_events.ProposalWithdrawn():
            return Status.WITHDRAWN
        case case_events.Resolved():
            return Status.LAPSED
        case case_events.Revised() if "proposal" in event.voids:
            return Status.LAPSED
    return None
