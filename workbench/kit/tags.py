"""Template tags for the parts that pages share. Every template has them, with no load tag."""

import json
from functools import cache
from typing import Any

from django import template
from django.http import HttpRequest
from django.template.loader_tags import BLOCK_CONTEXT_KEY
from django.templatetags.static import static
from django.urls import reverse
from django.utils.html import format_html, format_html_join, strip_tags
from django.utils.safestring import mark_safe

from access.domain.roles import PERMISSIONS
from journal.domain.words import words
from workbench.kit.charts import Chart

register = template.Library()

# One meaning for each colour, on every page: a state that is not listed is grey.
_TONES = {
    "good": ("matched", "resolved", "approved", "applied", "accepted", "active", "healthy", "verified", "signed-off"),
    "info": ("waiting", "pending", "agent", "unknown-key", "claimed"),
    "warn": ("open", "exception", "missing-pair", "awaiting-approval", "awaiting-correction", "stale", "assumed"),
    "bad": ("over-fill", "overdue", "rejected", "quarantined", "failed", "silent"),
}
_TONE_OF = {state: tone for tone, states in _TONES.items() for state in states}


def viewer(request: HttpRequest) -> dict[str, Any]:
    """Context processor: `actor`, and `may.approve_change` for each permission."""
    actor = getattr(request, "actor", None) or getattr(getattr(request, "user", None), "actor", None)
    return {"actor": actor, "may": {name.replace("-", "_"): actor.may(name) for name in PERMISSIONS} if actor else {}}


@register.simple_tag(takes_context=True)
def block_text(context: template.Context, name: str) -> str:
    """A block's words once more, without markup. They were escaped when the block was rendered."""
    return mark_safe(strip_tags(context.render_context[BLOCK_CONTEXT_KEY].get_block(name).render(context)))


@register.simple_tag
@cache
def icon(name: str) -> str:
    sprite = static("vendor/lucide/icons.svg")
    return format_html('<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', sprite, name)


@register.simple_tag
def badge(state: str, tone: str = "", label: str = "") -> str:
    return format_html('<span class="badge {}">{}</span>', tone or _TONE_OF.get(state, ""), label or words(state))


@register.simple_tag(takes_context=True)
def nav(
    context: template.Context,
    label: str,
    url_name: str,
    icon_name: str,
    key: str = "",
    needs: str = "read",
    under: str = "",
) -> str:
    """A link in the sidebar. It is current on every page below its address, or below one of those in `under`."""
    if not context["actor"].may(needs):
        return ""
    url, path = reverse(url_name), context["request"].path
    current = path == url or path.startswith(tuple(prefix for prefix in (url, *under.split()) if prefix != "/"))
    attributes = [("aria-current", "page")] * current + [
        ("data-key", key),
        ("data-key-label", f"Go to {label}"),
    ] * bool(key)
    extra = format_html_join("", ' {}="{}"', attributes)
    return format_html('<a class="nav-link" href="{}"{}>{}{}</a>', url, extra, icon(icon_name), label)


@register.simple_tag(takes_context=True)
def tab(context: template.Context, label: str, url_name: str, *arguments: object) -> str:
    url = reverse(url_name, args=arguments)
    current = context["request"].path == url
    return format_html('<a href="{}" aria-current="page">{}</a>' if current else '<a href="{}">{}</a>', url, label)


@register.simple_tag(takes_context=True)
def sort_header(context: template.Context, label: str, column: str, css: str = "") -> str:
    """A column heading that sets ?sort=-column, and then ?sort=column."""
    query = context["request"].GET.copy()
    direction = {column: "ascending", f"-{column}": "descending"}.get(query.get("sort"), "")
    query["sort"] = column if direction == "descending" else f"-{column}"
    query.pop("cursor", None)
    sorted_as = format_html(' aria-sort="{}"', direction) if direction else ""
    return format_html('<th class="{}"{}><a href="?{}">{}</a></th>', css, sorted_as, query.urlencode(), label)


@register.simple_tag
def empty(title: str, text: str = "", icon_name: str = "inbox") -> str:
    return format_html('<div class="empty">{}<strong>{}</strong><p>{}</p></div>', icon(icon_name), title, text)


@register.simple_tag
def bar(total: float = 0, **parts: float) -> str:
    """A thin stacked bar, such as {% bar good=90 bad=10 %}. The figures belong beside it, as text."""
    whole = float(total or sum(parts.values()) or 1)
    rectangles, left = [], 0.0
    for tone, part in parts.items():
        width = 100 * float(part) / whole
        rectangles.append((tone, f"{left:.2f}", f"{width:.2f}"))
        left += width
    shapes = format_html_join("", '<rect class="tone-{}" x="{}%" width="{}%" height="100%"/>', rectangles)
    return format_html('<svg class="bar" aria-hidden="true">{}</svg>', shapes)


@register.simple_tag
def chart(drawing: Chart) -> str:
    description = json.dumps(drawing.description())
    return format_html(
        '<div class="chart" role="img" aria-label="{}" data-chart="{}"></div>', drawing.label, description
    )


@register.simple_block_tag
def dialog(content: str, dialog_id: str, title: str, css: str = "", show: bool = False) -> str:
    """Opened by a button with data-dialog="<id>", or as soon as it reaches the page if `show` is true."""
    return format_html(
        '<dialog id="{0}" class="{1}" aria-labelledby="{0}-title"{2}>'
        '<div class="dialog-head"><h2 id="{0}-title">{3}</h2>'
        '<button type="button" class="btn quiet" data-close aria-label="Close">{4}</button></div>'
        '<div class="dialog-body">{5}</div></dialog>',
        *(dialog_id, css, " data-show" if show else "", title, icon("x"), content),
    )
