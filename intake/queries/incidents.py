from datetime import datetime

from django.db import connection

from escalation.domain.incidents import STEP_US, Incident, joined
from recon.models.feeds import SILENT_ROUTE_ENDING

MOST_SHOWN = 100

_PIECES = """
SELECT venue, kind, causes, min(first_us), max(first_us), count(*), min(due_at), currency, sum(value),
       CASE WHEN claimed_until IS NULL OR claimed_until > %s THEN owner END AS holder,
       CASE WHEN route LIKE %s THEN route ELSE '' END AS silent_feed
FROM escalation_case WHERE status = 'open'
GROUP BY venue, kind, causes, first_us / %s, currency, holder, silent_feed
"""


def open_now(now: datetime) -> list[Incident]:
    """Every open exception is in exactly one, even if it is alone there."""
    with connection.cursor() as cursor:
        cursor.execute(_PIECES, [now, f"%{SILENT_ROUTE_ENDING}", STEP_US])
        rows = cursor.fetchall()
        return joined(
            Incident(venue, kind, causes, first_us, last_us, count, {currency: value}, {holder: count}, due_at, feed)
            for venue, kind, causes, first_us, last_us, count, due_at, currency, value, holder, feed in rows
        )


def largest(found: list[Incident]) -> list[Incident]:
    return [incident for incident in found[:MOST_SHOWN] if incident.count > 1]
