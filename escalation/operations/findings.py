"""Turns a fold's findings into exception events. This is the deterministic tier, and the way into the others."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from access.domain.roles import SYSTEM
from escalation.domain.case_events import CaseEvent, Raised, Resolved, Revised, Voided
from escalation.domain.facts import Facts, changed_facts, facts_of
from escalation.domain.routing import Router, has_grown
from escalation.domain.state import CaseState, FactChanges, Resolution, Stake, Status, placement_changes
from escalation.models import Case
from escalation.operations import events
from escalation.operations.succession import Predecessors
from escalation.queries import agent_turns
from escalation.queries import policy as stored_policy
from escalation.queries.cases import as_they_stand, fills_withdrawn_since
from journal import bulk
from recon.domain.findings import Finding, FindingClass
from recon.domain.fold import Folded

# For each book with an over-fill: when its last order row was received, and its last bust or correction.
Receipts = dict[int, tuple[int, int]]


def changes(fold: Folded | None, findings: list[Finding], cases: list[CaseState], now: datetime) -> list[CaseEvent]:
    """What to record, given every exception, open or not, of the books that were folded.

    Only over-fills need the fold.
    """
    still_open = {identity(case): case for case in cases if case.status == Status.OPEN}
    over_filled = [finding.book_id for finding in findings if _is_over_fill(finding)]
    over_filled += [_present_book(case, fold) for case in still_open.values() if _is_over_fill(case)]
    receipts = fold.receipts(over_filled) if fold and over_filled else {}
    fresh, changed, kept = [], [], {}
    for finding in findings:
        case = still_open.pop(identity(finding), None)
        if case is None:
            fresh.append(finding)
            continue
        kept[case.id] = finding
        if facts := changed_facts(case, finding):
            changed.append((case, finding, facts))
    endings = [change for case in still_open.values() for change in _ending(case, fold, receipts)]
    if not (fresh or changed):
        return endings
    to_route = [*fresh, *(finding for _, finding, _ in changed)]
    router = router_at(now, only_over_fills=all(map(_is_over_fill, to_route)))
    earlier = Predecessors(router.policy, cases, to_route, kept)
    revisions = [_revision(*each, router, earlier) for each in changed]
    return [*endings, *revisions, *_raisings(fresh, cases, receipts, router, earlier)]


def record(found: Sequence[CaseEvent], cases: Iterable[CaseState]) -> list[CaseState]:
    """`cases` are those from which the changes were worked out."""
    known = {event.id for event in found if not isinstance(event, Raised)}
    current = as_they_stand(known, {case.id: case for case in cases})
    return events.append([(SYSTEM.name, event) for event in found], current)


def unfounded(findings: list[Finding], cases: list[CaseState]) -> set[int]:
    """The over-fills that stay open although their excess has gone."""
    found = {identity(finding) for finding in findings if _is_over_fill(finding)}
    return {
        case.id for case in cases if _is_over_fill(case) and case.status == Status.OPEN and identity(case) not in found
    }


def router_at(now: datetime, only_over_fills: bool = False) -> Router:
    version, policy = stored_policy.versioned()
    # No agent ever sees an over-fill, and it is in a hurry.
    return Router(version, policy, () if only_over_fills else agent_turns.agents_in_turn(policy), now)


def identity(item: Case | CaseState | Finding) -> tuple[str, str, str]:
    """No two open exceptions share it."""
    return item.venue, item.subject, item.kind


def _is_over_fill(item: CaseState | Finding) -> bool:
    return item.kind == FindingClass.OVER_FILL


def _raisings(
    findings: list[Finding], cases: list[CaseState], receipts: Receipts, router: Router, earlier: Predecessors
) -> Iterator[CaseEvent]:
    if not findings:
        return
    undecided = (None, Resolution.RULE, Resolution.LAPSED)
    decided = [case for case in sorted(cases, key=lambda case: case.id) if case.resolution not in undecided]
    by_identity = {identity(case): case.id for case in decided}
    by_fill = {(_is_over_fill(case), fill_id): case.id for case in decided for fill_id in case.fill_ids}
    for case_id, finding in enumerate(findings, start=bulk.reserve_ids("escalation_case_ids", len(findings))):
        is_over_fill, facts = _is_over_fill(finding), facts_of(finding)
        upset = (
            max(by_fill.get((is_over_fill, fill.id), 0) for fill in finding.fills) if by_fill and finding.fills else 0
        )
        raised = Raised(
            at_stake=_stake(case_id, finding, facts),
            subject=finding.subject,
            unknown_id=finding.unknown_id,
            facts=facts,
            placement=router.place(finding),
            previous_id=upset or by_identity.get(identity(finding)),
            took_over_from=earlier.guarded_one_of(finding),
        )
        if is_over_fill:
            known_us = max(*receipts[finding.book_id], *(fill.received_us for fill in finding.fills))
            raised = replace(raised, known_us=known_us, lapses_until_us=finding.lapses_until_us)
        yield raised


def _stake(case_id: int, finding: Finding, facts: Facts) -> Stake:
    return Stake(
        id=case_id,
        kind=finding.kind,
        venue=finding.venue,
        key=finding.key,
        firm_fill_ids=facts.firm_fill_ids,
        exchange_fill_ids=facts.exchange_fill_ids,
        value=facts.value,
        currency=facts.currency,
        position=facts.position,
        cash=facts.cash,
    )


def _revision(
    case: CaseState, finding: Finding, facts: dict[str, Any], router: Router, earlier: Predecessors
) -> Revised:
    if facts.keys() == {"book_id"}:
        return _moved(case, finding.book_id)
    voids = _voided(case, finding)
    placement = router.place_again(
        finding,
        case.placement,
        wants_advice=bool(case.suggestion or case.awaits) and not case.break_reason,
        # A confirmed break keeps the deadline for its correction.
        keeps_deadline=bool(case.break_reason) and "confirmed-break" not in voids,
    )
    return Revised(
        at_stake=_stake(case.id, finding, facts_of(finding)),
        facts=FactChanges(**facts),
        placement=placement_changes(case.placement, placement),
        voids=voids,
        took_over_from=earlier.guarded_one_of(finding, case),
    )


def _moved(case: CaseState, book_id: int) -> Revised:
    """The same fills in another book, as after an undo, change nothing that anybody has judged."""
    return Revised(at_stake=case.stake, facts=FactChanges(book_id=book_id))


def _voided(case: CaseState, finding: Finding) -> tuple[Voided, ...]:
    """Nobody approves what its maker never saw, and a confirmed break cannot hide a further one."""
    falls: dict[Voided, object] = {
        "suggestion": case.suggestion,
        "proposal": case.proposal,
        "confirmed-break": case.break_reason and has_grown(case.worth, finding.worth),
    }
    return tuple(what for what, does_fall in falls.items() if does_fall)


def _ending(case: CaseState, fold: Folded | None, receipts: Receipts) -> Iterator[CaseEvent]:
    """For an open exception that the fold no longer finds."""
    if not _is_over_fill(case):
        yield Resolved(at_stake=case.stake, resolution=Resolution.RULE)
        return
    book_id = _present_book(case, fold)
    if _has_lapsed(case, *receipts[book_id]):
        yield Resolved(at_stake=case.stake, resolution=Resolution.LAPSED)
    elif book_id != case.book_id:
        yield _moved(case, book_id)


def _has_lapsed(over_fill: CaseState, ordered_us: int, amended_us: int) -> bool:
    """An over-fill ends without a person only if an order row that came within its grace is what removed it."""
    known_us, grace_ends_us = over_fill.known_us or 0, over_fill.lapses_until_us or 0
    ordered_in_grace = known_us < ordered_us <= grace_ends_us
    # After a bust, a correction or a withdrawal, the excess may be gone without any order row having authorised it.
    return ordered_in_grace and amended_us <= known_us and not fills_withdrawn_since(over_fill)


def _present_book(case: CaseState, fold: Folded | None) -> int:
    """A late order takes over the fills that an earlier order with the same id was holding."""
    return (fold and fold.book_of(case.fill_ids[0])) or case.book_id
