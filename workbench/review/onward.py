"""A decision opens the next exception of the list that the person came from."""

from django.contrib import messages
from django.http import HttpResponse, HttpResponseRedirect, QueryDict
from django.urls import reverse
from django.utils.http import urlencode
from django_htmx.http import HttpResponseClientRedirect

from escalation.models import Case
from escalation.operations import decisions
from escalation.operations.deciding.acting import Stale
from escalation.queries import history
from journal import queries
from journal.domain.ids import is_id
from workbench.kit.guard import PageRequest
from workbench.review import queues
from workbench.review.filters import listed, own_parameters


def list_of(request: PageRequest) -> QueryDict:
    """A page carries the list's filters in its address, and a form in its field `onward`."""
    return own_parameters(QueryDict(request.POST.get("onward", "")) if request.method == "POST" else request.GET)


def go(request: PageRequest, case_id: int | None, **more: str | int) -> HttpResponse:
    """To an exception, or else to the list, keeping the list's filters."""
    path = reverse("exception", args=[case_id]) if case_id else reverse("exceptions")
    query = urlencode({name: str(value) for name, value in (*list_of(request).items(), *more.items())})
    url = f"{path}?{query}" if query else path
    return HttpResponseClientRedirect(url) if request.htmx else HttpResponseRedirect(url)


def next_to(request: PageRequest, case: Case, *, backwards: bool = False) -> int | None:
    desk, parameters = queues.Desk(request.actor, queries.now()), list_of(request)
    found = listed(desk, parameters)
    if parameters.get("status", "open") == "open":
        found = found.filter(desk.workable(str(parameters.get("queue", ""))))
    return queues.neighbour(found, case, backwards=backwards)


def after_decision(request: PageRequest, case: Case, text: str, shown: Case | None = None) -> HttpResponse:
    """`shown` is the exception that the person was looking at, where the decision is logged on another."""
    messages.success(request, text)
    last = history.of_case(case.id).last()
    undoable = {"undo": f"{case.id}.{last.seq}"} if last and last.kind in history.DECIDED else {}
    return go(request, next_to(request, shown or case), **undoable)


def after_refusal(request: PageRequest, case_id: int, version: int, stale: Stale) -> HttpResponse:
    """Back to the exception as it now stands, with what has changed on it or on another that the decision covers."""
    messages.error(request, f"Nothing was done. {stale}")
    return go(request, case_id, seen=min(version, stale.entries[0].seq - 1), changed=stale.case_id)


def may_undo(request: PageRequest, case_id: int, version: int) -> bool:
    """It is offered only where it would be done."""
    if not request.actor.may("decide") or version > queries.head_seq():
        return False
    return not decisions.undo(request.actor, [case_id], version, preview=True).refused


def context(request: PageRequest) -> dict[str, object]:
    case_id, _, version = request.GET.get("undo", "").partition(".")
    is_sound = all(is_id(number) for number in (case_id, version))
    is_offered = is_sound and may_undo(request, int(case_id), int(version))
    just_decided = {"id": int(case_id), "version": version} if is_offered else None
    return {"onward": list_of(request).urlencode(), "just_decided": just_decided}
