"""Tries every method of every URL as every role, against the table in who_may.toml."""

import tomllib
from copy import deepcopy
from pathlib import Path
from uuid import UUID

import pytest
from django.conf import settings
from django.db import transaction
from django.http import HttpResponse
from django.test import Client
from django.urls import URLResolver, get_resolver, path, reverse
from django.urls.converters import IntConverter, UUIDConverter
from rest_framework.decorators import api_view

TABLE = tomllib.loads(Path(__file__).with_name("who_may.toml").read_text())
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
PEOPLE = ("operator", "supervisor", "compliance")
EVERYONE = ("stranger", *PEOPLE, "agent", "feed")
GROUPS = {"desk": PEOPLE[:2], "people": PEOPLE, "anyone": EVERYONE}
SAMPLES = {IntConverter: 987654, UUIDConverter: UUID(int=1)}


def routes(resolver=None, converters=None):
    for entry in (resolver or get_resolver()).url_patterns:
        found = {**(converters or {}), **entry.pattern.converters}
        if isinstance(entry, URLResolver):
            yield from routes(entry, found)
        else:
            yield entry.name or str(entry.pattern), found


def outcome(cast, role, method, url):
    if role == "stranger":
        client = Client()
    elif role in PEOPLE and not url.startswith("/api/v1/"):
        client = cast[role].client
    else:
        client = cast[role].api
    cookies = deepcopy(client.cookies)
    with transaction.atomic():
        response = client.generic(method, url)
        transaction.set_rollback(True)
    client.cookies = cookies
    assert response.status_code < 500 or response.status_code == 503, (role, method, url)
    to_sign_in = response.get("Location", "").startswith(reverse(settings.LOGIN_URL) + "?next=")
    return "refused" if to_sign_in or response.status_code in (401, 403, 405) else "served"


def test_every_url_is_declared_once():
    assert sorted(name for name, _ in routes()) == sorted(TABLE)


def test_each_role_reaches_what_the_table_grants_and_nothing_else(cast):
    for role in EVERYONE[1:]:
        assert cast[role].api
    for role in PEOPLE:
        assert cast[role].client
    wrong = []
    for name, converters in routes():
        entry = TABLE[name]
        samples = {key: SAMPLES.get(type(converter), "sample") for key, converter in converters.items()}
        url = reverse(name, kwargs=samples | entry.get("arguments", {}))
        for method in METHODS:
            granted = {role for word in entry.get(method, "").split() for role in GROUPS.get(word, [word])}
            wrong += [
                f"{method} {name} as {role}: {found}"
                for role in EVERYONE
                if (found := outcome(cast, role, method, url)) != ("served" if role in granted else "refused")
            ]
    assert not wrong, "\n".join(wrong)


class Undeclared:
    urlpatterns = (
        path("page/", lambda request: HttpResponse("secret")),
        path("endpoint/", api_view()(lambda request: HttpResponse("secret"))),
    )


@pytest.mark.parametrize("url", ["/page/", "/endpoint/"])
def test_a_view_that_declares_no_permission_is_open_to_nobody(cast, settings, url):
    client = cast.supervisor.client
    settings.ROOT_URLCONF = Undeclared
    assert client.get(url).status_code == 403
