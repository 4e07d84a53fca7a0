"""Template filters for numbers and times. Numbers never pass through a float."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

from django import template
from django.utils import timezone
from django.utils.html import format_html

from journal.domain.time import DAY_US, HOUR_US, SECOND_US, from_us, iso
from journal.domain.words import NOTHING, Number, exact, price, signed, words

register = template.Library()
for plain_text in (exact, price, signed, words):
    register.filter(plain_text)

Moment = datetime | int | str  # A whole number is microseconds since the epoch; text is ISO 8601.


@register.filter
def money(value: Number | None, currency: str | None = "") -> str:
    """Rounded for reading: to two places, or to eight below 1, so that a small sum never shows as nothing."""
    if value is None or value == "":
        return NOTHING
    number = Decimal(value)
    figure = price(f"{number:.8f}" if number.copy_abs() < 1 else f"{number:.2f}")
    return (
        format_html('{}\N{NO-BREAK SPACE}<span class="unit currency">{}</span>', figure, currency)
        if currency
        else figure
    )


@register.filter
def percent(part: int, whole: int) -> str:
    """Rounded down, so that 100% means all."""
    return f"{exact(Decimal(part * 10_000 // whole).scaleb(-2), 2 * (part < whole))}%" if whole else NOTHING


def _moment(value: Moment) -> datetime:
    if isinstance(value, int):
        return from_us(value)
    return (datetime.fromisoformat(value) if isinstance(value, str) else value).astimezone(UTC)


def _time(value: Moment | None, *, date: bool, fraction: bool) -> str:
    if value is None or value == "":
        return NOTHING
    moment = _moment(value)
    text = f"{moment:%Y-%m-%d %H:%M:%S}" if date else f"{moment:%H:%M:%S}"
    if fraction:
        text += f".{moment:%f}".removesuffix("000")
    return format_html('<time datetime="{0}" title="{0}">{1} <span class="unit">UTC</span></time>', iso(moment), text)


@register.filter
def when(value: Moment | None) -> str:
    return _time(value, date=True, fraction=False)


@register.filter
def instant(value: Moment | None) -> str:
    return _time(value, date=True, fraction=True)


@register.filter
def clock(value: Moment | None) -> str:
    return _time(value, date=False, fraction=True)


@register.filter
def duration(value: timedelta | int | None) -> str:
    """A span (a whole number is microseconds) in its largest unit: 150 ms, 2.5 s, 14 min, 3 h, 2 d."""
    if value is None:
        return NOTHING
    span_us = value // timedelta(microseconds=1) if isinstance(value, timedelta) else int(value)
    for unit, unit_us in (("d", DAY_US), ("h", HOUR_US), ("min", 60 * SECOND_US)):
        if abs(span_us) >= 2 * unit_us or (span_us and span_us % unit_us == 0):
            return f"{exact(int(span_us / unit_us))}\N{NO-BREAK SPACE}{unit}"
    unit, digits = ("s", 6) if abs(span_us) >= SECOND_US else ("ms", 3) if abs(span_us) >= 1000 else ("µs", 0)
    return f"{exact(round(Decimal(span_us).scaleb(-digits), 2))}\N{NO-BREAK SPACE}{unit}"


@register.filter
def age(value: Moment | None) -> str:
    """How long ago, or how far ahead, with the exact time on hover."""
    if value is None or value == "":
        return NOTHING
    moment = _moment(value)
    seconds = max(1, int(abs(timezone.now() - moment).total_seconds()))
    return format_html('<time datetime="{0}" title="{0}">{1}</time>', iso(moment), duration(seconds * SECOND_US))


@register.filter
def visible(text: str) -> str:
    """Control characters, such as FIX's separator, as their Unicode pictures."""
    return text.translate({code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n"})
