"""Storing deals and cancellations."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl
from django.db import transaction

from access.domain.roles import DEALS_SIDE, Actor, require
from journal import batches, bulk, locks
from journal.errors import Forbidden
from rebates.domain import repeats
from rebates.domain.files.parsed import ParsedFile
from rebates.domain.terms import Cause
from rebates.models import Deal, Hold, PendingReversal
from rebates.operations import accrual, files, writing

CONFLICT_DETAIL = "An earlier deal has this id and other content."


@dataclass(frozen=True)
class Receipt:
    name: str
    batch_id: int
    deals: int = 0
    cancellations: int = 0
    repeats: int = 0
    conflicts: int = 0
    not_deals: int = 0
    unread: int = 0
    quarantined: Sequence[dict[str, object]] = ()
    loaded_before: bool = False


def require_sender(actor: Actor) -> None:
    require(actor, "send-deals")
    if actor.feed and actor.feed.side != DEALS_SIDE:
        raise Forbidden(f"This feed token is for fills. Deals need one whose side is {DEALS_SIDE}.")


@transaction.atomic
def store_deals(
    actor: Actor, deal_files: Sequence[ParsedFile], *, live: bool = False
) -> tuple[list[Receipt], list[int]]:
    """What became of each file, and the ids to send to the workers. `live` deals came by the API."""
    require_sender(actor)
    # Which of two rows with one id came first must have a single answer.
    locks.hold(writing.STORING)
    drafts: list[batches.Draft] = []
    receipts, due = [], []
    for file in deal_files:
        fingerprint = files.fingerprint_of(file)
        if known := files.loaded_as(fingerprint, drafts):
            receipts.append(
                Receipt(file.name, known, repeats=file.rows.height, not_deals=file.not_data, loaded_before=True)
            )
            continue
        drafts.append(draft := files.begin(file, fingerprint))
        stored = bulk.select_among(Deal, "deal_id", file.rows["deal_id"])
        rows = repeats.sort_out(file.rows, stored)
        rows = rows.with_columns(writing.add(draft, Deal, rows))
        cancels = rows.filter(action="cancel")
        queue_reversals(stored.filter(action="new").join(cancels, "deal_id", "semi"))
        standing = rows.filter(~pl.col("cancelled"))
        hold_conflicts(standing.filter("conflicts"))
        due.append(standing.filter(~pl.col("conflicts")).select("id", "valid_us"))
        counts = {
            "deals": rows.height - cancels.height,
            "cancellations": cancels.height,
            "repeats": file.rows.height - rows.height,
            "conflicts": int(standing["conflicts"].sum()),
            "not_deals": file.not_data,
        }
        draft.details |= counts | ({"live": True} if live else {})
        receipts.append(
            Receipt(
                file.name,
                draft.id,
                **counts,
                unread=file.rejects.height,
                quarantined=file.reasons(),
                loaded_before=False,
            )
        )
    runs = accrual.enqueue(pl.concat(due)) if due else []
    batches.seal(drafts, actor.name)
    return receipts, runs


def hold_conflicts(deals: pl.DataFrame) -> None:
    held = deals.with_columns(cause=pl.lit(Cause.CONFLICT.value), detail=pl.lit(CONFLICT_DETAIL))
    bulk.write(Hold, held.select("id", "cause", "detail"))


def queue_reversals(deals: pl.DataFrame) -> None:
    rows = (PendingReversal(id=row, valid_us=at_us) for row, at_us in deals.select("id", "valid_us").iter_rows())
    PendingReversal.objects.bulk_create(rows, batch_size=10_000, ignore_conflicts=True)
