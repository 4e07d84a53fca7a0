from decimal import Decimal

from django import template

from journal.domain.words import exact

register = template.Library()


@register.filter
def payable(total: Decimal) -> str:
    """A rounded total, with as many places as its currency has."""
    return exact(total, max(0, -int(total.as_tuple().exponent)))
