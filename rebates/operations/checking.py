"""Brings the postings to what true order pays: reversals, then boundary checks. Workers go on accruing meanwhile."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

from django.db import connection, transaction

from access.domain.roles import SYSTEM
from journal import batches, locks, statistics
from journal.queries import head_seq
from rebates.domain import boundaries
from rebates.domain.exact import ZERO, exactly
from rebates.domain.tallies import Tally
from rebates.domain.terms import StatementKey
from rebates.models import BoundaryCheck, PendingReversal, Posting
from rebates.models import Tally as TallyRow
from rebates.operations import accrual, reversals, statements, writing
from rebates.queries import postings
from rebates.queries.terms import terms_of

STATEMENTS_AT_ONCE = 500


def catch_up() -> None:
    """Accrues and checks everything that is stored, with no worker."""
    for run_id in accrual.waiting_runs():
        accrual.accrue(run_id, wait=True, with_others=True)
    statistics.refresh()
    check()


def check(*, wait: bool = True, record_clean: bool = True) -> bool:
    """Says False if somebody else is checking and `wait` is off."""
    if PendingReversal.objects.exists():
        with transaction.atomic():
            if not _take_turn(wait):
                return False
            reversals.reverse_queued()
    unchecked = list(TallyRow.objects.filter(fresh=True).values_list("statement", flat=True).distinct())
    for start in range(0, len(unchecked), STATEMENTS_AT_ONCE):
        with transaction.atomic():
            if not _take_turn(wait):
                return False
            _check(unchecked[start : start + STATEMENTS_AT_ONCE], record_clean)
    return True


def _take_turn(wait: bool) -> bool:
    if wait:
        locks.hold(writing.CHECKING)
    return bool(locks.hold_free([writing.CHECKING]))


def _check(statement_ids: list[int], record_clean: bool) -> None:
    seq = head_seq()
    found: dict[StatementKey, tuple[list[Tally], list[Tally]]] = defaultdict(lambda: ([], []))
    with connection.cursor() as cursor:
        cursor.execute(
            f"DELETE FROM rebates_tally WHERE statement = ANY(%s::bigint[]) AND {postings.SEALED_BY} "
            "RETURNING partner, programme, period, fresh, version_id, tier, deals, lots, first_us, last_us",
            [statement_ids, seq],
        )
        for partner, programme, period, fresh, *tally in cursor.fetchall():
            found[StatementKey(partner, programme, period)][fresh].append(Tally(*tally))
    versions, checked, checks = terms_of().versions, {}, []
    for key, (old, fresh) in sorted(found.items()):
        made, checked[key] = boundaries.check(old, fresh, versions, partial(postings.standing_between, seq, key.id))
        checks += [(key, check) for check in made if record_clean or check.corrections]
    writing.write_tallies(checked, fresh=False)
    statements.refresh(checked)
    if checks:
        _record(checks)


@exactly
def _record(checks: Sequence[tuple[StatementKey, boundaries.Check]]) -> None:
    draft = writing.derived_draft("Rebate boundary checks")
    ids = writing.add(draft, BoundaryCheck, [_check_row(key, check) for key, check in checks])
    corrections = [
        {
            **deal._asdict(),
            **shared,
            "revision": deal.revision + 1,
            "tier": tier,
            "rate": check.version.programme.tiers[tier].per_lot,
            "amount": amount,
        }
        for check_id, (key, check) in zip(ids, checks, strict=True)
        for shared in [_correction_row(key, check, check_id)]
        for deal, tier, amount in check.corrections
    ]
    writing.add(draft, Posting, corrections)
    batches.seal([draft], SYSTEM.name)


def _correction_row(key: StatementKey, check: boundaries.Check, check_id: int) -> dict[str, Any]:
    place = {"statement": key.id, "partner": key.partner, "period": key.period, "version_id": check.version.id}
    return {**place, "kind": Posting.Kind.CORRECTION.value, "check_id": check_id}


def _check_row(key: StatementKey, check: boundaries.Check) -> dict[str, Any]:
    return {
        "statement": key.id,
        "version_id": check.version.id,
        "tier": check.tier,
        "from_lots": check.version.programme.tiers[check.tier].from_lots,
        "crossing_deal_id": check.crossing.deal_id if check.crossing else None,
        "crossing_us": check.crossing.valid_us if check.crossing else None,
        "from_us": check.from_us,
        "to_us": check.to_us,
        "deals_read": check.deals_read,
        "corrections": len(check.corrections),
        "amount": sum((correction.amount for correction in check.corrections), ZERO),
    }
