import re

from playwright.sync_api import expect

from agents.operations import tier
from escalation.queries import agent_turns
from tests.agents.stories import damaged, holding, said, set_policy
from tests.books import exceptions


def test_one_key_confirms_a_suggestion_and_opens_the_next_until_a_rule_is_learned(visit):
    for n, qty in enumerate((400, 300, 200, 100), 1):
        damaged(f"ORD-{n}", f"<b>/ORD-{n}", qty=qty, at=100 * n)
    tier.run()
    page = visit("operator", f"/exceptions/{holding('F-ORD-1').id}/")
    panel = page.get_by_role("region", name="Suggestion")
    for n in (1, 2, 3):
        expect(panel).to_contain_text(f"The id <b>/ORD-{n} is ORD-{n} with a prefix")
        expect(panel.get_by_role("row")).to_have_count(3)
        page.wait_for_load_state()
        page.keyboard.press("y")
    expect(panel).to_contain_text("ORD-4")
    assert len(exceptions()) == 2
    visit.check(page)
    page.keyboard.press("n")
    expect(panel).to_have_count(0)
    assert said(holding("X-ORD-4")) is None

    page.goto("/agents/rules/")
    page.get_by_role("link", name="adds the prefix <b>/").click()
    expect(page.get_by_role("heading", name="It would close")).to_be_visible()
    expect(page.get_by_role("heading", name="would come out differently")).to_be_visible()
    visit.check(page)
    page.get_by_role("button", name="Propose this rule").click()
    expect(page).to_have_url(re.compile("/settings/changes/"))


def test_a_supervisor_stops_unilateral_action_from_the_scorecard(visit):
    set_policy({"unilateral": 2000})
    damaged()
    tier.run()
    page = visit("supervisor", "/agents/")
    expect(page.get_by_role("row", name="USD")).to_contain_text("1,000")
    page.get_by_role("button", name="Stop all unilateral action").click()
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    assert agent_turns.is_stopped()
