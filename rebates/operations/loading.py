"""One run of `tieout rebates`, or one upload."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction

from access.domain.proposals import Proposal
from access.domain.roles import Actor, require
from journal import locks
from rebates.domain.files.parsed import ParsedFile
from rebates.domain.files.programmes import ProgrammeFile
from rebates.domain.log_events import CorrectionProposed
from rebates.operations import accrual, deals, terms, writing
from rebates.queries import plans


@dataclass(frozen=True)
class Load:
    terms: Sequence[terms.Receipt]
    deals: Sequence[deals.Receipt]
    runs: Sequence[int]  # What to send to the workers now. The sweep sends the rest.
    plan: plans.Plan | None = None
    proposal: Proposal[CorrectionProposed] | None = None  # If the changes of terms wait for a second person.

    @property
    def quarantined(self) -> int:
        return sum(receipt.unread for receipt in self.terms) + sum(receipt.unread for receipt in self.deals)


@transaction.atomic
def load(
    actor: Actor,
    programmes: Sequence[ProgrammeFile] = (),
    partners: Sequence[ParsedFile] = (),
    deal_files: Sequence[ParsedFile] = (),
    *,
    live: bool = False,
    reason: str | None = None,
    deliberate: bool = False,
) -> Load:
    """Stores all of the files or none: the terms first, and then the deals.

    A `reason` allows a correction of terms. `deliberate` terms, from a form, may be ones that were loaded before.
    """
    plan, changed, proposal = None, list[terms.Receipt](), None
    if programmes or partners:
        require(actor, "manage-rebates")
        locks.hold(*writing.ALL_LOCKS)
        plan = plans.plan(programmes, partners, deliberate=deliberate)
        changed, proposal = terms.store(actor, plan, reason)
    receipts, runs = deals.store_deals(actor, deal_files, live=live) if deal_files else ([], [])
    # New terms release the deals that were held for want of them.
    return Load(changed, receipts, accrual.runs_to_send(most=1) if changed else runs[:1], plan, proposal)
