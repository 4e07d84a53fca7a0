from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import DurationField, ExpressionWrapper, F, Q, QuerySet
from django.db.models.functions import Now

from access.domain.roles import FeedScope
from escalation.models import Case
from escalation.queries import cases
from recon.domain.settings import FIRM
from recon.models import Feed, Outage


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
    left = ExpressionWrapper(F("minute") + timedelta(minutes=1) - Now(), DurationField())
    spent = Feed.objects.filter(venue=feed.venue, side=feed.side, source=feed.source, requests__gte=requests_per_minute)
    return spent.annotate(left=left).filter(left__gt=timedelta()).values_list("left", flat=True).first()
