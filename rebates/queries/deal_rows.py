"""The stored rows of deals, and what each comes to."""

from itertools import groupby
from operator import attrgetter

import polars as pl
from django.db import connection

from journal import bulk
from rebates.domain import row_states
from rebates.domain.row_states import DealRow, State
from rebates.domain.terms import Held
from rebates.models import Deal

MOST_LOOKED_UP = 10_000
States = dict[int, State | Held]

WITHDRAWN = "batch_id IN (SELECT batch_id FROM recon_mark WHERE kind = 'withdrawn')"
# Each dismissal that has not been taken back.
DISMISSALS = """SELECT * FROM rebates_ruling d WHERE NOT accepted AND NOT EXISTS (
    SELECT FROM rebates_restoration r WHERE r.held_row = d.held_row AND r.id > d.id)"""
_ROWS = f"""
SELECT id, deal_id, action = 'cancel', valid_us, {WITHDRAWN}, id IN (SELECT held_row FROM ({DISMISSALS}) dismissals),
    (SELECT coalesce(max(id), 0) FROM rebates_ruling WHERE held_row = deal.id AND accepted)
FROM rebates_deal deal WHERE {{}} ORDER BY deal_id, id
"""
_ROW = pl.Schema(
    zip(DealRow._fields, (pl.Int64, pl.String, pl.Boolean, pl.Int64, pl.Boolean, pl.Boolean, pl.Int64), strict=True)
)
_NOT_PLAIN = f"""deal_id IN (
    SELECT deal_id FROM rebates_deal GROUP BY deal_id HAVING count(*) > 1
    UNION SELECT deal_id FROM rebates_deal
    WHERE action = 'cancel' OR {WITHDRAWN} OR id IN (SELECT held_row FROM rebates_ruling))"""


def standing_with(deal_ids: pl.Series) -> pl.DataFrame:
    """The rows with these deal ids, but for those of withdrawn files."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT coalesce(max(deal_id), '') FROM rebates_deal")
        # Platforms number their deals upwards, so most ids need no look-up.
        deal_ids = deal_ids.filter(deal_ids <= cursor.fetchone()[0])
    if not 0 < len(deal_ids) <= MOST_LOOKED_UP:
        return bulk.select_among(Deal, "deal_id", deal_ids, also=f"NOT {WITHDRAWN}")
    schema = bulk.schema_of(Deal)
    # OFFSET keeps the planner to the index, however out of date its statistics are.
    each = f"SELECT * FROM rebates_deal WHERE deal_id = wanted AND NOT {WITHDRAWN} OFFSET 0"
    query = f"SELECT {bulk.quoted(schema.names())} FROM unnest(%s::text[]) AS wanted, LATERAL ({each}) AS stored"
    return bulk.read(query, [bulk.array(deal_ids.unique())], schema)


def states_of(deal_ids: pl.Series) -> States:
    """By row id, for every row with one of these deal ids."""
    return _states("deal_id = ANY(%s)", [bulk.array(deal_ids.unique())]) if len(deal_ids) else {}


def all_states() -> States:
    """A deal that is left out is alone with its id, and simply counts."""
    return _states(_NOT_PLAIN, [])


def by_id(row_ids: list[int]) -> pl.DataFrame:
    return bulk.select_among(Deal, "id", pl.Series(row_ids, dtype=pl.Int64))


def _states(where: str, params: list[str]) -> States:
    rows = map(DealRow._make, bulk.read(_ROWS.format(where), params, _ROW).iter_rows())
    found: States = {}
    for _, own in groupby(rows, attrgetter("deal_id")):
        found |= row_states.states(list(own))
    return found
