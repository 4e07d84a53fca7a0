"""Tries every method of every URL as every role, against the table in who_may.toml."""

import tomllib
from copy import deepcopy
from itertools import product
from pathlib import Path

import pytest
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.conf import settings
from django.db import transaction
from django.http import HttpResponse
from django.test import Client
from django.urls import URLResolver, get_resolver, path, reverse
from rest_framework.decorators import api_view

from tests.workbench import real_ids

TABLE = tomllib.loads(Path(__file__).with_name("who_may.toml").read_text())
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
PEOPLE = ("operator", "supervisor", "compliance")
EVERYONE = ("stranger", *PEOPLE, "agent", "feed")
GROUPS = {"desk": PEOPLE[:2], "people": PEOPLE, "anyone": EVERYONE}


def routes(resolver=None, converters=None):
    for entry in (resolver or get_resolver()).url_patterns:
        found = {**(converters or {}), **entry.pattern.converters}
        if isinstance(entry, URLResolver):
            yield from routes(entry, found)
        else:
            yield entry.name or str(entry.pattern), found


def outcome(cast, role, method, url, fields):
    if role == "stranger":
        client = Client()
    elif role in PEOPLE and not url.startswith("/api/v1/"):
        client = cast[role].client
    else:
        client = cast[role].api
    cookies = deepcopy(client.cookies)
    with transaction.atomic():
        response = client.generic(method, f"{url}?{fields}", fields, "application/x-www-form-urlencoded")
        transaction.set_rollback(True)
    client.cookies = cookies
    assert response.status_code < 500 or response.status_code == 503, (role, method, url)
    to_sign_in = response.get("Location", "").startswith(reverse(settings.LOGIN_URL) + "?next=")
    if to_sign_in or response.status_code in (401, 403, 405):
        return "refused"
    return "not found" if response.status_code == 404 else "served"


def test_every_url_is_declared_once():
    assert sorted(name for name, _ in routes()) == sorted(TABLE)


@pytest.fixture
def single_sign_on(settings, monkeypatch):
    provider = {"provider_id": "sso", "name": "SSO", "client_id": "tieout", "settings": {"server_url": "unused"}}
    settings.SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [provider]}}
    discovered = dict.fromkeys(["authorization_endpoint", "token_endpoint"], "/elsewhere/")
    monkeypatch.setattr(OpenIDConnectOAuth2Adapter, "openid_config", discovered)


@pytest.mark.slow
def test_each_role_reaches_what_the_table_grants_and_nothing_else(cast, single_sign_on, tmp_path):
    for role in EVERYONE[1:]:
        assert cast[role].api
    for role in PEOPLE:
        assert cast[role].client
        real_ids.add_second_factor(cast[role])
    real_ids.trade_a_day(cast, tmp_path)
    shared = real_ids.shared_by_all(cast)
    ids = {role: shared | real_ids.owned_by(cast[role]) for role in EVERYONE[1:]}
    ids["stranger"] = ids["operator"]
    wrong = []
    for (name, converters), role, method in product(routes(), EVERYONE, METHODS):
        entry = TABLE[name]
        given = {key: text.format(**ids[role]) for key, text in entry.get("arguments", {}).items()}
        url = reverse(name, kwargs={key: given.get(key) or ids[role][key] for key in converters})
        granted = {role for word in entry.get(method, "").split() for role in GROUPS.get(word, [word])}
        fields = entry.get("fields", "").format(**ids[role])
        if (found := outcome(cast, role, method, url, fields)) != ("served" if role in granted else "refused"):
            wrong.append(f"{method} {name} as {role}: {found}")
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
