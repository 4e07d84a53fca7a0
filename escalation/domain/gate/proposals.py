"""The contract: what an agent of any kind may answer."""

from decimal import Decimal
from typing import Annotated, Any

import msgspec

from escalation.domain.gate.case_file import Action
from escalation.domain.policy import Rule
from recon.domain.settings import Document

MAX_REASON = 2_000
MAX_ALTERNATIVES = 10


class Proposal(Document, frozen=True, kw_only=True):
    action: Action
    reason: Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_REASON)]
    fill_ids: tuple[int, ...] = ()  # For a match, both sides' fills. They also say which order is meant.
    # What changes if the exchange is right. A break must state both.
    position: Decimal | None = None
    cash: Decimal | None = None
    # The related exceptions between which the agent could not choose.
    alternatives: Annotated[tuple[int, ...], msgspec.Meta(max_length=MAX_ALTERNATIVES)] = ()


class Reading(msgspec.Struct, frozen=True):
    """One named rule that helps to tie fills out, with what it found."""

    rule: Rule
    text: str
    terms: dict[str, Any] = {}  # Enough to draft the setting that would have done the same.


def cited_in(answer: object) -> list[int]:
    """The fills that an answer cites for a match, before anything else about it has been checked."""
    try:
        proposal = msgspec.convert(answer, Proposal)
    except (msgspec.ValidationError, TypeError, UnicodeError):
        return []
    return [fill_id for fill_id in proposal.fill_ids if 0 < fill_id < 2**63 and proposal.action == "suggest-match"]
