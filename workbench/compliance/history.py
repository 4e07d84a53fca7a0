"""The trail, an order's story, and the books as of an earlier time."""

import msgspec
from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from compliance.queries import past, story, trail
from escalation.queries import policy
from recon.queries import settings
from workbench.compliance.forms import PastForm, TrailForm
from workbench.kit.downloads import download
from workbench.kit.guard import PageRequest, allow
from workbench.kit.paging import page_of

ROWS = 50
_BODY_CHARACTERS = 20_000


@allow("read")
def entries(request: PageRequest) -> HttpResponseBase:
    form = TrailForm(request.GET)
    found = trail.matching(request.actor, **form.asked())
    if format := request.GET.get("as"):
        return download(lambda: trail.table(found), "trail", format)
    page = page_of(request, found)
    return render(request, "compliance/trail.html", {"form": form, "page": page, "events": trail.told(page.rows)})


@allow("read")
def entry(request: PageRequest, seq: int) -> HttpResponse:
    found = trail.entry(request.actor, seq)
    in_force = [
        (name, version, _readable(msgspec.json.encode(document)))
        for name, (version, document) in (("Policy", policy.versioned(seq)), ("Settings", settings.versioned(seq)))
    ]
    context = {"told": trail.Told(found), "recorded": _readable(found.payload.encode()), "in_force": in_force}
    return render(request, "compliance/entry.html", context)


@allow("read")
def order(request: PageRequest, key: str) -> HttpResponse:
    return render(request, "compliance/story.html", {"story": story.of(key)})


@allow("read")
def as_of(request: PageRequest, table: str = "exceptions") -> HttpResponseBase:
    form = PastForm(request.GET)
    then = past.as_of(**form.asked())
    if format := request.GET.get("as"):
        return download(lambda: then.table(table), f"{table}-as-of-{then.seq}", format)
    # Every link from here names the entry, so that paging through "now" stays at one moment.
    pinned = request.GET.copy()
    for name in ("cursor", "page"):
        pinned.pop(name, None)
    pinned["seq"] = str(then.seq)
    if table == "fills" and not (request.GET.get("at") or request.GET.get("seq")):
        return redirect(f"{request.path}?{pinned.urlencode()}")
    context: dict[str, object] = {"form": form, "then": then, "table": table, "pinned": pinned.urlencode()}
    if table == "fills":
        page = page_of(request, then.fill_ids(), ROWS)
        context |= {"page": page, "rows": then.fills([row["id"] for row in page.rows]).to_dicts()}
    else:
        rows = then.risk("venue", "symbol") if table == "risk" else then.exceptions
        context |= {"rows": Paginator(rows, ROWS).get_page(request.GET.get("page")), "totals": then.risk()}
    return render(request, f"compliance/as_of_{table}.html", context)


def _readable(json: bytes) -> str:
    text = msgspec.json.format(json.decode())
    return (
        text if len(text) <= _BODY_CHARACTERS else text[:_BODY_CHARACTERS] + "\n… (the rest is in `tieout export log`)"
    )
