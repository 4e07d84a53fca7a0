"""The trail, an order's story, and the books as of an earlier time."""

from collections.abc import Sequence
from typing import Any

import msgspec
from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from compliance.queries import past, story, trail
from escalation.domain import edits, wording
from escalation.domain.policy import Policy
from escalation.queries import policy
from journal import queries
from journal.domain.time import iso
from recon.domain.settings import Settings
from recon.queries import settings
from workbench.compliance.forms import PastForm, TrailForm, unanswered
from workbench.kit.downloads import download
from workbench.kit.forms import attempt
from workbench.kit.guard import PageRequest, allow
from workbench.kit.paging import page_of

ROWS = 50
_BODY_CHARACTERS = 20_000


@allow("read")
def entries(request: PageRequest) -> HttpResponseBase:
    form = TrailForm(request.GET)
    if (asked := form.asked_or_shown(request)) is None:
        return unanswered(request, form, "Trail")
    found = trail.matching(request.actor, **asked)
    if format := request.GET.get("as"):
        return download(lambda: trail.table(found), "trail", format)
    page = page_of(request, found)
    return render(request, "compliance/trail.html", {"form": form, "page": page, "events": trail.told(page.rows)})


@allow("read")
def entry(request: PageRequest, seq: int) -> HttpResponse:
    found = trail.entry(request.actor, seq)
    in_force = [
        (name, version, _in_words(document))
        for name, (version, document) in (("Policy", policy.versioned(seq)), ("Settings", settings.versioned(seq)))
    ]
    context = {"told": trail.told([found])[0], "recorded": _readable(found.payload.encode()), "in_force": in_force}
    return render(request, "compliance/entry.html", context)


@allow("read")
def order(request: PageRequest, key: str) -> HttpResponseBase:
    if format := request.GET.get("as"):
        return story_download(key, format)
    return render(request, "compliance/story.html", {"story": story.of(key)})


@allow("read")
def as_of(request: PageRequest, table: str = "exceptions") -> HttpResponseBase:
    form = PastForm(request.GET)
    if request.GET.get("as"):
        wanted = past.as_of(**form.asked())
        return download(lambda: wanted.table(table), f"{table}-as-of-{wanted.seq}", request.GET["as"])
    if (then := attempt(form, lambda asked: past.as_of(**asked))) is None:
        return unanswered(request, form, "As of")
    # Every link from here names the entry, so that paging through "now" stays at one moment.
    pinned = request.GET.copy()
    for name in ("cursor", "page"):
        pinned.pop(name, None)
    pinned["seq"] = str(then.seq)
    if not (request.GET.get("at") or request.GET.get("seq")):
        if table == "fills":
            return redirect(f"{request.path}?{pinned.urlencode()}")
        pinned["at"] = iso(then.asked_at) if then.asked_at else ""
    context: dict[str, object] = {"form": form, "then": then, "table": table, "pinned": pinned.urlencode()}
    if table == "fills":
        page = page_of(request, then.fill_ids(), ROWS)
        context |= {"page": page, "rows": then.fills([row["id"] for row in page.rows]).to_dicts()}
    else:
        with queries.snapshot():
            totals = then.risk()
            places = range(sum(line["count"] for line in totals))
            listed: Sequence[Any] = then.risk("venue", "symbol") if table == "risk" else places
            rows = Paginator(listed, ROWS).get_page(request.GET.get("page"))
            context |= {"rows": rows, "totals": totals}
            if table == "exceptions":
                context["cases"] = then.exceptions(then.exception_ids(rows.end_index())[rows.start_index() - 1 :])
    return render(request, f"compliance/as_of_{table}.html", context)


def story_download(key: str, format: str) -> HttpResponseBase:
    story.of(key, most_fills=0)  # So that an unknown key is refused before the download starts.
    return download(lambda: story.table(key), "order-story", format)


def _in_words(document: Policy | Settings) -> list[dict[str, str]]:
    """The rules come before the long table of thresholds."""
    values = sorted(edits.tree_of(document).items(), key=lambda item: item[0] == "thresholds")
    return wording.lines([edits.Edit((name,), None, value) for name, value in values if value != {}])


def _readable(json: bytes) -> str:
    text = msgspec.json.format(json.decode())
    return (
        text if len(text) <= _BODY_CHARACTERS else text[:_BODY_CHARACTERS] + "\n… (the rest is in `tieout export log`)"
    )
