from decimal import Decimal

from django import template

from journal.domain.words import exact
from rebates.domain.documents.sections import Row, Section

register = template.Library()


@register.filter
def payable(total: Decimal) -> str:
    """A rounded total, with as many places as its currency has."""
    return exact(total, places(total))


@register.filter
def places(total: Decimal) -> int:
    """The decimals of a statement's currency, which its total always has."""
    return max(0, -int(total.as_tuple().exponent))


@register.filter
def change(amount: Decimal | None, least_places: int) -> str:
    return "+" * bool(amount and amount > 0) + exact(amount or None, least_places)


@register.filter
def cells(row: Row, section: Section) -> list[tuple[str, bool]]:
    """Each as text, and whether it is a number."""
    return list(zip(section.as_text(row), (column.is_number for column in section.columns), strict=True))
