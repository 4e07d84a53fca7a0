"""One run of `tieout rebates`, or one upload."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction

from access.domain.roles import Actor, require
from journal import locks
from rebates.operations import accrual, deals, records, terms
from rebates.readers.parsed import ParsedFile
from rebates.readers.programmes import ProgrammeFile


@dataclass(frozen=True)
class Load:
    terms: Sequence[terms.Receipt]
    deals: Sequence[deals.Receipt]
    runs: Sequence[int]  # What to send to the workers now. The sweep sends the rest.

    @property
    def quarantined(self) -> int:
        return sum(receipt.unread for receipt in self.terms) + sum(receipt.unread for receipt in self.deals)


def load(
    actor: Actor,
    programmes: Sequence[ProgrammeFile] = (),
    partners: Sequence[ParsedFile] = (),
    files: Sequence[ParsedFile] = (),
) -> Load:
    """Stores all of the terms or none, and then the deals. If anything is refused, no deal is stored."""
    changed = []
    if programmes or partners:
        require(actor, "manage-rebates")
        with transaction.atomic():
            locks.hold(records.SETTLING, records.TERMS)
            # Undated first, so that a programme's first version and its changes may be named in any order.
            in_order = sorted(programmes, key=lambda file: file.effective_us or 0)
            changed = [terms.store_programme(actor, file) for file in in_order]
            changed += [terms.store_partners(actor, file) for file in partners]
    receipts, runs = deals.store_deals(actor, files) if files else ([], [])
    # New terms release the deals that were held for want of them.
    return Load(changed, receipts, accrual.runs_to_send(most=1) if changed else runs[:1])
