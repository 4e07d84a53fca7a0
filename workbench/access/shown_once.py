"""Shows a new secret on the page after its POST, so that reloading neither repeats the act nor shows it again.

It travels in a cookie that lasts a minute, and is never stored.
"""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

_COOKIE = "tieout_shown_once"
_SECONDS = 60


def redirect_with(request: HttpRequest, url: str, label: str, secret: str) -> HttpResponse:
    response = redirect(url)
    options: dict[str, Any] = {"max_age": _SECONDS, "httponly": True, "samesite": "Strict"}
    response.set_signed_cookie(_COOKIE, f"{secret} {label}", path=url, secure=request.is_secure(), **options)
    return response


def render_with(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    secret, _, label = (request.get_signed_cookie(_COOKIE, "", max_age=_SECONDS) or "").partition(" ")
    response = render(request, template, {**context, "secret": secret, "secret_label": label})
    if secret:
        response.delete_cookie(_COOKIE, path=request.path, samesite="Strict")
    return response
