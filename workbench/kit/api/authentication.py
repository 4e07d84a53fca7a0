"""Both ways of signing in leave an `Actor` in `request.auth`."""

from typing import Any

from drf_spectacular.authentication import SessionScheme
from rest_framework import authentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from access.domain.roles import Actor
from access.queries.people import live_token


class BearerAuthentication(authentication.TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[Any, Actor]:
        token = live_token(key)
        if token is None:
            raise AuthenticationFailed("The token is unknown or has been revoked.")
        return token.account, token.actor


class BrowserAuthentication(authentication.SessionAuthentication):
    def authenticate(self, request: Request) -> tuple[Any, Actor] | None:
        found = super().authenticate(request)
        return (found[0], found[0].actor) if found else None


class BrowserScheme(SessionScheme):
    target_class = "workbench.kit.api.authentication.BrowserAuthentication"
