"""Who may open a page. A view that declares nothing is open to nobody."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from urllib.parse import urlsplit, urlunsplit

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseNotAllowed, JsonResponse
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails

from access.domain.roles import Actor, require
from access.models import Account
from journal.errors import Forbidden, Refused
from workbench.kit.api.base import Guarded
from workbench.kit.refusals import refusal_response

PUBLIC = "public"
# The largest upload, and room for its form.
LARGEST_BODY_MIB = 513

View = Callable[..., HttpResponseBase]


class PageRequest(HttpRequest):
    """A request that has passed the guard."""

    user: Account
    actor: Actor
    htmx: HtmxDetails


def allow(get: str | None = None, *, post: str | None = None) -> Callable[[View], View]:
    """Declares the permission that each method of a page needs. Other methods are refused."""
    needs = {method: need for method, need in (("GET", get), ("HEAD", get), ("POST", post)) if need}

    def declare(view: View) -> View:
        @wraps(view)
        def declared(*args: Any, **kwargs: Any) -> HttpResponseBase:
            return view(*args, **kwargs)

        declared.needs = needs  # type: ignore[attr-defined]
        return declared

    return declare


class GuardMiddleware(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        """The CSRF check would otherwise write a form's files to disk, whatever their size and whoever sent them."""
        length = str(request.META.get("CONTENT_LENGTH") or "")
        if length.isdecimal() and int(length) > LARGEST_BODY_MIB << 20:
            return JsonResponse({"detail": f"A request's body holds at most {LARGEST_BODY_MIB} MiB."}, status=413)
        return None

    def process_view(self, request: PageRequest, view: View, *_: Any) -> HttpResponseBase | None:
        if issubclass(getattr(view, "cls", object), Guarded):
            return None  # An endpoint makes the same check itself, once it has read the token.
        needs = getattr(view, "needs", None)
        if needs is None:
            return refusal_response(request, Forbidden("This address declares no permission, so nobody may use it."))
        if request.method not in needs:
            return HttpResponseNotAllowed(needs)
        if needs[request.method] == PUBLIC:
            return None
        if not request.user.is_authenticated:
            return _to_sign_in(request)
        request.actor = request.user.actor
        try:
            require(request.actor, needs[request.method])
        except Forbidden as refusal:
            return refusal_response(request, refusal)
        if "\0" in request.path or any("\0" in text for _, texts in _parameters(request) for text in texts):
            return refusal_response(request, Refused("The request holds a NUL character."))
        return None

    def process_exception(self, request: PageRequest, exception: Exception) -> HttpResponseBase | None:
        return refusal_response(request, exception) if isinstance(exception, Refused) else None


def _parameters(request: HttpRequest) -> list[tuple[str, list[str]]]:
    return [*request.GET.lists(), *request.POST.lists()]


def _to_sign_in(request: PageRequest) -> HttpResponseBase:
    """Afterwards the person comes back to the page that they were on."""
    back_to = request.get_full_path()
    if request.htmx or request.method == "POST":
        page = urlsplit(request.headers.get("HX-Current-URL") or request.headers.get("Referer", "/"))
        back_to = urlunsplit(("", "", page.path, page.query, ""))
    if request.method == "POST":
        messages.error(request, "Your session had ended, so nothing was done. Sign in, and do it again.")
    redirect = redirect_to_login(back_to)
    return HttpResponseClientRedirect(redirect.url) if request.htmx else redirect
