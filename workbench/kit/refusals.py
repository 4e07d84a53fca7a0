"""How a refusal reaches a person in a browser."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import trigger_client_event

from journal.errors import Refused
from workbench.kit.api.errors import status_of


def refusal_response(request: HttpRequest, refusal: Refused) -> HttpResponse:
    if getattr(request, "htmx", False):
        return trigger_client_event(HttpResponse(status=204), "toast", {"text": str(refusal), "level": "error"})
    came_from = request.headers.get("Referer", "")
    if request.method == "POST" and url_has_allowed_host_and_scheme(came_from, {request.get_host()}):
        messages.error(request, str(refusal))
        return HttpResponseRedirect(came_from)
    status = status_of(refusal)
    return render(request, f"{status}.html" if status in (403, 404) else "400.html", {"reason": refusal}, status=status)
