"""Policy and settings as they stand, and the changes that have been proposed to them."""

from collections.abc import Iterable
from typing import Any

import msgspec
from django.db.models import QuerySet

from access.domain.proposals import Proposal
from access.queries import proposals as stored
from escalation.domain import edits
from escalation.domain.change_events import ChangeProposed
from escalation.domain.edits import Name
from escalation.domain.policy import Policy
from escalation.queries import policy
from journal.models import Entry
from recon.domain.settings import Settings
from recon.queries import settings


def in_force(name: Name) -> tuple[int, Policy | Settings]:
    return policy.versioned() if name == "policy" else settings.versioned()


def document_from(name: Name, content: dict[str, Any]) -> Policy | Settings:
    """Settings that leave out the table of instruments keep the one in force, since it may be long."""
    if name == "settings":
        content = {"instruments": msgspec.to_builtins(settings.in_force().instruments), **content}
    return edits.parsed(name, content)


def proposal_entries(*, pending: bool = False) -> QuerySet[Entry]:
    return stored.entries(ChangeProposed, pending=pending)


def proposals(entries: Iterable[Entry]) -> list[Proposal[ChangeProposed]]:
    return stored.read(entries, ChangeProposed)


def proposal(proposal_id: int) -> Proposal[ChangeProposed]:
    return stored.one(proposal_id, ChangeProposed)
