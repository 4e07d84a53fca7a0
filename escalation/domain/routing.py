"""Where an exception is placed when it is raised, and what new facts do to its place."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from msgspec.structs import replace

from escalation.domain import policy as rules
from escalation.domain.policy import AgentKind, Policy, Tier
from escalation.domain.state import CaseState, Placement
from recon.domain.findings import Finding, Worth


@dataclass(frozen=True)
class Router:
    policy_version: int
    policy: Policy
    agents: Sequence[AgentKind]  # Those that are set up, in their turns.
    now: datetime
    _placements: dict[tuple[str, ...], Placement] = field(default_factory=dict, init=False)

    def place(self, finding: Finding) -> Placement:
        crossed = rules.crossed(self.policy, finding.worth, len(finding.fills))
        if (alike := (finding.kind, *crossed)) not in self._placements:
            self._placements[alike] = self._placement(rules.route_by(self.policy, finding.kind, crossed))
        return self._placements[alike]

    def _placement(self, routing: rules.Routing) -> Placement:
        agent = self.agents[0] if routing.route.tier == Tier.AGENT and self.agents else None
        return Placement(
            tier=Tier.AGENT if agent else Tier.HUMAN,
            route=routing.route.name,
            queue=routing.queue,
            crossed=list(routing.crossed),
            policy_version=self.policy_version,
            due_at=self.now + timedelta(minutes=self.policy.deadline_of(routing.queue)),
            awaits=agent,
            agent_due_at=self._agents_deadline if agent else None,
        )

    def place_again(self, finding: Finding, was: Placement, *, wants_advice: bool, keeps_deadline: bool) -> Placement:
        """New facts never buy more time, nor take an exception away from a person."""
        placed = self.place(finding)
        if was.tier == Tier.HUMAN:
            # The person keeps it, but a suggestion that the new facts have voided is made afresh.
            agent: AgentKind | None = "built-in" if wants_advice and "built-in" in self.agents else None
            placed = replace(placed, tier=was.tier, route=was.route, awaits=agent)
        return replace(
            placed,
            due_at=was.due_at if keeps_deadline else min(placed.due_at, was.due_at),
            agent_due_at=(was.agent_due_at or self._agents_deadline) if placed.awaits else None,
        )

    @property
    def _agents_deadline(self) -> datetime:
        return self.now + timedelta(minutes=self.policy.agent_minutes)


def has_grown(before: Worth, after: Worth) -> bool:
    if not (before.cash or after.cash) and before.position:
        # A difference in a position is worth more on some days than on others, and is still the same break.
        return after.position.copy_abs() > before.position.copy_abs() or after.qty > before.qty
    return after.value > before.value or after.cash.copy_abs() > before.cash.copy_abs()


def requeued(
    old: Policy, new: Policy, new_version: int, case: CaseState, was: Placement, worth: Worth
) -> Placement | None:
    """Where a new policy moves an open exception, if it does. It gains no time, and no person loses it to an agent."""
    if (old.thresholds, old.routes) == (new.thresholds, new.routes):
        return None
    routing = rules.route(new, case.kind, worth, len(case.firm_fill_ids) + len(case.exchange_fill_ids))
    placed = replace(was, queue=routing.queue, crossed=list(routing.crossed))
    if was.tier == Tier.AGENT and routing.route.tier == Tier.HUMAN:
        placed = replace(placed, tier=Tier.HUMAN, route=routing.route.name, awaits=None, agent_due_at=None)
    # A confirmed break keeps the deadline for its correction.
    if placed.queue != was.queue and not case.break_reason:
        placed = replace(
            placed, due_at=min(was.due_at, case.raised_at + timedelta(minutes=new.deadline_of(placed.queue)))
        )
    return None if placed == was else replace(placed, policy_version=new_version)
