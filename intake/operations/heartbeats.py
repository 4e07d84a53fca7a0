"""Notes that a feed has spoken."""

from access.domain.roles import FeedScope
from journal import sql

_NOTE = """
INSERT INTO recon_feed AS feed (venue, side, source, heard_at, minute, requests)
VALUES (%s, %s, %s, CASE WHEN %s THEN clock_timestamp() END, now(), 1)
ON CONFLICT (venue, side, source) DO UPDATE SET
    heard_at = greatest(feed.heard_at, excluded.heard_at),
    requests = CASE WHEN feed.minute > now() - interval '1 minute' THEN feed.requests + 1 ELSE 1 END,
    minute = CASE WHEN feed.minute > now() - interval '1 minute' THEN feed.minute ELSE now() END
"""


def note(feed: FeedScope, *, is_sign_of_life: bool = True) -> None:
    """Counts a delivery. Clock samples come from another program than fills do, so they are no sign of life."""
    sql.run(_NOTE, feed.venue, feed.side, feed.source, is_sign_of_life)
