"""What accruing and checking read."""

from collections import defaultdict
from collections.abc import Collection
from typing import cast

import polars as pl
from django.db import connection
from django.db.models import Max

from journal import bulk
from journal.domain.time import to_us
from journal.models import Batch
from rebates.domain.boundaries import PostedDeal
from rebates.domain.tallies import Tally
from rebates.models import Deal, HoldDecision, Posting

# Sequence numbers follow commit order, so this holds a reader to one moment while workers go on writing.
SEALED_BY = "batch_id NOT IN (SELECT id FROM journal_batch WHERE seq > %s)"
IS_LATEST = (
    "NOT EXISTS (SELECT FROM rebates_posting later "
    "WHERE later.revision > 0 AND later.deal_row = posting.deal_row AND later.revision > posting.revision)"
)
STANDS = f"posting.kind <> 'reversal' AND {IS_LATEST}"

_DEAL = bulk.schema_of(Deal)
_TO_ACCRUE = pl.Schema({name: _DEAL[name] for name in ("id", "batch_id", "deal_id", "partner", "lots", "valid_us")})
_ACCRUED = pl.Schema(
    {name: _DEAL[name] for name in ("id", "deal_id", "partner", "lots", "valid_us")}
    | {"statement": pl.Int64, "version_id": pl.Int64, "rate": pl.String}
)


def deals_to_accrue(rows: pl.Series) -> pl.DataFrame:
    """Each with `received_us`, the time at which it was stored."""
    first, last = _ends(rows)
    # One range is several times quicker than a look-up for each row.
    is_dense = last - first <= 2 * len(rows)
    where, params = ("id BETWEEN %s AND %s", [first, last]) if is_dense else ("id = ANY(%s)", [bulk.array(rows.sort())])
    with connection.cursor() as cursor:
        # As one value, since each row of an answer costs a call in Python. Stored text has no control characters.
        line = f"concat_ws(E'\\t', {bulk.quoted(_TO_ACCRUE.names())})"
        cursor.execute(f"SELECT string_agg({line}, E'\\n') FROM rebates_deal WHERE action = 'new' AND {where}", params)
        text = cursor.fetchone()[0].encode()
    deals = pl.read_csv(text, has_header=False, separator="\t", quote_char=None, schema=_TO_ACCRUE)
    deals = deals if deals.height == len(rows) else deals.filter(pl.col("id").is_in(rows.implode()))
    stored = Batch.objects.filter(id__in=deals["batch_id"].unique().to_list()).values_list("id", "at")
    return deals.with_columns(received_us=pl.col("batch_id").replace_strict({id_: to_us(at) for id_, at in stored}))


def _ends(rows: pl.Series) -> tuple[int, int]:
    return cast(int, rows.min()), cast(int, rows.max())


def accepted_among(rows: pl.Series) -> list[int]:
    accepted = HoldDecision.objects.filter(accepted=True, held_row__range=_ends(rows))
    return list(accepted.values_list("held_row", flat=True))


def next_revisions(rows: pl.Series) -> dict[int, int]:
    """For those of the deals that have been accrued and reversed. It may name others between them too."""
    revised = Posting.objects.filter(deal_row__range=_ends(rows), revision__gt=0)
    return dict(revised.values_list("deal_row").annotate(next=Max("revision") + 1))


def visible_tallies(statements: Collection[int]) -> dict[int, list[Tally]]:
    found = defaultdict(list)
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT statement, version_id, tier, sum(deals)::bigint, sum(lots), min(first_us), max(last_us) "
            "FROM rebates_tally WHERE statement = ANY(%s::bigint[]) "
            "GROUP BY statement, version_id, tier HAVING sum(deals) > 0",
            [list(statements)],
        )
        for statement, *tally in cursor.fetchall():
            found[statement].append(Tally(*tally))
    return found


def standing_between(seq: int, statement: int, version_id: int, from_us: int, to_us: int) -> list[PostedDeal]:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT kind, valid_us, deal_id, deal_row, lots, tier, revision FROM rebates_posting "
            f"WHERE statement = %s AND valid_us BETWEEN %s AND %s AND version_id = %s AND {SEALED_BY} "
            "ORDER BY revision",
            [statement, from_us, to_us, version_id, seq],
        )
        latest = {row[3]: row for row in cursor.fetchall()}
    return [PostedDeal(*deal) for kind, *deal in latest.values() if kind != "reversal"]


def accrued_since(from_us: int) -> pl.DataFrame:
    return _accrued("posting.valid_us >= %s", from_us)


def accrued_on(statements: Collection[int]) -> pl.DataFrame:
    return _accrued("posting.statement = ANY(%s::bigint[])", list(statements))


def _accrued(where: str, param: object) -> pl.DataFrame:
    """Deals that stand, each with its direct partner and with where it is posted."""
    return bulk.read(
        "SELECT deal.id, deal.deal_id, deal.partner, deal.lots, deal.valid_us, statement, version_id, rate "
        f"FROM rebates_posting posting JOIN rebates_deal deal ON deal.id = posting.deal_row WHERE {where} AND {STANDS}",
        [param],
        _ACCRUED,
    )
