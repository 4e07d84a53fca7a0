"""Turns a fold's findings into exception events. This is the deterministic tier, and the way into the others."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from access.domain.roles import SYSTEM
from escalation.domain import policy as rules
from escalation.domain.facts import facts
from escalation.models import NO_AGENT, Case
from escalation.operations.events import Change
from escalation.queries import agent_turns as gate
from escalation.queries import policy as stored_policy
from escalation.queries.cases import fills_withdrawn_since
from journal import bulk
from recon.domain.findings import Finding
from recon.domain.fold import Fold

BY_RULE = "rule"
LAPSED = "lapsed"


def changes(fold: Fold, findings: list[Finding], cases: list[Case], now: datetime) -> list[Change]:
    """What to record, given every exception, open or not, of the books that were folded."""
    router = Router(now)
    still_open = {_identity(case): case for case in cases if case.status == Case.Status.OPEN}
    over_filled = [finding.book_id for finding in findings if finding.kind == "over-fill"]
    over_filled += [_present_book(case, fold) for case in still_open.values() if case.kind == "over-fill"]
    receipts = fold.receipts(over_filled)
    revisions: list[Change] = []
    fresh = []
    for finding in findings:
        if case := still_open.pop(_identity(finding), None):
            revisions += _revision(case, finding, router)
        else:
            fresh.append(finding)
    endings = [change for case in still_open.values() for change in _ending(case, fold, receipts)]
    return [*endings, *revisions, *_raisings(fresh, cases, receipts, router)]


class Router:
    def __init__(self, now: datetime) -> None:
        self._now = now
        self.version, self.policy = stored_policy.versioned()

    def fields(self, finding: Finding) -> dict[str, Any]:
        routing = rules.route(self.policy, finding.kind, finding.worth, len(finding.fills))
        for_agent = routing.route.tier == "agent" and self._agents
        return {
            "tier": "agent" if for_agent else "human",
            **(self.turn_of(self._agents[0]) if for_agent else NO_AGENT),
            "route": routing.route.name,
            "queue": routing.queue,
            "crossed": list(routing.crossed),
            "policy_version": self.version,
            "due_at": self._now + timedelta(minutes=self.policy.deadline_of(routing.queue)),
        }

    def turn_of(self, agent: rules.AgentKind) -> dict[str, Any]:
        due_at = self._now + timedelta(minutes=self.policy.agent_minutes)
        return {"awaits": agent, "agent_due_at": due_at} if agent in self._agents else NO_AGENT

    @cached_property
    def _agents(self) -> list[rules.AgentKind]:
        return gate.agents_in_turn(self.policy)


def _identity(item: Case | Finding) -> tuple[str, str, str]:
    return item.venue, item.subject, item.kind


def _raisings(
    findings: list[Finding], cases: list[Case], receipts: dict[int, tuple[int, int]], router: Router
) -> Iterator[Change]:
    if not findings:
        return
    decided = [
        case for case in sorted(cases, key=lambda case: case.id) if case.resolution not in (None, BY_RULE, LAPSED)
    ]
    by_identity = {_identity(case): case.id for case in decided}
    by_fill = {(case.kind == "over-fill", fill_id): case.id for case in decided for fill_id in case.fill_ids}
    for case_id, finding in enumerate(findings, start=bulk.reserve_ids("escalation_case_ids", len(findings))):
        upset = [by_fill.get((finding.kind == "over-fill", fill.id), 0) for fill in finding.fills]
        fields = {name: getattr(finding, name) for name in ("kind", "venue", "subject", "key", "unknown_id")}
        fields |= facts(finding) | router.fields(finding)
        if previous_id := max(upset) or by_identity.get(_identity(finding)):
            fields["previous_id"] = previous_id
        if finding.kind == "over-fill":
            fields["lapses_until_us"] = finding.lapses_until_us
            fields["known_us"] = max(*receipts[finding.book_id], *(fill.received_us for fill in finding.fills))
        yield Change(Case(id=case_id), "raised", SYSTEM.name, fields)


def _revision(case: Case, finding: Finding, router: Router) -> Iterator[Change]:
    if changed := {name: value for name, value in facts(finding).items() if getattr(case, name) != value}:
        routed = router.fields(finding)
        # New facts never buy more time, nor take an exception away from a person.
        routed["due_at"] = min(routed["due_at"], case.due_at)
        if case.tier == "human":
            del routed["tier"], routed["route"]
            # The person keeps it, but a suggestion that new facts have voided is made afresh.
            advised = (case.suggestion or case.awaits) and not case.break_reason
            routed |= router.turn_of("built-in") if advised else NO_AGENT
        if case.agent_due_at and routed["agent_due_at"]:
            routed["agent_due_at"] = case.agent_due_at
        changed |= {name: value for name, value in routed.items() if getattr(case, name) != value}
        changed |= _overtaken(case, finding)
        if case.break_reason and "break_reason" not in changed:
            changed.pop("due_at", None)  # It keeps the deadline for its correction.
        yield Change(case, "revised", SYSTEM.name, changed | ({"suggestion": None} if case.suggestion else {}))


def _overtaken(case: Case, finding: Finding) -> dict[str, None]:
    """Nobody approves what its maker never saw, and a confirmed break cannot hide a further one."""
    fields = ["proposal", "proposed_with"] if case.proposal else []
    worth = finding.worth
    grown = worth.value > case.value or worth.cash.copy_abs() > case.cash.copy_abs()
    return dict.fromkeys([*fields, "break_reason"] if case.break_reason and grown else fields)


def _ending(case: Case, fold: Fold, receipts: dict[int, tuple[int, int]]) -> Iterator[Change]:
    """For an open exception that the fold no longer finds."""
    resolved = {"status": Case.Status.RESOLVED.value, "tier": "deterministic"}
    if case.kind != "over-fill":
        yield Change(case, "resolved", SYSTEM.name, resolved | {"resolution": BY_RULE})
        return
    book_id = _present_book(case, fold)
    ordered_us, amended_us = receipts[book_id]
    ordered_in_grace = amended_us <= (case.known_us or 0) < ordered_us <= (case.lapses_until_us or 0)
    # After a withdrawal, the excess may be gone without any order row having authorised it.
    if ordered_in_grace and not fills_withdrawn_since(case):
        yield Change(case, "resolved", SYSTEM.name, resolved | {"resolution": LAPSED})
    elif book_id != case.book_id:
        yield Change(case, "revised", SYSTEM.name, {"book_id": book_id})


def _present_book(case: Case, fold: Fold) -> int:
    """A late order takes over the fills that an earlier order with the same id was holding."""
    return fold.book_of(case.fill_ids[0]) or case.book_id
