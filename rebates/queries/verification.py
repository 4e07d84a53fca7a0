"""Checks the rebates' arithmetic afresh, in SQL and in true order. The journal checks that its rows are unchanged."""

from collections.abc import Iterator
from decimal import Decimal

from django.db import connection

from rebates.models import Hold, PendingReversal, PendingRun, Statement, Tally
from rebates.queries import outstanding
from rebates.queries.postings import STANDS
from rebates.queries.statements import all_keys, worked_out

SHOWN = 20

_CHECKED = "statement NOT IN (SELECT statement FROM rebates_tally WHERE fresh)"
_MISPRICED = f"""
WITH tiers AS (
    SELECT id AS version_id, (tier ->> 'per_lot')::numeric AS rate, (tier ->> 'from_lots')::numeric AS from_lots,
        lead((tier ->> 'from_lots')::numeric) OVER (PARTITION BY id ORDER BY place) AS to_lots
    FROM rebates_programmeversion, json_array_elements(definition::json -> 'tiers') WITH ORDINALITY AS t(tier, place)
), serial AS (
    SELECT deal_id, version_id, rate,
        sum(lots) OVER (PARTITION BY statement ORDER BY valid_us, deal_id, deal_row) - lots AS before
    FROM rebates_posting posting WHERE {STANDS} AND {_CHECKED}
)
SELECT deal_id, serial.rate, tiers.rate FROM serial JOIN tiers USING (version_id)
WHERE before >= from_lots AND (to_lots IS NULL OR before < to_lots) AND serial.rate <> tiers.rate LIMIT {SHOWN}
"""
_MISADDED = f"""
SELECT partner, period FROM (
    SELECT statement AS id, sum(amount) AS earned,
        sum(CASE kind WHEN 'accrual' THEN lots WHEN 'reversal' THEN -lots ELSE 0 END) AS lots
    FROM rebates_posting WHERE {_CHECKED} GROUP BY statement
) posted JOIN rebates_statement shown USING (id)
WHERE (posted.earned, posted.lots) <> (shown.earned, shown.lots) LIMIT {SHOWN}
"""


def faults() -> Iterator[str]:
    """Run it in one snapshot. A statement that is still to be checked is not yet held to the serial order."""
    with connection.cursor() as cursor:
        cursor.execute(_MISPRICED)
        for deal_id, paid, due in cursor.fetchall():
            yield f"Deal {deal_id} stands at a rebate of {paid} a lot, but in true order it earns {due}."
        cursor.execute(_MISADDED)
        for partner, period in cursor.fetchall():
            yield f"The rebate statement of {partner} for {period} is not the sum of its postings."
    yield from _statement_faults()
    yield from _lost_work()


def _statement_faults() -> Iterator[str]:
    unchecked = set(Tally.objects.filter(fresh=True).values_list("statement", flat=True))
    shown = {row["id"]: row for row in Statement.objects.values() if row["id"] not in unchecked}
    for due in worked_out([key for key in all_keys() if key.id not in unchecked]):
        if shown.pop(due["id"], None) != {**due, "total": Decimal(due["total"])}:
            yield f"The rebate statement of {due['partner']} for {due['period']} differs from its postings."
    for row in shown.values():
        yield f"The rebate statement of {row['partner']} for {row['period']} has nothing behind it."


def _lost_work() -> Iterator[str]:
    held = set(Hold.objects.values_list("id", flat=True))
    queued = {row for rows in PendingRun.objects.values_list("deal_rows", flat=True) for row in rows}
    withdrawn = set(PendingReversal.objects.values_list("id", flat=True))
    due = outstanding.everything()
    for rows, known, fault in (
        (due.unaccrued["id"], held | queued, "deal(s) are neither accrued, waiting nor held"),
        (due.unreversed["id"], withdrawn, "cancelled, replaced or withdrawn deal(s) still earn a rebate"),
        (due.held, held, "row(s) that need a person are neither held nor decided"),
    ):
        if lost := len(set(rows) - known):
            yield f"{lost} {fault}."
