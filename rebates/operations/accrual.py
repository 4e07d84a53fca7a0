"""Accruing stored deals. Files, the API and the workers all come through `accrue`."""

from math import ceil

import msgspec
import polars as pl
from django.db import connection, transaction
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
SHORT_RUN_DEALS = 5000
_ENQUEUE = "INSERT INTO rebates_pendingrun (id, deal_rows, count, first_us, last_us) VALUES (%s, %s, %s, %s, %s)"


def enqueue(deals: pl.DataFrame) -> list[int]:
    """Leaves deals (`id`, `valid_us`) for the workers, in runs of even size, and returns the runs' ids."""
    size = ceil(deals.height / ceil(deals.height / RUN_DEALS)) if deals.height else 1
    runs = [
        (run["id"][0], bulk.array(run["id"]), run.height, run["valid_us"][0], run["valid_us"][-1])
        for run in deals[["id", "valid_us"]].sort("valid_us", "id").iter_slices(size)
    ]
    with connection.cursor() as cursor:
        for run in runs:
            cursor.execute(_ENQUEUE, run)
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


def is_waiting(run_id: int) -> bool:
    return PendingRun.objects.filter(id=run_id).exists()


def waiting_runs() -> list[int]:
    """Earliest first, which leaves the boundary check least to do."""
    return list(PendingRun.objects.order_by("first_us", "id").values_list("id", flat=True))


def runs_to_send(most: int) -> list[int]:
    """A long file's runs go one at a time. Side by side, each would miss the volume of the others."""
    waiting = PendingRun.objects.order_by("first_us", "id").values_list("id", flat=True)
    return [*waiting.filter(count__gte=RUN_DEALS // 2)[:1], *waiting.filter(count__lt=RUN_DEALS // 2)[:most]]


@transaction.atomic
def accrue(run_id: int, *, wait: bool = False, with_others: bool = False) -> int:
    """Says how many deals it took: none if the run is done or another worker has it.

    Most of a short run's cost is fixed, so a worker takes it `with_others` that are waiting.
    """
    locks.share(writing.TERMS)
    # The claim ends with the transaction, so the run of a worker that is killed is simply there again.
    free = PendingRun.objects.select_for_update(skip_locked=not wait)
    counts = dict(free.filter(id=run_id).values_list("id", "count"))
    if not counts:
        return 0
    if with_others and counts[run_id] <= SHORT_RUN_DEALS:
        short = free.select_for_update(skip_locked=True).filter(count__lte=SHORT_RUN_DEALS).order_by("first_us", "id")
        counts |= short.values_list("id", "count")[: RUN_DEALS // SHORT_RUN_DEALS]
    rows = _take(list(counts))
    deals = postings.deals_to_accrue(rows)
    terms = terms_of(deals["partner"].unique())
    deals, outcomes = accrual.with_outcomes(deals, terms, postings.accepted_among(rows))
    held = accrual.held_of(deals, outcomes)
    bulk.write(Hold, held)
    deals = deals.join(held, "id", "anti")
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


def _take(run_ids: list[int]) -> pl.Series:
    with connection.cursor() as cursor:
        cursor.execute(
            "DELETE FROM rebates_pendingrun WHERE id = ANY(%s) RETURNING to_json(deal_rows)::text", [run_ids]
        )
        return pl.concat([pl.Series(msgspec.json.decode(rows), dtype=pl.Int64) for (rows,) in cursor.fetchall()])
