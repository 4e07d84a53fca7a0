"""How a refusal reaches a person in a browser."""

import sys

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import trigger_client_event

from journal.errors import Refused
from workbench.kit.api.errors import RETRY_SOON, status_of, unavailability


def refusal_response(request: HttpRequest, refusal: Refused) -> HttpResponse:
    if answer := unavailability(refusal):
        return _try_again(request, answer)
    if getattr(request, "htmx", False):
        return trigger_client_event(HttpResponse(status=204), "toast", {"text": str(refusal), "level": "error"})
    came_from = request.headers.get("Referer", "")
    if request.method == "POST" and url_has_allowed_host_and_scheme(came_from, {request.get_host()}):
        messages.error(request, str(refusal))
        return HttpResponseRedirect(came_from)
    status = status_of(refusal)
    return render(request, f"{status}.html" if status in (403, 404) else "400.html", {"reason": refusal}, status=status)


def server_error(request: HttpRequest) -> HttpResponse:
    """Django's last resort, which also gets what fails in middleware. It must not need the database."""
    if not (answer := unavailability(sys.exception())):
        return HttpResponse(render_to_string("500.html"), status=500)
    return _try_again(request, answer)


def _try_again(request: HttpRequest, answer: str) -> HttpResponse:
    if request.path.startswith("/api/v1/"):
        return JsonResponse({"detail": answer}, status=503, headers=RETRY_SOON)
    return HttpResponse(render_to_string("500.html", {"reason": answer}), status=503, headers=RETRY_SOON)
