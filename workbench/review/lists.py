"""The queues, the incidents and saved views."""

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import render

from escalation.queries import risk
from intake.queries import incidents
from journal import queries
from journal.domain.ids import is_id
from workbench.kit.guard import PageRequest, allow
from workbench.kit.paging import page_of
from workbench.review import onward, operations, queues, selection
from workbench.review.filters import CaseFilter, listed, own_parameters

_IN_THE_BAR = ("q", "class", "cause", "suggested", "venue", "owner", "status")
_KEYS = dict(zip(("open", *queues.LABELS), "a12345pcwhemo", strict=True))
_WIDE_COLUMNS = ("firm_fill_ids", "exchange_fill_ids", "firm_exec_ids", "exchange_exec_ids")


@allow("read")
def queue(request: PageRequest) -> HttpResponse:
    asked, any_queue = own_parameters(request.GET), own_parameters(request.GET, "queue", "status")
    with queries.snapshot():
        desk = queues.Desk(request.actor, queries.now())
        version = queries.head_seq()
        cases = listed(desk, asked)
        page = page_of(request, cases.defer(*_WIDE_COLUMNS))
        counts = desk.counts(listed(desk, any_queue))
        status = asked.get("status", "any" if "q" in asked else "open")
        name = str(asked.get("queue", "open"))
        total = counts[name] if status == "open" else cases.count()
        # A figure on Today or in the risk state leads here, so its amounts are added up by the same query.
        shows_risk = status == "open" and ("currency" in asked or "symbol" in asked)
        totals = risk.state(*["symbol"] * ("symbol" in asked), among=cases) if shows_risk else []
        partner_ids = set(desk.partner_ids)

    def tabs(labels: dict[str, str]) -> list[dict[str, object]]:
        return [
            {"label": label, "count": counts[tab], "query": _query(any_queue, tab), "name": tab, "key": _KEYS[tab]}
            for tab, label in labels.items()
        ]

    everything = asked.copy()
    everything["status"] = str(status)
    form = CaseFilter(everything, cases, desk=desk, shown=_IN_THE_BAR).form
    form.full_clean()
    context = {
        **onward.context(request),
        "page": page,
        "rows": [(case, case.id in partner_ids) for case in page.rows],
        "total": total,
        "totals": totals,
        "version": version,
        "now": desk.now,
        "asked": asked,
        "queue": name,
        "tab_groups": [tabs({"open": "All open"}), tabs(queues.BY_THRESHOLD), tabs(queues.BY_STATE)],
        "form": form,
        "other_filters": [
            (name, value, own_parameters(asked, name).urlencode())
            for name, value in asked.items()
            if name not in _IN_THE_BAR
        ],
        "matching": everything.urlencode(),
        "is_filtered": bool(own_parameters(asked, "queue", "sort")),
        "is_incident": {"venue", "class", "causes", "since", "until"} <= set(asked),
        "saved_views": queues.saved_views(request.actor),
    }
    return render(request, "review/queue.html", context)


def _query(filters: QueryDict, queue: str) -> str:
    query = filters.copy()
    if queue != "open":
        query["queue"] = queue
    elif "q" in query:
        query["status"] = "open"
    return query.urlencode()


@allow("read")
def news(request: PageRequest) -> HttpResponse:
    """Only counts what is new, so that no row moves under the cursor."""
    seen = request.GET.get("version", "")
    version = int(seen) if is_id(seen) else queries.head_seq()
    count = listed(queues.Desk(request.actor, queries.now()), request.GET).filter(version__gt=version).count()
    return render(request, "review/news.html", {"count": count, **onward.context(request)})


@allow("read")
def incident_list(request: PageRequest) -> HttpResponse:
    with queries.snapshot():
        now, version = queries.now(), queries.head_seq()
        found = incidents.open_now(now)
    rows = [(incident, selection.query_of(incident)) for incident in incidents.largest(found)]
    others = sum(incident.count for incident in found[len(rows) :])
    return render(request, "review/incidents.html", {"rows": rows, "others": others, "now": now, "version": version})


@allow(post="own-account")
def save_view(request: PageRequest) -> HttpResponse:
    view = operations.save_view(request.actor, request.POST.get("name", ""), onward.list_of(request).urlencode())
    messages.success(request, f"Saved the view {view.name}.")
    return onward.go(request, None)


@allow(post="own-account")
def remove_view(request: PageRequest, view_id: int) -> HttpResponse:
    operations.remove_view(request.actor, view_id)
    return onward.go(request, None)
