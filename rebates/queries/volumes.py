"""A statement's volume in true order: where it crossed its tiers, and why each deal has its rate."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal

from django.db import connection
from django.db.models import Q

from journal.domain.words import counted
from rebates.domain import explaining
from rebates.models import Posting
from rebates.queries.postings import STANDS
from rebates.queries.terms import terms_of

_RUNNING = f"""
SELECT * FROM (
    SELECT deal_row, deal_id, valid_us, version_id, lots, sum(lots) OVER (ORDER BY valid_us, deal_id) AS volume
    FROM rebates_posting posting WHERE statement = %s AND {STANDS}
) running
WHERE deal_row = ANY(%s::bigint[]) OR EXISTS (
    SELECT FROM unnest(%s::numeric[]) AS threshold WHERE volume - lots < threshold AND threshold <= volume)
ORDER BY valid_us, deal_id
"""


@dataclass(frozen=True)
class Crossing:
    from_lots: Decimal
    rate: Decimal
    deal_id: str
    valid_us: int
    volume: Decimal  # With that deal.


@dataclass(frozen=True)
class Volumes:
    crossings: Sequence[Crossing]  # Those that stand, whatever earlier checks found.
    after: dict[int, Decimal]  # The volume with each of the deals that were asked about, if it stands.


def of(statement_id: int, programme: str, deal_rows: Collection[int] = ()) -> Volumes:
    versions = terms_of().versions
    thresholds = {tier.from_lots for v in versions.values() if v.name == programme for tier in v.programme.tiers[1:]}
    with connection.cursor() as cursor:
        cursor.execute(_RUNNING, [statement_id, list(deal_rows), list(thresholds)])
        rows = cursor.fetchall()
    crossings = [
        Crossing(tier.from_lots, tier.per_lot, deal_id, valid_us, volume)
        for _, deal_id, valid_us, version_id, lots, volume in rows
        for tier in versions[version_id].programme.tiers[1:]
        if volume - lots < tier.from_lots <= volume
    ]
    return Volumes(crossings, {row[0]: row[-1] for row in rows})


def explanation(postings: Sequence[Posting]) -> str | None:
    """`postings` are all those of one deal's id, in order. None if it earns nothing."""
    latest = {posting.deal_row: posting for posting in postings}
    last = next((each for each in latest.values() if each.kind != Posting.Kind.REVERSAL), None)
    if last is None:
        return None
    own = [posting for posting in postings if posting.deal_row == last.deal_row]
    programme = terms_of().versions[last.version_id].programme
    volumes = of(last.statement, programme.name, [last.deal_row])
    threshold = programme.tiers[last.tier].from_lots
    facts = explaining.Facts(
        last.partner,
        last.period,
        programme,
        last.tier,
        last.lots,
        volumes.after[last.deal_row] - last.lots,
        next((each.deal_id for each in volumes.crossings if each.from_lots == threshold), None),
        own[0].rate,
        _cause(own),
    )
    return explaining.sentence(facts)


def _cause(own: Sequence[Posting]) -> str | None:
    if len(own) == 1:
        return None
    previous, last = own[-2:]
    if last.kind == Posting.Kind.ACCRUAL:
        is_same_terms = (previous.statement, previous.version_id) == (last.statement, last.version_id)
        return "it was taken back, and now counts again" if is_same_terms else "its terms were corrected"
    is_before = Q(valid_us__lt=last.valid_us) | Q(valid_us=last.valid_us, deal_id__lt=last.deal_id)
    between = Posting.objects.filter(is_before, statement=last.statement, id__range=(previous.id, last.id))
    moved_up = last.tier > previous.tier
    culprits = between.filter(kind=Posting.Kind.ACCRUAL if moved_up else Posting.Kind.REVERSAL).order_by("-lots", "id")
    if largest := culprits.first():
        others = f" and {counted(culprits.count() - 1, 'other')}" * (culprits.count() > 1)
        return f"the earlier deal {largest.deal_id}{others} " + ("arrived after it" if moved_up else "stopped counting")
    return (
        "an earlier deal was being accrued at the same moment" if moved_up else "later deals had been counted before it"
    )
