"""Accruing stored deals. Files, the API and the workers all come through `accrue`."""

from math import ceil

import polars as pl
from django.db import transaction
from django.db.models import QuerySet

from access.domain.roles import SYSTEM
from journal import batches, bulk, locks
from rebates.domain import accrual
from rebates.domain.terms import Credit
from rebates.models import Hold, PendingRun, Posting
from rebates.operations import writing
from rebates.queries import deal_rows, postings
from rebates.queries.terms import terms_of

RUN_DEALS = 100_000


def enqueue(deals: pl.DataFrame) -> list[int]:
    """Leaves deals (`id`, `valid_us`) for the workers, in runs of even size, and returns the runs' ids."""
    size = ceil(deals.height / ceil(deals.height / RUN_DEALS)) if deals.height else 1
    runs = [
        (run["id"][0], bulk.array(run["id"]), run.height, run["valid_us"][0], run["valid_us"][-1])
        for run in deals.sort("valid_us", "id").iter_slices(size)
    ]
    bulk.write(PendingRun, pl.DataFrame(runs, ["id", "deal_rows", "count", "first_us", "last_us"], orient="row"))
    return [run[0] for run in runs]


def enqueue_rows(row_ids: list[int]) -> None:
    enqueue(deal_rows.by_id(row_ids))


def dequeue(row_ids: list[int]) -> None:
    """Takes deals out of the runs that wait. The caller holds the terms lock, which keeps the workers out."""
    runs, unwanted = list(PendingRun.objects.filter(deal_rows__overlap=row_ids)), set(row_ids)
    PendingRun.objects.filter(id__in=[run.id for run in runs]).delete()
    enqueue_rows([row for run in runs for row in run.deal_rows if row not in unwanted])


def try_again(held: QuerySet[Hold]) -> None:
    """Those that are no better off are simply held again."""
    enqueue_rows(list(held.values_list("id", flat=True)))
    held.delete()


def waiting_runs() -> list[int]:
    """Earliest first, which leaves the boundary check least to do."""
    return list(PendingRun.objects.order_by("first_us", "id").values_list("id", flat=True))


def runs_to_send(most: int) -> list[int]:
    """A long file's runs go one at a time. Side by side, each would miss the volume of the others."""
    waiting = PendingRun.objects.order_by("first_us", "id").values_list("id", flat=True)
    return [*waiting.filter(count__gte=RUN_DEALS // 2)[:1], *waiting.filter(count__lt=RUN_DEALS // 2)[:most]]


@transaction.atomic
def accrue(run_id: int, *, wait: bool = False) -> int:
    """Says how many deals it took: none if the run is done or another worker has it."""
    locks.share(writing.TERMS)
    # The claim ends with the transaction, so the run of a worker that is killed is simply there again.
    claim = PendingRun.objects.filter(id=run_id)
    rows = claim.select_for_update(skip_locked=not wait).values_list("deal_rows", flat=True).first()
    if rows is None:
        return 0
    deals = postings.deals_to_accrue(rows)
    terms = terms_of(deals["partner"].unique())
    deals, outcomes = accrual.with_outcomes(deals, terms, postings.accepted_among(rows))
    held = accrual.held_of(deals, outcomes)
    bulk.write(Hold, held)
    deals = deals.join(held, "id", "anti")
    claim.delete()
    if deals.height:
        seen = postings.visible_tallies({outcome.statement.id for outcome in outcomes if isinstance(outcome, Credit)})
        accruals, tallies = accrual.accrue(deals, outcomes, terms, seen)
        # A deal that was reversed, for its terms to be corrected, goes on from its last posting.
        revision = pl.col("deal_row").replace_strict(postings.next_revisions(rows), default=0, return_dtype=pl.Int64)
        accruals = accruals.with_columns(revision=revision, kind=pl.lit(Posting.Kind.ACCRUAL.value), check_id=None)
        draft = writing.derived_draft("Rebate accruals")
        writing.add(draft, Posting, accruals)
        writing.write_tallies(tallies, fresh=True, batch_id=draft.id)
        batches.seal([draft], SYSTEM.name)
    return len(rows)
