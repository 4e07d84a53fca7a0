"""The agents' part of the demo: a small limit, their answers, and enough confirmed ones to draft a rule."""

from datetime import datetime

from msgspec.structs import replace

from access.domain.roles import Actor
from agents.domain.drafting import FEWEST_DECISIONS
from agents.operations import suggestions, tier
from escalation.operations.changes import approve, propose
from escalation.queries import cases, policy
from tieout.demo import desk

_LIMITED = ("USD", "EUR", "GBP", "USDT")


def set_small_limit(proposer: Actor, approver: Actor) -> None:
    current = policy.in_force()
    thresholds = {
        currency: replace(limits, unilateral=limits.size / 10) if currency in _LIMITED else limits
        for currency, limits in current.thresholds.items()
    }
    proposal = propose(proposer, replace(current, thresholds=thresholds), "Let small, verified matches close alone.")
    approve(approver, proposal.id)


def confirm_a_habit(now: datetime, operator: Actor) -> None:
    """A gateway has begun to put its name before order ids."""
    ours = [(f"ZH-{4000 + n}", f"Z4-{n}", 25 * n, f"84.4{n}", 45 - 3 * n) for n in range(1, 9)]
    desk.load(
        now,
        orders=[(row[0], "", 500, "", 400) for row in ours],
        firm=ours,
        exchange=[(f"GW2/{row[0]}", *row[1:]) for row in ours],
    )
    tier.run()
    for row in ours[:FEWEST_DECISIONS]:
        case = cases.still_open().get(client_order_id=row[0])
        suggestions.confirm(operator, case.id, case.version)
