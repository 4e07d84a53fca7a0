from datetime import timedelta
from typing import Any

from django.db.models import Aggregate, Count, FloatField, Q

from agents.domain.scorecard import Outcome
from agents.models import ScoredAnswer
from escalation.queries import agent_turns as gate
from journal import queries

DAYS = 30


def rows() -> list[dict[str, Any]]:
    """The last days' answers by agent, class and causes, as far as `operations.scorecard.catch_up` has read."""
    by = ("agent", "kind", "causes")
    counts = {outcome.value: Count("seq", filter=Q(outcome=outcome)) for outcome in Outcome}
    median = Aggregate(
        "wait_s", template="percentile_cont(0.5) WITHIN GROUP (ORDER BY %(expressions)s)", output_field=FloatField()
    )
    recent = ScoredAnswer.objects.filter(at__gt=queries.now() - timedelta(days=DAYS))
    return [
        {**row, "time_to_decision": None if row["median_s"] is None else timedelta(seconds=row["median_s"])}
        for row in recent.values(*by).annotate(**counts, median_s=median).order_by(*by)
    ]


def autonomy() -> dict[str, Any]:
    """The switch, and how much of each limit has been used today."""
    allowance, switched = gate.allowance(queries.now()), gate.last_switch()
    return {
        "stopped": allowance.stopped,
        "switched_by": switched and switched.actor,
        "switched_at": switched and switched.at,
        "agents": gate.agents_in_turn(allowance.policy),
        "limits": [
            {
                "currency": name,
                "limit": each.unilateral,
                "cap": each.daily_cap,
                "used": allowance.spent_today.get(name, 0),
            }
            for name, each in allowance.policy.thresholds.items()
            if each.unilateral
        ],
    }
