"""What follows when a file of deals, partners or programmes is withdrawn."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import msgspec
import polars as pl

from access.domain.roles import Actor
from journal import batches, bulk, locks, originals
from journal.errors import Conflict, Refused
from journal.models import Batch, Part
from readers.options import ReadOptions
from rebates.domain import repeats
from rebates.domain.files.deals import read_deals
from rebates.domain.periods import ALWAYS_US
from rebates.models import Deal
from rebates.operations import row_changes, terms, writing
from rebates.queries import deal_rows, effects
from rebates.queries.terms import all_terms
from recon.queries.stored import is_withdrawn


@contextmanager
def withdrawing(actor: Actor, going: Sequence[Batch]) -> Iterator[None]:
    """Mark the batches as withdrawn inside the block. They are one file, and those that continue it."""
    locks.hold(*writing.ALL_LOCKS)
    if going[0].details["kind"] != "deals":
        yield
        terms.accrue_again(effects.altered_by(all_terms(), ALWAYS_US)["id"].to_list())
        return
    deal_ids = bulk.select_parts(Deal, list(Part.objects.filter(batch__in=going, table=Deal.LOG_NAME)))["deal_id"]
    with row_changes.following(deal_ids):
        yield
        later = Batch.objects.filter(id__gt=going[0].id, details__kind="deals", details__repeats__gt=0)
        for batch in later.exclude(is_withdrawn()).order_by("id"):
            _store_repeats(actor, batch, deal_ids)


def _store_repeats(actor: Actor, batch: Batch, deal_ids: pl.Series) -> None:
    """A row that repeated a withdrawn one was kept in its original alone, and must now stand in its place."""
    options = msgspec.convert(batch.details.get("options", {}), ReadOptions)
    try:
        file = read_deals(
            io.BytesIO(b"".join(originals.read(batch.id))), batch.name, reading=options, live="live" in batch.details
        )
    except Refused:
        # The first release did not keep how a file was read.
        raise Conflict(
            f"{batch.name} may repeat some of its deals. Withdraw that first, and load it again afterwards."
        ) from None
    arriving = file.rows.filter(pl.col("deal_id").is_in(deal_ids.implode()))
    rows = repeats.sort_out(arriving, deal_rows.standing_with(arriving["deal_id"]))
    if rows.height:
        draft = writing.derived_draft(f"{batch.name}, rows that a withdrawn file had first")
        writing.add(draft, Deal, rows)
        cancellations = rows.filter(action="cancel").height
        counts = {"deals": rows.height - cancellations, "cancellations": cancellations}
        draft.details = {"kind": "deals", "continues": batch.id, **counts}
        batches.seal([draft], actor.name)
