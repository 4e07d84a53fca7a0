"""Template tags for the pages of other apps."""

from django import template

from intake.queries import health, stalls, statements
from journal import queries

register = template.Library()


@register.simple_tag
def service_state() -> stalls.Service:
    return stalls.service(queries.now())


@register.simple_tag
def feed_health() -> health.Health:
    return health.overview()


@register.simple_tag
def clearers() -> list[statements.Clearer]:
    return statements.clearers()
