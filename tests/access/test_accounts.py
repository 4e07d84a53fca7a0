from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from access.models import Token
from access.operations import password_links
from access.operations.accounts import change_account, create_account, reset_account
from access.operations.tokens import change_expiry, issue_token, revoke_token
from access.queries.people import account_named
from escalation.queries import policy
from journal.errors import Forbidden, Refused
from journal.models import Entry


def test_each_change_of_access_is_on_the_log_and_no_secret_is(cast):
    boss = cast.supervisor.actor
    code = password_links.code_for(create_account(boss, "Night-Desk", "operator")[0])
    change_account(boss, "night-desk", role="compliance")
    new_code = password_links.code_for(reset_account(boss, "night-desk")[0])
    token, secret = issue_token(boss, "drop-copy", "feed", side="exchange", venue="XNYS")
    revoke_token(boss, token.pk)

    entries = Entry.objects.filter(actor="supervisor").order_by("seq")
    kinds = ["account.created", "account.changed", "account.reset", "token.issued", "token.revoked"]
    assert [entry.kind for entry in entries] == kinds
    stored = str(list(entries.values())) + str(list(Token.objects.values()))
    assert not any(text in stored for text in (code, new_code, secret))


@pytest.mark.parametrize("role", ["operator", "compliance", "agent", "feed"])
def test_only_a_supervisor_changes_access(cast, role):
    actor, other = cast[role].actor, cast.second_operator
    token, _ = issue_token(other.actor, "script", "personal")
    for attempt in (
        lambda: create_account(actor, "extra", "supervisor"),
        lambda: change_account(actor, other.name, role="supervisor"),
        lambda: reset_account(actor, other.name),
        lambda: issue_token(actor, "matcher", "agent"),
        lambda: revoke_token(actor, token.pk),
    ):
        with pytest.raises(Forbidden):
            attempt()


def test_nobody_gets_a_token_that_acts_as_a_colleague(cast):
    with pytest.raises(Forbidden):
        issue_token(cast.supervisor.actor, "script", "personal", username=cast.second_supervisor.name)
    assert cast.supervisor.api.get("/api/v1/me/").json()["name"] == "supervisor"


@pytest.mark.parametrize("name", ["system", "Command-Line", "agent:built-in", "SUPERVISOR", "", "x" * 65, "a b"])
def test_an_account_cannot_take_a_name_that_the_log_would_confuse(cast, name):
    with pytest.raises(Refused):
        create_account(cast.supervisor.actor, name, "operator")


@pytest.mark.parametrize("change", [{"role": "operator"}, {"is_active": False}])
def test_the_last_supervisor_stays(cast, change):
    with pytest.raises(Refused, match="last supervisor"):
        change_account(cast.supervisor.actor, "supervisor", **change)


def test_disabling_an_account_ends_its_sessions_and_tokens(cast):
    leaver = cast.operator
    assert (leaver.client.get("/api/v1/me/").status_code, leaver.api.get("/api/v1/me/").status_code) == (200, 200)
    change_account(cast.supervisor.actor, "operator", is_active=False)
    assert (leaver.client.get("/api/v1/me/").status_code, leaver.api.get("/api/v1/me/").status_code) == (401, 401)


def test_enabling_an_account_revives_no_session_or_token(cast):
    leaver = cast.operator
    assert (leaver.client.get("/api/v1/me/").status_code, leaver.api.get("/api/v1/me/").status_code) == (200, 200)
    for is_active in (False, True):
        change_account(cast.supervisor.actor, "operator", is_active=is_active)
    assert (leaver.client.get("/api/v1/me/").status_code, leaver.api.get("/api/v1/me/").status_code) == (401, 401)


def test_a_reset_ends_sessions_and_tokens(cast):
    member = cast.operator
    assert (member.client.get("/api/v1/me/").status_code, member.api.get("/api/v1/me/").status_code) == (200, 200)
    reset_account(cast.supervisor.actor, "operator")
    assert (member.client.get("/api/v1/me/").status_code, member.api.get("/api/v1/me/").status_code) == (401, 401)


def test_a_personal_token_expires_and_a_feeds_does_not(cast):
    assert (cast.operator.api.get("/api/v1/me/").status_code, bool(cast.feed)) == (200, True)
    personal, feed = Token.objects.order_by("id")
    assert ((personal.expires_at - timezone.now()).days, feed.expires_at) == (89, None)
    Token.objects.filter(id=personal.id).update(expires_at=timezone.now() - timedelta(seconds=1))
    assert cast.operator.api.get("/api/v1/me/").status_code == 401


def test_only_its_maker_changes_a_personal_tokens_expiry(cast):
    token, _ = issue_token(cast.operator.actor, "script", "personal", days=1)
    with pytest.raises(Forbidden):
        change_expiry(cast.supervisor.actor, token.pk, 30)
    with pytest.raises(Refused, match="from 1 to"):
        change_expiry(cast.operator.actor, token.pk, 10**12)
    assert (change_expiry(cast.operator.actor, token.pk, 30).expires_at - timezone.now()).days == 29


def test_a_feed_token_carries_its_side_and_venue_until_it_is_revoked(cast):
    body = {"name": "copy", "kind": "feed", "side": "exchange", "venue": "XLON", "source": "drop-copy"}
    issued = cast.supervisor.api.post("/api/v1/tokens/", body).json()
    feed = Client(headers={"Authorization": f"Bearer {issued['secret']}"})
    scope = {"side": "exchange", "venue": "XLON", "source": "drop-copy"}
    assert feed.get("/api/v1/me/").json() == {"name": "feed:copy", "role": "feed", "feed": scope}

    cast.supervisor.api.post(f"/api/v1/tokens/{issued['token']['id']}/revoke/")
    assert feed.get("/api/v1/me/").status_code == 401
    assert cast.supervisor.api.post("/api/v1/tokens/", body | {"venue": " "}).status_code == 400


def test_the_first_account_and_token_are_made_on_the_command_line(tieout):
    assert "Password" in tieout("account", "add", "desk-head", "--role", "supervisor").stdout
    assert tieout("token", "add", "script", "--account", "desk-head").stdout.startswith("tieout_")
    again = tieout("account", "add", "desk-head", "--role", "operator")
    assert (again.returncode, again.stderr) == (2, "tieout: There is already an account named desk-head.\n")


def test_the_command_line_confirms_an_account_and_makes_a_one_person_desk(cast):
    reset_account(cast.supervisor.actor, cast.operator.name)
    password_links.choose_password("operator", password_links.code_for(account_named("operator")), "a long phrase")
    assert "unconfirmed" in run("account", "list")
    run("account", "confirm", "operator")
    assert "unconfirmed" not in run("account", "list")
    assert "is off" in run("settings", "--second-person", "off")
    assert not policy.in_force().second_person


def run(*arguments):
    call_command(*arguments, stdout=(output := StringIO()))
    return output.getvalue()
