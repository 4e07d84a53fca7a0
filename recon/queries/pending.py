"""Reads the work that no round has taken yet."""

from collections.abc import Sequence

from django.db import DEFAULT_DB_ALIAS

from journal import bulk, sql
from journal.models import Part
from recon.models import Work

_WORK_FIELDS, _PART_FIELDS = ([field.attname for field in model._meta.fields] for model in (Work, Part))
_WORK = f"""
SELECT {bulk.quoted(_WORK_FIELDS)}, {bulk.quoted(_PART_FIELDS)}
FROM recon_work LEFT JOIN LATERAL (SELECT * FROM journal_part WHERE first_id = part_id OFFSET 0) AS part ON true
WHERE %s OR venue = ANY(%s) ORDER BY id
"""


def work(venues: Sequence[str] | None) -> list[Work]:
    """These venues', or every venue's, in the order in which it was left, and with its parts."""
    found, split = [], len(_WORK_FIELDS)
    for row in sql.rows(_WORK, venues is None, list(venues or ())):
        item = Work.from_db(DEFAULT_DB_ALIAS, _WORK_FIELDS, row[:split])
        if item.part_id is not None:
            item.part = Part.from_db(DEFAULT_DB_ALIAS, _PART_FIELDS, row[split:])
        found.append(item)
    return found


def rows_by_venue() -> dict[str, int]:
    return dict(sql.rows("SELECT venue, sum(rows) FROM recon_work GROUP BY venue"))
