"""Keeps the exceptions that a silent feed causes away from the agent."""

from collections.abc import Sequence
from datetime import datetime

from django.db.models import Exists, OuterRef
from msgspec.structs import replace

from access.domain.roles import SYSTEM
from escalation.domain.case_events import CaseEvent, Raised, Rerouted, subject_of
from escalation.domain.policy import Tier
from escalation.domain.state import Placement, placement_changes
from escalation.models import Case
from escalation.operations import events
from escalation.operations.events import Change
from escalation.operations.findings import router_at
from escalation.queries import cases, history
from journal.domain.time import to_us
from recon.domain.book import NEVER_US, Grace
from recon.domain.findings import Finding, FindingClass
from recon.domain.fold import Folded
from recon.domain.silence import owing_side
from recon.models import Feed, Outage
from recon.queries import replay


def routed_to_silent_feeds(changes: list[CaseEvent], fold: Folded) -> list[CaseEvent]:
    """With another route for each new exception whose missing side has not been heard since its fills came."""
    raised: dict[tuple[str, str, str], tuple[int, Raised]] = {
        (event.at_stake.venue, event.subject, event.at_stake.kind): (place, event)
        for place, event in enumerate(changes)
        if isinstance(event, Raised) and event.at_stake.kind != FindingClass.OVER_FILL
    }
    if not raised:
        return changes
    in_outage = Exists(Outage.objects.filter(feed=OuterRef("pk"), ended_at=None))
    feeds = list(Feed.objects.filter(venue__in=fold.venues).annotate(in_outage=in_outage).order_by("id"))
    routed = list(changes)
    for finding in fold.findings if feeds else ():
        if found := raised.get(finding.identity):
            suspects = [feed for feed in feeds if _owes(feed, finding, fold)]
            if suspects and all(feed.in_outage or _is_unheard(feed, finding) for feed in suspects):
                place, event = found
                routed[place] = replace(event, placement=_held(event.placement, suspects[0]))
    return routed


def hold(owed: Sequence[Case], feed: Feed) -> None:
    """Gives a feed that is now known to be silent the exceptions that it caused before. Hold its venue's lock."""
    changes = []
    for case in owed:
        placement = placement_changes(case.placement, _held(case.placement, feed))
        changes.append(Change(case, SYSTEM.name, Rerouted(at_stake=case.stake, placement=placement)))
    events.record(changes)


def _held(placement: Placement, feed: Feed) -> Placement:
    return replace(placement, tier=Tier.HUMAN, route=feed.route, awaits=None, agent_due_at=None)


def release(held: Sequence[Case], now: datetime) -> None:
    """Routes exceptions afresh, since their feed has spoken and has not explained them. Hold their venue's lock."""
    if not held:
        return
    router = router_at(now)
    fold = replay.replay({case.book_id for case in held}, grace=Grace(NEVER_US, cases.raised_fill_ids(held)))
    found = {(finding.subject, str(finding.kind)): finding for finding in fold.findings}
    entries = history.of_cases(case.id for case in held)
    touched = set(entries.exclude(actor=SYSTEM.name).values_list("subject", flat=True))
    changes = []
    for case in held:
        placement = replace(case.placement, route="it stays with a person")
        if (finding := found.get((case.subject, case.kind))) and subject_of(case.id) not in touched:
            placement = replace(router.place(finding), due_at=case.due_at)
        rerouted = Rerouted(at_stake=case.stake, placement=placement_changes(case.placement, placement))
        changes.append(Change(case, SYSTEM.name, rerouted))
    events.record(changes)


def _owes(feed: Feed, finding: Finding, fold: Folded) -> bool:
    if feed.heard_at is None or (feed.venue, feed.side) != (finding.venue, owing_side(finding)):
        return False
    sources = fold.venues[finding.venue].owing(finding.fills[-1])
    return any(source.live and (source.name == feed.source or "" in (source.name, feed.source)) for source in sources)


def _is_unheard(feed: Feed, finding: Finding) -> bool:
    # A lone unknown id is far more often damaged than unsent, so only a declared outage holds one.
    if finding.kind != FindingClass.MISSING_PAIR or feed.heard_at is None:
        return False
    return to_us(feed.heard_at) < max(fill.received_us for fill in finding.fills)
