"""Keeps the exceptions that a silent feed causes away from the agent."""

from collections.abc import Sequence
from datetime import datetime

from django.db.models import Exists, OuterRef

from access.domain.roles import SYSTEM
from escalation.models import NO_AGENT, Case
from escalation.operations import events
from escalation.operations.events import Change
from escalation.operations.findings import Router
from escalation.queries import cases
from journal.domain.time import to_us
from journal.models import Entry
from recon.domain.book import NEVER_US, Grace
from recon.domain.findings import Finding
from recon.domain.fold import Fold
from recon.domain.silence import owing_side
from recon.models import Feed, Outage
from recon.queries import replay


def route_to_silent_feeds(changes: Sequence[Change], fold: Fold) -> None:
    """Changes the route of each new exception whose missing side has not been heard since its fills came."""
    raised = {
        (change.fields["venue"], change.fields["subject"], change.fields["kind"]): change.fields
        for change in changes
        if change.verb == "raised"
    }
    if not raised:
        return
    in_outage = Exists(Outage.objects.filter(feed=OuterRef("pk"), ended_at=None))
    feeds = list(Feed.objects.filter(venue__in=fold.book_set.venues).annotate(in_outage=in_outage).order_by("id"))
    for finding in fold.findings if feeds else ():
        if fields := raised.get((finding.venue, finding.subject, finding.kind)):
            suspects = [feed for feed in feeds if _owes(feed, finding, fold)]
            if suspects and all(feed.in_outage or _is_unheard(feed, finding) for feed in suspects):
                fields.update(NO_AGENT, tier="human", route=suspects[0].route)


def release(held: Sequence[Case], now: datetime) -> None:
    """Routes exceptions afresh, since their feed has spoken and has not explained them. Hold their venue's lock."""
    if not held:
        return
    router = Router(now)
    fold = replay.replay({case.book_id for case in held}, grace=Grace(NEVER_US, cases.raised_fill_ids(held)))
    found = {(finding.subject, str(finding.kind)): finding for finding in fold.findings}
    entries = Entry.objects.filter(subject__in=[f"exception:{case.id}" for case in held])
    touched = set(entries.exclude(actor=SYSTEM.name).values_list("subject", flat=True))
    changes = []
    for case in held:
        fields: dict[str, object] = {"route": "it stays with a person"}
        if (finding := found.get((case.subject, case.kind))) and f"exception:{case.id}" not in touched:
            fields = router.fields(finding) | {"due_at": case.due_at}
        changes.append(Change(case, "rerouted", SYSTEM.name, fields))
    events.record(changes)


def _owes(feed: Feed, finding: Finding, fold: Fold) -> bool:
    if feed.heard_at is None or (feed.venue, feed.side) != (finding.venue, owing_side(finding)):
        return False
    sources = fold.book_set.venues[finding.venue].owing(finding.fills[-1])
    return any(source.live and (source.name == feed.source or "" in (source.name, feed.source)) for source in sources)


def _is_unheard(feed: Feed, finding: Finding) -> bool:
    # A lone unknown id is far more often damaged than unsent, so only a declared outage holds one.
    if finding.kind != "missing-pair" or feed.heard_at is None:
        return False
    return to_us(feed.heard_at) < max(fill.received_us for fill in finding.fills)
