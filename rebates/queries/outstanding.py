"""What the stored rows imply is still to be done, for `rebuild` to restore and `verify` to compare."""

import polars as pl

from journal import bulk
from rebates.models import Deal
from rebates.queries.postings import STANDS

_CANCELLED = "EXISTS (SELECT FROM rebates_deal c WHERE c.action = 'cancel' AND c.deal_id = deal.deal_id)"
_DECIDED = "EXISTS (SELECT FROM rebates_ruling r WHERE r.held_row = deal.id)"
# Of the rows with one id, the last that a person accepted counts, or else the first that came.
_COUNTS = f"""deal.action = 'new' AND NOT {_CANCELLED}
    AND NOT EXISTS (SELECT FROM rebates_ruling r WHERE r.held_row = deal.id AND NOT r.accepted)
    AND coalesce(chosen.held_row = deal.id, NOT deal.conflicts)"""
_WITH_CHOSEN = """rebates_deal deal LEFT JOIN (
    SELECT DISTINCT ON (d.deal_id) d.deal_id, r.held_row FROM rebates_ruling r JOIN rebates_deal d ON d.id = r.held_row
    WHERE r.accepted ORDER BY d.deal_id, r.id DESC) chosen USING (deal_id)"""
_POSTED = "EXISTS (SELECT FROM rebates_posting posting WHERE posting.deal_row = deal.id AND {})"


def unaccrued() -> pl.DataFrame:
    return _deals(f"{_COUNTS} AND NOT {_POSTED.format('true')}")


def unreversed() -> pl.DataFrame:
    return _deals(f"NOT ({_COUNTS}) AND {_POSTED.format(STANDS)}")


def undecided_conflicts() -> pl.DataFrame:
    return _deals(f"deal.conflicts AND NOT {_CANCELLED} AND NOT {_DECIDED}")


def _deals(where: str) -> pl.DataFrame:
    schema = pl.Schema({name: bulk.schema_of(Deal)[name] for name in ("id", "deal_id", "partner", "valid_us")})
    return bulk.read(f"SELECT id, deal_id, partner, valid_us FROM {_WITH_CHOSEN} WHERE {where}", [], schema)
