import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone

from access.domain.roles import COMMAND_LINE
from access.models import Account
from access.operations.accounts import change_account
from access.tasks import forget_ended_sessions
from journal.models import Entry


def sign_in(client, name, password):
    return client.post("/accounts/login/", {"login": name, "password": password})


def signed_in_as(client):
    return client.get("/api/v1/me/").json().get("name")


def test_after_five_wrong_passwords_even_the_right_one_must_wait(cast, client):
    password = cast.operator.password
    for _ in range(5):
        sign_in(client, "operator", "wrong")
    assert b"Too many failed" in sign_in(client, "operator", password).content
    assert signed_in_as(client) is None


def test_nobody_can_sign_up(db, client):
    client.post("/accounts/signup/", {"username": "new", "password1": "a long phrase", "password2": "a long phrase"})
    assert b"A supervisor makes accounts" in client.get("/accounts/signup/").content
    assert not Account.objects.exists()


def test_with_a_second_factor_a_password_is_not_enough(transactional_db, cast, client):
    sign_in(client, "operator", cast.operator.password)
    client.post("/accounts/reauthenticate/", {"password": cast.operator.password})
    secret = client.get("/accounts/2fa/activate/").context["form"].secret
    code = format_hotp_value(hotp_value(secret, int(time.time()) // 30))
    assert client.post("/accounts/2fa/activate/", {"code": code}).status_code == 302
    assert Entry.objects.filter(kind="account.second-factor-added", actor="operator").exists()

    elsewhere = Client()
    sign_in(elsewhere, "operator", cast.operator.password)
    assert signed_in_as(elsewhere) is None
    elsewhere.post(
        "/accounts/2fa/authenticate/", {"code": format_hotp_value(hotp_value(secret, int(time.time()) // 30))}
    )
    assert signed_in_as(elsewhere) == "operator"


@pytest.mark.parametrize("url", ["/accounts/password/", "/api/v1/tokens/"])
def test_a_session_cannot_post_without_the_csrf_token(cast, url):
    client = Client(enforce_csrf_checks=True)
    client.force_login(cast.supervisor.account)
    assert client.post(url, {"name": "x"}, content_type="application/json").status_code == 403


def test_pages_may_load_only_their_own_files(db, client):
    policy = client.get("/accounts/login/")["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert "unsafe" not in policy


def test_the_deployment_check_is_clean_behind_tls(tieout):
    result = tieout("check", "--deploy", "--fail-level", "WARNING", env={"TIEOUT_URL": "https://tieout.example.com"})
    assert result.returncode == 0, result.stderr


@pytest.fixture
def identity_provider(settings):
    """A minimal OpenID Connect provider on loopback. The test fills in the claims."""
    claims = {"sub": "1"}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            endpoints = {f"{name}_endpoint": f"{origin}/{name}" for name in ("authorization", "token", "userinfo")}
            answer = {"/token": {"access_token": "granted"}, "/userinfo": claims}.get(self.path, endpoints)
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

        do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        origin = f"http://127.0.0.1:{server.server_port}"
        app = {
            "provider_id": "sso",
            "name": "SSO",
            "client_id": "id",
            "secret": "s",
            "settings": {"server_url": origin},
        }
        settings.SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [app]}}
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield claims
        server.shutdown()


@pytest.mark.parametrize(
    ("email", "verified", "expected"),
    [("desk@example.com", True, "operator"), ("desk@example.com", False, None), ("other@example.com", True, None)],
)
def test_single_sign_on_admits_only_a_verified_address_of_an_existing_account(
    cast, client, identity_provider, email, verified, expected
):
    change_account(COMMAND_LINE, cast.operator.name, email="desk@example.com")
    identity_provider.update(email=email, email_verified=verified)
    assert b"Continue with SSO" in client.get("/accounts/login/").content

    state = parse_qs(urlsplit(client.post("/accounts/oidc/sso/login/")["Location"]).query)["state"][0]
    client.get("/accounts/oidc/sso/login/callback/", {"code": "any", "state": state})

    assert signed_in_as(client) == expected
    assert Account.objects.count() == 1


def test_a_session_is_forgotten_once_it_has_ended(cast):
    assert cast.operator.client
    Session.objects.update(expire_date=timezone.now())
    assert cast.supervisor.client
    forget_ended_sessions()
    assert (Session.objects.count(), signed_in_as(cast.supervisor.client)) == (1, "supervisor")
