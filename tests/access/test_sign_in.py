import time

import pytest
from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone

from access.domain.roles import COMMAND_LINE
from access.models import Account
from access.operations.accounts import reset_account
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


def test_a_reset_lifts_the_lock_out(cast, client):
    assert cast.operator
    for _ in range(5):
        sign_in(client, "operator", "wrong")
    sign_in(client, "operator", reset_account(COMMAND_LINE, "operator")[1])
    assert signed_in_as(client) == "operator"


def test_reloading_the_page_after_a_reset_does_not_reset_again(cast):
    page = cast.supervisor.client.post(f"/settings/users/{cast.operator.name}/reset/", follow=True)
    assert "/accounts/welcome/?account=operator" in page.text
    assert "/accounts/welcome/" not in cast.supervisor.client.get(page.redirect_chain[-1][0]).text
    assert Entry.objects.filter(kind="account.reset").count() == 1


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


def test_a_session_is_forgotten_once_it_has_ended(cast):
    assert cast.operator.client
    Session.objects.update(expire_date=timezone.now())
    assert cast.supervisor.client
    forget_ended_sessions()
    assert (Session.objects.count(), signed_in_as(cast.supervisor.client)) == (1, "supervisor")
