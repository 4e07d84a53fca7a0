"""Daily sign-off."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render

from compliance.operations import signing_off
from compliance.queries import days, trail
from journal import queries
from journal.domain.ids import is_id
from journal.errors import Refused
from workbench.compliance.forms import AnswerForm, DaysForm, SignOffForm
from workbench.kit.forms import attempt
from workbench.kit.guard import PageRequest, allow

# Any others take the common reason. The API takes a reason for each, however many there are.
CASES_LISTED = 100


@allow("read")
def listing(request: PageRequest) -> HttpResponse:
    form = DaysForm(request.GET)
    found, earlier = days.recent(**form.asked())
    return render(request, "compliance/days.html", {"form": form, "days": found, "earlier": earlier})


@allow("read", post="sign-off")
def one(request: PageRequest, day: str, venue: str) -> HttpResponse:
    sign_off, head = days.sign_off(venue, days.parsed(day)), queries.head()
    form = SignOffForm(request.POST or None, initial={"seen": head and head.seq})
    ready = days.readiness(venue, sign_off.day)
    to_carry = days.to_carry(venue, ready.end_us)
    typed = {id: text for name, text in request.POST.dict().items() if (id := _case_id(name)) and isinstance(text, str)}
    if done := attempt(form, lambda fields: signing_off.request(request.actor, venue, sign_off.day, typed, **fields)):
        messages.success(request, "Signed off." if done.approved_by else "It now awaits a second supervisor.")
        return redirect(request.path)
    carried = sign_off.request.carried if sign_off.request else []
    context = {
        "day": sign_off,
        "ready": ready,
        "form": form,
        "to_carry": [(case, typed.get(case.id, "")) for case in to_carry.order_by("-value", "id")[:CASES_LISTED]],
        "open_count": to_carry.count(),
        "carried": Paginator(carried, CASES_LISTED).get_page(request.GET.get("page")),
        "events": trail.told(days.history(venue, sign_off.day)),
    }
    return render(request, "compliance/day.html", context)


@allow(post="sign-off")
def answer(request: PageRequest, day: str, venue: str) -> HttpResponse:
    form, when = AnswerForm(request.POST), days.parsed(day)
    if not form.is_valid():
        raise Refused("The form is incomplete. Open the day again.")
    if "approve" in request.POST:
        signing_off.approve(request.actor, venue, when, form.cleaned_data["version"])
        messages.success(request, "Signed off.")
    else:
        signing_off.reject(request.actor, venue, when, **form.cleaned_data)
        messages.success(request, "Sent back.")
    return redirect("sign-off", when, venue)


def _case_id(field_name: str) -> int | None:
    number = field_name.removeprefix("reason-")
    return int(number) if is_id(number) else None
