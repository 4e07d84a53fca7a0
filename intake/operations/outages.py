"""Opens an incident when a feed falls silent, and closes it when the feed has replayed."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Min

from access.domain.roles import SYSTEM
from escalation.operations import holding, settling
from intake.domain.log_events import FeedRecovered, FeedSilent
from intake.operations.alerts import raise_alert
from intake.queries import feeds
from journal import log
from journal.domain.time import iso
from recon.domain import silence
from recon.domain.settings import Settings
from recon.models import Feed, Outage
from recon.operations import folding
from recon.queries import settings as stored_settings

PAGE = "/feeds/"


def review(now: datetime, except_venues: Iterable[str] = ()) -> None:
    settings = stored_settings.in_force()
    for feed in Feed.objects.exclude(heard_at=None).exclude(venue__in=except_venues).order_by("id"):
        if feeds.open_outage(feed) or feeds.held_by(feed).exists() or _is_silent(feed, now, settings):
            _review(feed, now, settings)


@transaction.atomic
def _review(feed: Feed, now: datetime, settings: Settings) -> None:
    folding.lock(feed.venue)
    feed.refresh_from_db()
    assert feed.heard_at
    # Whatever the feed has just sent may close what it holds.
    settling.settle_round([feed.venue], wait=True)
    held = feeds.held_by(feed)
    owed = held.count()
    outage = feeds.open_outage(feed)
    if outage is None:
        if _is_silent(feed, now, settings):
            holding.hold(list(feeds.owed_by(feed).exclude(route=feed.route)), feed)
            _open(feed, held.count(), now)
        else:
            holding.release(list(held.filter(raised_at__lt=feed.heard_at)), now)
    elif feed.heard_at == outage.began_at or 0 < owed < outage.owed or _is_silent(feed, now, settings):
        outage.owed, outage.changed_at = owed, now
        outage.save()
    elif not owed or now - outage.changed_at >= silence.REPLAY_PATIENCE:
        holding.release(list(held), now)
        outage.owed, outage.ended_at = owed, now
        outage.save()
        log.record(SYSTEM.name, FeedRecovered(**_about(outage), unexplained=owed))


def _is_silent(feed: Feed, now: datetime, settings: Settings) -> bool:
    assert feed.heard_at
    owed_since = feeds.owed_by(feed).aggregate(first=Min("raised_at"))["first"]
    source = settings.source(feed.venue, feed.side, feed.source or None)
    zone, calendar = settings.venue(feed.venue).timezone, settings.calendar(feed.venue)
    return silence.is_silent(feed.heard_at, owed_since, now, source, zone, calendar)


def _open(feed: Feed, owed: int, now: datetime) -> None:
    assert feed.heard_at
    outage = Outage.objects.create(feed=feed, began_at=feed.heard_at, owed=owed, changed_at=now)
    text = f"The {feed.label} feed has been silent since {feed.heard_at:%Y-%m-%d %H:%M:%S} UTC."
    raise_alert(f"outage:{outage.id}", "silent-feed", text, PAGE, now)
    log.record(SYSTEM.name, FeedSilent(**_about(outage), since=iso(feed.heard_at)))


def _about(outage: Outage) -> dict[str, Any]:
    return {"outage": outage.id, "venue": outage.feed.venue, "side": outage.feed.side, "source": outage.feed.source}
