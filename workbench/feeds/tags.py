"""Template tags for the pages of other apps."""

from django import template

from intake.queries import health, stalls
from journal import queries

register = template.Library()


@register.simple_tag
def service_state() -> stalls.Service:
    return stalls.service(queries.now())


@register.simple_tag
def feed_health() -> health.Health:
    return health.overview()
