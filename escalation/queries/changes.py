"""Proposals live on the log alone. A proposal's id is the sequence number of the entry that made it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import msgspec
from django.db.models import Exists, OuterRef, QuerySet, TextField, Value
from django.db.models.functions import Cast, Concat

from escalation.domain.edits import Edit, Name
from escalation.domain.policy import Policy
from escalation.queries import policy
from journal.errors import Missing
from journal.models import Entry
from recon.domain.settings import Settings
from recon.queries import settings

PROPOSED = "change.proposed"


@dataclass(frozen=True)
class Proposal:
    id: int
    document: Name
    edits: list[Edit]
    reason: str
    preview: dict[str, Any]
    proposed_by: str
    proposed_at: datetime
    status: str = "pending"  # Then approved, rejected or withdrawn.
    decided_by: str | None = None
    decided_at: datetime | None = None
    decision_note: str = ""


def in_force(name: Name) -> tuple[int, Policy | Settings]:
    return policy.versioned() if name == "policy" else settings.versioned()


def proposal_entries(*, pending: bool = False) -> QuerySet[Entry]:
    found = Entry.objects.filter(kind=PROPOSED).order_by("-seq")
    subject = Concat(Value("change:"), Cast(OuterRef("seq"), TextField()), output_field=TextField())
    return found.exclude(Exists(Entry.objects.filter(subject=subject))) if pending else found


def proposals(entries: list[Entry]) -> list[Proposal]:
    outcomes = {
        entry.subject: entry for entry in Entry.objects.filter(subject__in=[f"change:{e.seq}" for e in entries])
    }
    return [_proposal(entry, outcomes.get(f"change:{entry.seq}")) for entry in entries]


def proposal(proposal_id: int) -> Proposal:
    found = proposals(list(proposal_entries().filter(seq=proposal_id)))
    if not found:
        raise Missing(f"There is no proposed change {proposal_id}.")
    return found[0]


def _proposal(entry: Entry, outcome: Entry | None) -> Proposal:
    body = entry.body
    edits = msgspec.convert(body["edits"], list[Edit])
    made = (entry.seq, body["document"], edits, body["reason"], body["preview"], entry.actor, entry.at)
    if outcome is None:
        return Proposal(*made)
    return Proposal(*made, outcome.kind.removeprefix("change."), outcome.actor, outcome.at, outcome.body["reason"])
