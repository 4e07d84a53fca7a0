"""Template filters for exceptions and their fills."""

from typing import Any

from django import template
from django.utils import timezone

from escalation.domain.case_events import ending_label
from escalation.domain.risk import moves_the_books
from escalation.models import Case
from escalation.queries import cases, history
from journal.domain.time import from_us
from journal.domain.words import words
from recon.domain.fills import Fill
from recon.domain.findings import Cause
from recon.domain.numbers import from_units
from recon.domain.value import value_of
from workbench.kit.tags import badge
from workbench.review.filters import NOT_GIVEN

register = template.Library()

_OVER_FILLED = {"trading-system": "In our books", "exchange": "At the venue"}


@register.filter
def shown(fill: Fill | None) -> dict[str, Any] | None:
    """The matcher's fill, with decimals in place of its whole numbers."""
    if fill is None:
        return None
    plain = {name: getattr(fill, name) for name in ("id", "exec_id", "source", "symbol", "side", "currency", "orphan")}
    return {**plain, "qty": from_units(fill.qty), "price": from_units(fill.price), "valid_time": from_us(fill.valid_us)}


@register.filter
def why(causes: list[str]) -> str:
    if causes[0] in _OVER_FILLED:
        return "On both sides" if len(causes) > 1 else _OVER_FILLED[causes[0]]
    return ", ".join([words(causes[0]), *(cause.replace("-", " ") for cause in causes[1:])])


@register.filter
def or_not_given(name: str | None) -> str:
    """For a filter in a link, where a blank would ask for everything."""
    return name or NOT_GIVEN


register.filter(moves_the_books)
register.filter("units_of_value", value_of)


@register.filter
def holder(case: Case) -> str:
    return (case.status == Case.Status.OPEN and case.holder_at(timezone.now())) or ""


@register.filter
def has_remedy(case: Case) -> bool:
    """A booking has come since the break was confirmed, and agrees with the other record in all but time."""
    if not case.break_reason or case.causes != [Cause.TIME] or case.position or case.cash:
        return False
    return not cases.has_only_fills_known_at(case, history.confirmed_breaks([case.id])[case.id])


@register.simple_tag
def stage(case: Case, is_partner: object = False) -> str:
    """Where it stands, unless it simply awaits a decision. A partner is covered by another's proposal."""
    if case.status != Case.Status.OPEN:
        return badge("resolved", label=ending_label(case.resolution or "resolved"))
    if case.proposal or is_partner:
        return badge("awaiting-approval")
    if has_remedy(case):
        return badge("remedy-offered", "good")
    if case.answer_due_at:
        return badge("to-chase", "bad") if case.answer_due_at < timezone.now() else badge("awaiting-answer", "warn")
    if case.break_reason:
        return badge("awaiting-correction")
    if case.escalated:
        return badge("escalated", "bad")
    action = (case.suggestion or {}).get("action", "")
    return badge(action, "info", f"{words(action.removeprefix('suggest-'))} suggested") if "suggest-" in action else ""
