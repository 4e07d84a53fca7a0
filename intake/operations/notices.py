"""Tells of over-fills, overdue exceptions and answers: one message for all that a venue has at once."""

from collections import defaultdict
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from escalation.models import Case
from escalation.queries import cases
from intake.models import Notice
from intake.operations.alerts import raise_alert
from journal import locks
from recon.domain.findings import FindingClass
from recon.models import Feed

# Whatever turns up sooner than this after a venue's last message waits, and shares the next one.
OVER_FILL_PAUSE = timedelta(seconds=30)
OVERDUE_PAUSE = timedelta(minutes=15)
NAMED = 5


@transaction.atomic
def tell_of_exceptions(now: datetime) -> None:
    locks.hold("notices")
    # An outage has had its own message.
    in_outages = [feed.route for feed in Feed.objects.filter(outages__isnull=False, outages__ended_at=None)]
    overdue = cases.still_open().filter(due_at__lte=now).exclude(route__in=in_outages)
    _tell(
        FindingClass.OVER_FILL,
        "Over-filled",
        cases.still_open().filter(kind=FindingClass.OVER_FILL),
        OVER_FILL_PAUSE,
        now,
    )
    _tell("overdue", "Overdue", overdue, OVERDUE_PAUSE, now)
    _tell("unanswered", "No answer in time", cases.still_open().filter(answer_due_at__lt=now), OVERDUE_PAUSE, now)


def _tell(kind: str, heading: str, found: QuerySet[Case], pause: timedelta, now: datetime) -> None:
    told = Notice.objects.filter(kind=kind)
    untold = found.exclude(Exists(told.filter(case_id=OuterRef("id"))))
    untold = untold.exclude(venue__in=told.filter(at__gt=now - pause).values("venue"))
    by_venue = defaultdict(list)
    for case in untold.only("venue", "symbol", "client_order_id", "unknown_id").order_by("id"):
        by_venue[case.venue].append(case)
    for venue, group in by_venue.items():
        names = [f"{case.symbol} {case.client_order_id or case.unknown_id or ''}".strip() for case in group[:NAMED]]
        more = f" and {len(group) - NAMED:,} more" if len(group) > NAMED else ""
        path = f"/exceptions/{group[0].id}/" if len(group) == 1 else "/exceptions/"
        raise_alert(f"{kind}:{group[0].id}", kind, f"{heading} on {venue}: {', '.join(names)}{more}.", path, now)
        Notice.objects.bulk_create(Notice(kind=kind, case_id=case.id, venue=venue, at=now) for case in group)
