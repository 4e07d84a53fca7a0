"""A supervisor must not be able to become their own second person."""

import pytest
from msgspec.structs import replace

from access.domain.roles import COMMAND_LINE
from access.operations import password_links
from access.operations.accounts import change_account, confirm_account, create_account, reset_account
from escalation.operations import changes, decisions
from escalation.queries import policy
from journal.errors import Conflict, Forbidden, Refused
from tests.escalation import stories


def taken_up(account):
    return password_links.choose_password(account.username, password_links.code_for(account), "a long phrase").actor


def made_by(maker, name, role="supervisor"):
    return taken_up(create_account(maker, name, role)[0])


def write_off(actor):
    case = stories.large_break()
    return decisions.decide(actor, case.id, case.version, stories.Decision("write-off", "immaterial"))


def approve(actor, case):
    return decisions.approve(actor, [case.id], case.version).single()


def test_whoever_makes_an_account_is_given_a_link_and_no_password(cast, client):
    answer = cast.supervisor.api.post("/api/v1/accounts/", {"username": "night-desk", "role": "operator"}).json()
    assert list(answer) == ["link"]
    weak, strong = ({"new_password1": text, "new_password2": text} for text in ("short", "a phrase of my own"))
    assert "too short" in client.post(answer["link"], weak).text
    assert client.post(answer["link"], strong).status_code == 302
    assert "no longer works" in client.post(answer["link"], strong).text


def test_a_reset_voids_the_link_before_it(cast):
    code = password_links.code_for(create_account(cast.supervisor.actor, "night-desk", "operator")[0])
    reset_account(cast.supervisor.actor, "night-desk")
    assert password_links.account_for("night-desk", code) is None


@pytest.mark.parametrize("confirmer", ["operator", "command line"])
def test_an_account_approves_its_makers_work_only_once_it_is_confirmed(cast, confirmer):
    newcomer, case = made_by(cast.supervisor.actor, "newcomer"), write_off(cast.supervisor.actor)
    with pytest.raises(Forbidden, match="supervisor could have signed in as newcomer"):
        approve(newcomer, case)
    confirm_account(cast.operator.actor if confirmer == "operator" else COMMAND_LINE, "newcomer")
    assert approve(newcomer, case).resolution == "written-off"


def test_no_two_accounts_that_one_person_could_hold_make_two_people(cast):
    maker = cast.supervisor.actor
    first, second = made_by(maker, "first"), made_by(maker, "second")
    third, case = made_by(second, "third"), write_off(first)
    for actor in (maker, second, third):
        with pytest.raises(Forbidden):
            approve(actor, case)
        with pytest.raises(Forbidden):
            confirm_account(actor, "first")
    assert approve(cast.operator.actor, case).resolution == "written-off"


@pytest.mark.parametrize(
    "take_over",
    [
        lambda maker: reset_account(maker, "second-supervisor"),
        lambda maker: change_account(maker, "second-supervisor", email="mine@example.com"),
    ],
    ids=["reset", "address for single sign-on"],
)
def test_a_colleagues_account_must_be_confirmed_again_if_it_could_have_changed_hands(cast, take_over):
    maker, colleague = cast.supervisor.actor, cast.second_supervisor.actor
    change = changes.propose(maker, replace(policy.in_force(), claim_minutes=5), "Shorter claims")
    take_over(maker)
    with pytest.raises(Forbidden):
        changes.approve(colleague, change.id)


def test_an_account_is_not_confirmed_while_its_maker_could_still_use_the_link(cast):
    create_account(cast.supervisor.actor, "newcomer", "operator")
    with pytest.raises(Refused, match="not chosen a password"):
        confirm_account(cast.operator.actor, "newcomer")


def test_removing_colleagues_does_not_make_a_one_person_desk(cast):
    boss = cast.supervisor.actor
    change_account(boss, cast.second_supervisor.name, is_active=False)
    assert changes.propose(boss, replace(policy.in_force(), second_person=False), "Alone now").is_pending
    with pytest.raises(Conflict):
        changes.work_alone(boss)
    assert "tieout settings --second-person off" in cast.supervisor.client.get("/approvals/").text
