"""The figures of statements, for their pages and documents. Read them in one snapshot."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import partial
from typing import Any

import polars as pl
from django.db import connection

from journal import bulk
from journal.models import Batch
from journal.queries import head_seq
from rebates.domain.documents.sections import Row
from rebates.domain.documents.statements import Balance, Correction, Figures, Payment, Stretch
from rebates.domain.exact import ZERO, exactly, rounded
from rebates.domain.terms import StatementKey, Terms
from rebates.models import Adjustment, Closing, Payout, Statement
from rebates.queries.terms import terms_of

_KNOWN = "{0}.batch_id NOT IN (SELECT id FROM journal_batch WHERE seq > %(seq)s)"
# The deals that stood on a statement at one point of the log.
_STOOD = f"""rebates_posting posting JOIN rebates_deal deal ON deal.id = posting.deal_row
WHERE statement = %(statement)s AND kind <> 'reversal' AND {_KNOWN.format("posting")} AND NOT EXISTS (
    SELECT FROM rebates_posting later WHERE later.statement = %(statement)s AND later.revision > 0
    AND later.deal_row = posting.deal_row AND later.revision > posting.revision AND {_KNOWN.format("later")})"""
_STRETCHES = f"""
SELECT deal.partner, (to_timestamp(deal.valid_us / 1000000) AT TIME ZONE %(zone)s)::date, version_id, tier,
    count(*), sum(posting.lots), sum(posting.lots * rate)
FROM {_STOOD} GROUP BY 1, 2, 3, 4
"""
_DEALS = f"""
SELECT deal.partner, deal.deal_id, deal.valid_us, deal.symbol, posting.lots,
    sum(posting.lots) OVER (ORDER BY posting.valid_us, posting.deal_id) - posting.lots, rate, posting.lots * rate
FROM {_STOOD} ORDER BY deal.partner, posting.valid_us, posting.deal_id
"""
_DEAL = pl.Schema(
    {"partner": pl.String, "deal_id": pl.String, "time": pl.Int64}
    | dict.fromkeys(("symbol", "lots", "before", "rate", "amount"), pl.String)
)
_POSTED = f"""
SELECT deal_id, array_agg(kind ORDER BY id), sum(amount) FROM rebates_posting posting
WHERE statement = %(statement)s AND {_KNOWN.format("posting")} AND {{}}
GROUP BY deal_id HAVING sum(amount) <> 0 ORDER BY min(valid_us), deal_id
"""
# A deal's first posting on a statement is no correction, even if it came there from another.
_AFTER_THE_FIRST = """revision > 0 AND EXISTS (SELECT FROM rebates_posting earlier
    WHERE earlier.deal_row = posting.deal_row AND earlier.revision < posting.revision
    AND earlier.statement = posting.statement)"""
_SINCE = "posting.batch_id IN (SELECT id FROM journal_batch WHERE seq > %(since)s)"


def of(statement: Statement) -> Figures:
    terms, key = terms_of(), _key_of(statement)
    programme, closing = terms.basis(key.programme), _closing_of(key)
    place = {"statement": statement.id, "seq": closing.seq if closing else head_seq(), "zone": programme.timezone}
    stretches = [
        Stretch(partner, day, terms.versions[version], *rest)
        for partner, day, version, *rest in _rows(_STRETCHES, place)
    ]
    adjustments = list(Adjustment.objects.filter(paid_by_statement=statement.id).order_by("id"))
    return Figures(
        key,
        programme,
        closing.at if closing else None,
        _balance(statement, _sum(each.amount for each in stretches), adjustments, terms),
        stretches,
        earlier_corrections=lambda: [row for adjustment in adjustments for row in _behind(adjustment)],
        own_corrections=partial(_corrections, key.period, _AFTER_THE_FIRST, place),
        deals=partial(_deals, place),
    )


def payments(statements: Sequence[Statement]) -> list[Payment]:
    terms, ids = terms_of(), [statement.id for statement in statements]
    at_close = dict(Payout.objects.filter(statement__in=ids).values_list("statement", "earned"))
    adjustments = list(Adjustment.objects.filter(paid_by_statement__in=ids).order_by("id"))
    return [
        Payment(_key_of(each), terms.basis(each.programme), each.closed, _balance(each, earned, own, terms))
        for each in statements
        for earned in [at_close.get(each.id, ZERO) if each.closed else each.earned]
        for own in [[adjustment for adjustment in adjustments if adjustment.paid_by_statement == each.id]]
    ]


@exactly
def _sum(amounts: Iterable[Decimal]) -> Decimal:
    return sum(amounts, ZERO)


def _balance(statement: Statement, earned: Decimal, adjustments: Sequence[Adjustment], terms: Terms) -> Balance:
    payable, short = statement.total, statement.carried_forward
    if not statement.closed:
        # The postings may be a moment ahead of the statement's row.
        due = rounded(
            _sum([earned, statement.carried, statement.brought_forward]), terms.basis(statement.programme).places
        )
        payable, short = max(due, ZERO), min(due, ZERO)
    return Balance(
        earned, [(each.period, each.amount) for each in adjustments], statement.brought_forward, short, payable
    )


def _key_of(statement: Statement | Adjustment) -> StatementKey:
    return StatementKey(statement.partner, statement.programme, statement.period)


def _closing_of(key: StatementKey) -> Batch | None:
    closings = Closing.objects.filter(programme=key.programme, period=key.period)
    return Batch.objects.filter(id__in=closings.values("batch_id")).first()


def _rows(query: str, params: dict[str, Any]) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(query, params)
        return list(cursor.fetchall())


def _deals(place: dict[str, Any]) -> Iterator[Row]:
    deals = bulk.read(_DEALS, place, _DEAL)  # type: ignore[arg-type]
    local = pl.from_epoch("time", "us").dt.replace_time_zone("UTC").dt.convert_time_zone(place["zone"])
    for *texts, lots, before, rate, amount in deals.with_columns(local.dt.replace_time_zone(None)).iter_rows():
        yield *texts, *map(Decimal, (lots, before, rate, amount))


def _behind(adjustment: Adjustment) -> list[Correction]:
    """The deals whose postings, since the close or the last decision on the statement, an adjustment pays."""
    earlier = Adjustment.objects.filter(statement=adjustment.statement, id__lt=adjustment.id).order_by("id").last()
    since = Batch.objects.get(id=earlier.batch_id) if earlier else _closing_of(_key_of(adjustment))
    assert since
    place = {
        "statement": adjustment.statement,
        "since": since.seq,
        "seq": Batch.objects.get(id=adjustment.batch_id).seq,
    }
    rows = _corrections(adjustment.period, _SINCE, place)
    # Postings that were not yet checked when one decision was made are paid by the next.
    rest = _sum([adjustment.amount, *(row.amount.copy_negate() for row in rows)])
    return rows + [Correction(adjustment.period, "", "Decided together with another correction", rest)] * bool(rest)


def _corrections(period: str, where: str, place: dict[str, Any]) -> list[Correction]:
    return [
        Correction(period, deal_id, _cause(kinds), amount)
        for deal_id, kinds, amount in _rows(_POSTED.format(where), place)
    ]


def _cause(kinds: list[str]) -> str:
    if kinds[-1] == "reversal":
        return "Cancelled, withdrawn or credited elsewhere"
    if "reversal" in kinds:
        return "The deal or its terms were corrected"
    return "Came after the close" if kinds[0] == "accrual" else "Moved to another tier by the deals before it"
