"""Template tags for the pages of other apps."""

from typing import Any

from django import template

from intake.queries import health
from journal import queries

register = template.Library()


@register.simple_tag
def service_state() -> dict[str, Any]:
    now = queries.now()
    stopped, backlog = health.stopped_queues(now), health.backlog(now)
    return {
        "stopped": list(stopped),
        "matching_stopped": "matching" in stopped,
        "since": stopped.get("matching"),
        "backlog": backlog,
        "is_behind": backlog.lag > health.BEHIND_AFTER,
    }


@register.simple_tag
def feed_health() -> health.Health:
    return health.overview()
