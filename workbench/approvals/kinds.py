"""Every kind of proposal: what approves it, and the page of what it is about. A new kind is one more entry here."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.urls import reverse

from access.domain.proposals import Proposal, Proposed
from access.domain.roles import Actor
from compliance.domain.log_events import SignOffRequested
from compliance.operations import signing_off
from escalation.domain.change_events import ChangeProposed
from escalation.domain.second_person import UndoProposed
from escalation.operations import changes, decisions
from intake.domain.proposed_acts import RowCorrectionProposed, UploadProposed, WithdrawalProposed
from intake.operations import quarantine, uploads, withdrawal
from rebates.domain.log_events import CorrectionProposed
from rebates.operations import terms


@dataclass(frozen=True)
class Kind:
    name: str
    approve: Callable[[Actor, int, str], object]
    page: Callable[[Proposal[Any]], str]


def _page(url_name: str, *fields: str) -> Callable[[Proposal[Any]], str]:
    """The address that takes these fields of the proposal's event."""
    return lambda proposal: reverse(url_name, args=[getattr(proposal.content, field) for field in fields])


KINDS: dict[type[Proposed], Kind] = {
    UploadProposed: Kind("upload", uploads.approve, _page("upload", "upload")),
    RowCorrectionProposed: Kind("corrected-row", quarantine.approve, _page("quarantined-row", "row")),
    WithdrawalProposed: Kind("withdrawal", withdrawal.approve, _page("file", "id")),
    UndoProposed: Kind("undo", decisions.approve_undo, _page("exception", "exception")),
    ChangeProposed: Kind("change", changes.approve, lambda proposal: reverse("settings-change", args=[proposal.id])),
    SignOffRequested: Kind("sign-off", signing_off.approve, _page("sign-off", "day", "venue")),
    CorrectionProposed: Kind(
        "rebate-terms", terms.approve, lambda each: reverse("file", args=[each.content.files[0].batch])
    ),
}
