"""Daily sign-off."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render

from compliance.domain.days import DayStatus
from compliance.operations import signing_off
from compliance.queries import days, trail
from journal.domain.ids import is_id
from journal.errors import Refused
from workbench.compliance.forms import AnswerForm, DaysForm, SignOffForm, unanswered
from workbench.kit.forms import attempt
from workbench.kit.guard import PageRequest, allow

# Any others take the common reason. The API takes a reason for each, however many there are.
CASES_LISTED = 100


@allow("read")
def listing(request: PageRequest) -> HttpResponse:
    form = DaysForm(request.GET)
    if (asked := form.asked_or_shown(request)) is None:
        return unanswered(request, form, "Sign-off")
    found, earlier = days.recent(**asked)
    return render(request, "compliance/days.html", {"form": form, "days": found, "earlier": earlier})


@allow("read", post="sign-off")
def one(request: PageRequest, day: str, venue: str) -> HttpResponse:
    sign_off = days.sign_off(venue, days.parsed(day))
    ready = days.readiness(venue, sign_off.day)
    form = SignOffForm(request.POST or None, initial={"seen": ready.seq})
    to_carry = days.to_carry(venue, ready.end_us)
    typed = {id: text for name, text in request.POST.dict().items() if (id := _case_id(name)) and isinstance(text, str)}
    if done := attempt(form, lambda fields: signing_off.request(request.actor, venue, sign_off.day, typed, **fields)):
        messages.success(request, "Signed off." if done.approved_by else "It now awaits a second supervisor.")
        return redirect(request.path)
    if request.method == "POST":
        # The page that comes back lists the exceptions as they are now.
        form.data = {**request.POST.dict(), "seen": ready.seq}
    largest = []
    if sign_off.status in (DayStatus.OPEN, DayStatus.CHANGED):
        reasons = days.reasons_given(venue, sign_off.day) | typed
        largest = [(case, reasons.get(case.id, "")) for case in to_carry.order_by("-value", "id")[:CASES_LISTED]]
    carried = Paginator(sign_off.carried, CASES_LISTED).get_page(request.GET.get("page"))
    context = {
        "day": sign_off,
        "ready": ready,
        "form": form,
        "to_carry": largest,
        "open_count": to_carry.count(),
        "carried": carried,
        "as_carried": days.as_carried(sign_off.request.content, carried) if sign_off.request else [],
        "differences": sign_off.differences[:CASES_LISTED],
        "events": trail.told(days.entries(venue, sign_off.day)),
    }
    return render(request, "compliance/day.html", context)


@allow(post="sign-off")
def answer(request: PageRequest, day: str, venue: str) -> HttpResponse:
    form, when = AnswerForm(request.POST), days.parsed(day)
    if not form.is_valid():
        raise Refused("The form is incomplete. Open the day again.")
    approve_it = "approve" in request.POST
    signing_off.answer(request.actor, venue, when, approve_it=approve_it, **form.cleaned_data)
    messages.success(request, "Signed off." if approve_it else "Sent back.")
    return redirect("sign-off", when, venue)


def _case_id(field_name: str) -> int | None:
    number = field_name.removeprefix("reason-")
    return int(number) if is_id(number) else None
