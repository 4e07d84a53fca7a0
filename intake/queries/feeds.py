from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Q, QuerySet

from access.domain.roles import FeedScope
from escalation.models import Case
from escalation.queries import cases
from journal import sql
from recon.domain.settings import FIRM
from recon.models import Feed, Outage

_LEFT_OF_MINUTE = """
SELECT minute + interval '1 minute' - now() FROM recon_feed
WHERE venue = %s AND side = %s AND source = %s AND requests >= %s AND minute + interval '1 minute' > now()
"""


@dataclass(frozen=True)
class FeedState:
    venue: str
    side: str
    source: str
    heard_at: datetime | None
    state: str  # live, silent or replaying
    held: int
    route: str  # That of the exceptions which it holds.


def states() -> list[FeedState]:
    outages = {outage.feed_id: outage for outage in Outage.objects.filter(ended_at=None)}
    found = []
    for feed in Feed.objects.exclude(heard_at=None).order_by("venue", "side", "source"):
        outage = outages.get(feed.id)
        state = "live" if outage is None else "silent" if feed.heard_at == outage.began_at else "replaying"
        held = held_by(feed).count() if outage else 0
        found.append(FeedState(feed.venue, feed.side, feed.source, feed.heard_at, state, held, feed.route))
    return found


def open_outage(feed: Feed) -> Outage | None:
    return feed.outages.filter(ended_at=None).first()


def recent_outages(count: int) -> list[Outage]:
    return list(Outage.objects.select_related("feed").order_by("-id")[:count])


def held_by(feed: Feed) -> QuerySet[Case]:
    return cases.still_open().filter(venue=feed.venue, route=feed.route)


def owed_by(feed: Feed) -> QuerySet[Case]:
    """The exceptions raised since a feed's last word that its silence would explain."""
    explained = Q(route=feed.route)
    if feed.side == FIRM:
        explained |= Q(causes=["unregistered"], firm_fill_ids=[])
    return cases.still_open().filter(explained, venue=feed.venue, raised_at__gt=feed.heard_at)


def wait_for_rate(feed: FeedScope, requests_per_minute: int) -> timedelta | None:
    """How long a feed must wait, if it has used up this minute's requests."""
    left: timedelta | None = sql.value(_LEFT_OF_MINUTE, feed.venue, feed.side, feed.source, requests_per_minute)
    return left
