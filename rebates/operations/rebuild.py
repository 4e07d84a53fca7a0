from collections import defaultdict

from django.db import connection, transaction

from journal import locks
from rebates import models
from rebates.domain.tallies import Tally
from rebates.domain.terms import StatementKey
from rebates.operations import accrual, checking, reversals, row_changes, statements, writing
from rebates.queries import outstanding
from rebates.queries.postings import STANDS
from rebates.queries.statements import all_keys
from rebates.queries.terms import terms_of


@transaction.atomic
def rebuild() -> None:
    """Makes the caches again. Statements that were up to date gain no posting."""
    locks.hold(*writing.ALL_LOCKS)
    for cache in (models.PendingRun, models.PendingReversal, models.Hold, models.Tally, models.Statement):
        cache._default_manager.all().delete()
    writing.write_tallies(_tallies_of_postings(), fresh=True)
    due = outstanding.everything()
    row_changes.hold(due.held)
    reversals.queue(due.unreversed["id"].to_list())
    # Deals that were held for want of terms find that out again.
    for run_id in accrual.enqueue(due.unaccrued):
        accrual.accrue(run_id)
    checking.check(record_clean=False)
    statements.refresh(all_keys())


def _tallies_of_postings() -> dict[StatementKey, list[Tally]]:
    versions, found = terms_of().versions, defaultdict(list)
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT partner, period, version_id, tier, count(*), sum(lots), min(valid_us), max(valid_us) "
            f"FROM rebates_posting posting WHERE {STANDS} GROUP BY partner, period, version_id, tier"
        )
        for partner, period, version_id, *tally in cursor.fetchall():
            found[StatementKey(partner, versions[version_id].name, period)].append(Tally(version_id, *tally))
    return found
