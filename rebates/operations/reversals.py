"""Takes back what deals have earned."""

from collections import defaultdict
from typing import Any

import polars as pl
from django.db import connection

from access.domain.roles import SYSTEM
from journal import batches, bulk
from rebates.domain.exact import exactly
from rebates.domain.tallies import Tally, merged
from rebates.domain.terms import FOUND_ON_ACCRUAL, StatementKey
from rebates.models import Hold, Posting
from rebates.operations import writing
from rebates.queries.terms import terms_of

ROWS_AT_ONCE = 20_000


def queue(row_ids: list[int]) -> None:
    """For deals that a worker may be accruing at this moment."""
    if row_ids:
        with connection.cursor() as cursor:
            cursor.execute(
                "INSERT INTO rebates_pendingreversal (id, valid_us) "
                "SELECT id, valid_us FROM rebates_deal WHERE id = ANY(%s) ON CONFLICT DO NOTHING",
                [bulk.array(pl.Series(row_ids))],
            )


def reverse_queued() -> None:
    """The caller holds the checking lock."""
    with connection.cursor() as cursor:
        # A deal that no worker has finished is left for the next turn, when it has a posting or a hold to undo.
        cursor.execute(
            "DELETE FROM rebates_pendingreversal WHERE id IN (SELECT id FROM rebates_pendingreversal "
            "EXCEPT SELECT unnest(deal_rows) FROM rebates_pendingrun) RETURNING id"
        )
        reverse([row for (row,) in cursor.fetchall()])


def reverse(row_ids: list[int]) -> None:
    """The caller holds the checking lock."""
    for start in range(0, len(row_ids), ROWS_AT_ONCE):
        _reverse(row_ids[start : start + ROWS_AT_ONCE])


@exactly
def _reverse(row_ids: list[int]) -> None:
    Hold.objects.filter(id__in=row_ids, cause__in=FOUND_ON_ACCRUAL).delete()
    latest = Posting.objects.filter(deal_row__in=row_ids).order_by("deal_row", "-revision").distinct("deal_row")
    versions, tallies = terms_of().versions, defaultdict(list)
    reversals: list[dict[str, Any]] = []
    for last in latest.values():
        if last["kind"] != Posting.Kind.REVERSAL:
            key = StatementKey(last["partner"], versions[last["version_id"]].name, last["period"])
            at_us = last["valid_us"]
            tallies[key].append(Tally(last["version_id"], last["tier"], -1, -last["lots"], at_us, at_us))
            undone = {"kind": Posting.Kind.REVERSAL.value, "amount": -last["lots"] * last["rate"], "check_id": None}
            reversals.append({**last, **undone, "revision": last["revision"] + 1, "line": len(reversals) + 1})
    if reversals:
        draft = writing.derived_draft("Rebate reversals")
        writing.add(draft, Posting, reversals)
        writing.write_tallies({key: merged(own) for key, own in tallies.items()}, fresh=True, batch_id=draft.id)
        batches.seal([draft], SYSTEM.name)
