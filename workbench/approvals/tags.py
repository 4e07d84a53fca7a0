from django import template

from access.domain.roles import Actor
from workbench.approvals import queue

register = template.Library()


@register.simple_tag
def waits_for_nobody(actor: Actor | None) -> bool:
    """Something waits for a second person, and there is none."""
    return bool(actor and queue.is_stuck_with_one_person(actor) and queue.waiting().exists())
