"""What accruing and checking read."""

from collections import defaultdict
from collections.abc import Collection

import polars as pl
from django.db import connection

from journal import bulk
from rebates.domain.boundaries import PostedDeal
from rebates.domain.tallies import Tally
from rebates.models import Deal

# Sequence numbers follow commit order, so this holds a reader to one moment while workers go on writing.
SEALED_BY = "batch_id NOT IN (SELECT id FROM journal_batch WHERE seq > %s)"
IS_LATEST = (
    "NOT EXISTS (SELECT FROM rebates_posting later "
    "WHERE later.revision > 0 AND later.deal_row = posting.deal_row AND later.revision > posting.revision)"
)
STANDS = f"posting.kind <> 'reversal' AND {IS_LATEST}"

_TO_ACCRUE = pl.Schema({name: bulk.schema_of(Deal)[name] for name in ("id", "deal_id", "partner", "lots", "valid_us")})


def deals_to_accrue(rows: list[int]) -> pl.DataFrame:
    wanted, first, last = pl.Series(rows), min(rows), max(rows)
    select = f"SELECT {bulk.quoted(_TO_ACCRUE.names())} FROM rebates_deal WHERE"
    if last - first > 2 * len(rows):
        return bulk.read(f"{select} id = ANY(%s)", [bulk.array(wanted.sort())], _TO_ACCRUE)
    # One range is several times quicker than a look-up for each row.
    near = bulk.read(f"{select} id BETWEEN %s AND %s", [first, last], _TO_ACCRUE)
    return near.filter(pl.col("id").is_in(wanted.implode()))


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
    """The deals that stand from this time on, each with its direct partner."""
    return bulk.read(
        "SELECT deal.deal_id, deal.partner, deal.valid_us FROM rebates_posting posting "
        f"JOIN rebates_deal deal ON deal.id = posting.deal_row WHERE posting.valid_us >= %s AND {STANDS}",
        [from_us],
        pl.Schema({"deal_id": pl.String, "partner": pl.String, "valid_us": pl.Int64}),
    )
