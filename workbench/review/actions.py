"""Acting on one exception or on many. Both end in `operations.perform`."""

from collections import Counter
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django_htmx.http import HttpResponseClientRefresh

from access.queries.people import desk_names
from escalation.domain.case_events import DECISION_EVENTS
from escalation.domain.decisions import ACTION_LABELS, REASONS
from escalation.models import Case
from escalation.operations.deciding.acting import ActionResult, Stale
from escalation.queries import evidence
from journal import queries
from journal.domain.ids import is_id
from journal.domain.words import exact, words
from journal.errors import Refused
from recon.queries import books
from workbench.kit.guard import PageRequest, allow
from workbench.review import onward, operations, queues, selection
from workbench.review.serializers import BulkActionSerializer, ExceptionActionSerializer

_REFUSALS_IN_A_PREVIEW = 100
_DONE = {
    **{str(action): decided.TITLE for action, decided in DECISION_EVENTS.items()},
    operations.CONFIRM_SUGGESTION: "Suggestion confirmed",
    "approve": "Approved",
    "reject": "Sent back",
    "undo": "Undone",
    "comment": "Comment added",
    "claim": "Claimed",
    "release": "Released",
    "assign": "Assigned",
}


@allow(post="decide")
def act(request: PageRequest, case_id: int) -> HttpResponse:
    asked = _read(request, ExceptionActionSerializer)
    action = asked["action"]
    if action == "match" and "choosing" in request.POST:
        asked["with_ids"] = evidence.holding(asked.get("fill_ids", []), asked.get("with_ids", []))
    if action == "link" and (order_id := request.POST.get("order_id", "").strip()):
        asked["key"] = evidence.key_of_order(evidence.case_numbered(case_id), order_id)
    if action == "link" and (warning := _other_instrument(request, case_id, asked.get("key", ""))):
        return warning
    try:
        case = operations.perform(request.actor, [case_id], asked).single()
    except Stale as stale:
        return onward.after_refusal(request, case_id, asked["version"], stale)
    text = f"Exception {case_id}: {_DONE[action].lower()}."
    if action in DECISION_EVENTS and case.proposal:
        text = f"Exception {case_id} awaits a second person, because {case.proposal['why']}."
    has_fills_left = action in ("match", "link") and case.status == Case.Status.OPEN and not case.proposal
    if has_fills_left or action in ("claim", "release", "comment", "undo") or "stay" in request.POST:
        messages.success(request, text)
        return onward.go(request, case_id)
    return onward.after_decision(request, case, text)


def _other_instrument(request: PageRequest, case_id: int, key: str) -> HttpResponse | None:
    """A mistyped id easily names another instrument's order, so the dialog asks again."""
    case = evidence.case_numbered(case_id)
    order = books.order_with_key(key, case.venue) if key else None
    if order is None or order.symbol == case.symbol or request.POST.get("despite_instrument") == key:
        return None
    return render(request, "review/other_instrument.html", {"case": case, "order": order})


@allow(post="decide")
def preview(request: PageRequest) -> HttpResponse:
    asked = _read(request, BulkActionSerializer)
    action, reasons = asked["action"], REASONS.get(asked["action"], {})
    # The wording is asked for in the preview itself, and no other check depends on it.
    worded = {**asked, "reason": next(iter(reasons), ""), "note": "Preview", "to": request.actor.name}
    report = _perform(request, worded, preview=True)
    context = {
        **_told(report, _REFUSALS_IN_A_PREVIEW),
        "asked": asked,
        "title": ACTION_LABELS[action] if action in DECISION_EVENTS else words(action),
        "reasons": reasons,
        # What is carried out is what was previewed, whatever the list holds by then.
        "previewed": " ".join(map(str, [*(case.id for case in report.accepted), *report.refused])),
        "people": desk_names() if action == "assign" else [],
    }
    return render(request, "review/bulk_preview.html", context)


@allow(post="decide")
def act_on_many(request: PageRequest) -> HttpResponse:
    asked = _read(request, BulkActionSerializer)
    # One field holds them all, as a form may have only 1,000.
    if previewed := request.POST.get("previewed", "").split():
        asked["ids"] = [int(text) for text in previewed if is_id(text)]
    report = _perform(request, asked, preview=False)
    if len({str(refusal) for refusal in report.refused.values()}) == 1 and not report.accepted:
        report.single()
    if report.refused:
        return render(request, "review/bulk_report.html", {**_told(report, None), "title": _DONE[asked["action"]]})
    waiting = f" {exact(len(report.proposed))} await a second person." if report.proposed else ""
    messages.success(request, f"{_DONE[asked['action']]}: {exact(len(report.done))}.{waiting}")
    return HttpResponseClientRefresh()


def _perform(request: PageRequest, asked: dict[str, Any], preview: bool) -> ActionResult:
    case_ids = selection.chosen_ids(queues.Desk(request.actor, queries.now()), asked)
    return operations.perform(request.actor, case_ids, asked, preview=preview)


def _told(report: ActionResult, most_refusals: int | None) -> dict[str, Any]:
    return {
        "report": report,
        "values": queues.values_by_currency(report.accepted),
        "waiting": Counter(why for _, why in report.proposed).most_common(),
        "refusals": list(report.refused.items())[:most_refusals],
    }


def _read(request: PageRequest, shape: type[ExceptionActionSerializer]) -> dict[str, Any]:
    reader = shape(data=request.POST)
    if not reader.is_valid():
        name, errors = next(iter(reader.errors.items()))
        while not isinstance(errors, str):
            errors = next(iter(errors.values() if isinstance(errors, dict) else errors))
        raise Refused(f"{words(name)}: {errors}")
    return dict(reader.validated_data)
