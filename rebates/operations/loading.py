"""One run of `tieout rebates`, or one upload."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction

from access.domain.roles import Actor, require
from journal import locks
from rebates.domain.files.parsed import ParsedFile
from rebates.domain.files.programmes import ProgrammeFile
from rebates.operations import accrual, deals, terms, writing


@dataclass(frozen=True)
class Load:
    terms: Sequence[terms.Receipt]
    deals: Sequence[deals.Receipt]
    runs: Sequence[int]  # What to send to the workers now. The sweep sends the rest.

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
) -> Load:
    """Stores all of the files or none: the terms first, and then the deals."""
    changed = []
    if programmes or partners:
        require(actor, "manage-rebates")
        locks.hold(*writing.ALL_LOCKS)
        # Undated first, so that a programme's first version and its changes may be named in any order.
        places = sorted(range(len(programmes)), key=lambda place: programmes[place].effective_us or 0)
        stored = {place: terms.store_programme(actor, programmes[place]) for place in places}
        changed = [stored[place] for place in sorted(stored)]
        changed += [terms.store_partners(actor, file) for file in partners]
    receipts, runs = deals.store_deals(actor, deal_files, live=live) if deal_files else ([], [])
    # New terms release the deals that were held for want of them.
    return Load(changed, receipts, accrual.runs_to_send(most=1) if changed else runs[:1])
