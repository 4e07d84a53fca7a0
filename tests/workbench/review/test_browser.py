"""Each action as an operator takes it, from the keyboard."""

import re

from playwright.sync_api import expect

from escalation.models import Case
from escalation.queries import history
from tests.books import exceptions, fill, reconcile, states
from tests.escalation import stories


def at(case):
    return f"/exceptions/{case.id}/"


def press(page, *keys):
    page.wait_for_load_state()
    for key in keys:
        page.keyboard.press(key)


def toast(page, text):
    expect(page.locator(".toast").last).to_contain_text(text)


def dialog(page):
    opened = page.locator("dialog[open]")
    expect(opened).to_be_visible()
    return opened


def fresh(case):
    return Case.objects.get(id=case.id)


def test_a_decision_opens_the_next_free_exception_and_one_key_undoes_it(visit, cast):
    first, held, third = (stories.price_break(name) for name in "ABC")
    cast.second_operator.api.post(f"/api/v1/exceptions/{held.id}/actions/", {"action": "claim"})
    page = visit("operator", "/exceptions/?queue=below-threshold")
    press(page, "j", "Enter")
    expect(page.locator(".sentence")).to_contain_text("reports 10.05: 0.05 higher, or 5.00 USD in all")
    expect(page.locator(".sides .differs")).to_have_text(["10.00", "10.05"])
    expect(page.locator(".chart canvas")).to_be_visible()
    press(page, "w", "1", "Enter")
    expect(page).to_have_url(re.compile(rf"/exceptions/{third.id}/\?queue=below-threshold"))
    assert fresh(first).resolution == "written-off"
    press(page, "z")
    toast(page, "undone")
    assert fresh(first).status == "open"


def test_claim_comment_assign_and_escalate(visit, cast):
    case, _ = stories.price_break(), cast.second_operator
    page = visit("operator", at(case))
    press(page, "c")
    toast(page, "claimed")
    press(page, "t")
    page.keyboard.type("<b>Asked</b> the venue")
    press(page, "Control+Enter")
    expect(page.locator(".timeline .said")).to_have_text("<b>Asked</b> the venue")
    press(page, "a")
    dialog(page).get_by_label("To").select_option("second-operator")
    press(page, "Control+Enter")
    toast(page, "assigned")

    page = visit("second-operator", "/exceptions/?queue=mine")
    press(page, "j", "Enter")
    expect(page.locator(".sentence")).to_be_visible()
    press(page, "e")
    dialog(page).get_by_label("Note").fill("The venue disputes it.")
    press(page, "Control+Enter")
    toast(page, "escalated")
    page.goto(at(case))
    expect(page.get_by_text("a supervisor decides it")).to_be_visible()
    expect(page.get_by_role("button", name="Write off")).to_have_count(0)


def test_a_match_across_an_unknown_key_shows_its_running_difference(visit):
    stray, lost = stories.damaged_id(price="10.01")
    page = visit("operator", at(stray))
    press(page, "m")
    difference = dialog(page).locator("[data-difference]")
    expect(difference).to_have_text("Difference, if the venue is right: \N{MINUS SIGN}1.00 USD")
    visit.check(page)
    page.get_by_label("Fill F-77").uncheck()
    expect(difference).to_have_text("Tick at least one fill on each side.")
    page.get_by_label("Fill F-77").check()
    press(page, "Enter")
    toast(page, "matched by hand")
    assert [fresh(case).resolution for case in (stray, lost)] == ["matched", "matched"]


def test_unknown_fills_are_attached_to_an_order_or_given_one(visit):
    stray, _ = stories.damaged_id()
    page = visit("operator", at(stray))
    press(page, "l")
    dialog(page).get_by_label("any of its ids").fill("ORD-78")
    press(page, "Enter")
    toast(page, "has no orders with the id ORD-78")
    dialog(page).get_by_label("any of its ids").fill("ORD-77")
    press(page, "Enter")
    toast(page, "attached to an order")

    page.goto(at(stories.unregistered()))
    press(page, "o", "Enter")
    toast(page, "order registered")
    assert (exceptions(), set(states().values())) == ([], {"matched"})


def test_a_confirmed_break_waits_and_its_late_booking_is_offered_as_the_remedy(visit):
    case = stories.unbooked()
    page = visit("operator", at(case))
    press(page, "b", "Enter")
    toast(page, "confirmed as a break")
    reconcile(firm=[fill("F-U", "U", 100, "10.00", 7200)])
    press(page, "q", "c")
    expect(page).to_have_url(re.compile("queue=awaiting-correction"))
    page.get_by_text("Remedy offered").click()
    expect(page.get_by_role("button", name="Accept the late booking")).to_be_visible()
    press(page, "y")
    toast(page, "matched by hand")
    assert fresh(case).status == "resolved"


def test_an_over_fill_is_rejected_once_and_then_approved_by_a_second_person(visit):
    case = stories.over_fill()
    maker, checker = visit("operator"), visit("supervisor", dark=True)
    for verdict in ("reject", "approve"):
        maker.goto(at(case))
        press(maker, "w", "2", "Enter")
        toast(maker, "awaits a second person, because it is an over-fill")
        maker.goto(at(case))
        expect(maker.get_by_role("button", name="Withdraw")).to_be_visible()
        expect(maker.get_by_role("button", name="Approve")).to_have_count(0)
        checker.goto(at(case))
        if verdict == "reject":
            visit.check(checker)
            press(checker, "n")
            dialog(checker).get_by_label("Note").fill("Show me the trade.")
            press(checker, "Control+Enter")
            toast(checker, "sent back")
    press(checker, "p")
    toast(checker, "approved")
    assert history.of_case(case.id).last().body["approved_by"] == "supervisor"


def test_a_stale_decision_is_refused_and_the_page_shows_what_changed(visit):
    case = stories.unbooked()
    page = visit("operator", at(case))
    reconcile(exchange=[fill("X-2", "U", 50, "10.00", 60)])
    press(page, "w", "1", "Enter")
    expect(page.locator(".missed")).to_contain_text("Quantity: 100 → 150")
    assert fresh(case).status == "open"


def test_an_incident_is_one_decision_with_a_preview_and_each_refusal_reported(visit, cast):
    small = [stories.price_break(name) for name in "ABC"]
    large = stories.large_break()
    cast.second_operator.api.post(f"/api/v1/exceptions/{small[0].id}/actions/", {"action": "claim"})
    page = visit("operator", "/incidents/")
    expect(page.locator("[data-row]")).to_have_count(1)
    visit.check(page)
    press(page, "j", "Enter")
    expect(page.get_by_text("These are one incident")).to_be_visible()
    latecomer = stories.price_break("Z")
    press(page, "*", "w")
    expect(dialog(page).locator(".stat-value")).to_have_text(["2", "1", "1"])
    expect(dialog(page)).to_contain_text("303,510.00")
    visit.check(page)
    press(page, "1", "Enter")
    expect(page.locator("#bulk-report .refusals")).to_contain_text("second-operator holds")
    assert [fresh(case).status for case in (*small, latecomer)] == ["open", "resolved", "resolved", "open"]
    assert fresh(large).proposal["by"] == "operator"


def test_new_exceptions_are_announced_without_moving_rows_and_a_selection_is_acted_on(visit):
    stories.price_break("A")
    second = stories.price_break("B")
    page = visit("operator", "/exceptions/")
    press(page, "j", "j", "x")
    stories.over_fill()
    page.locator("[hx-trigger*=poll]").dispatch_event("poll")
    expect(page.get_by_role("link", name="1 new or changed")).to_be_visible()
    expect(page.locator("[data-row]")).to_have_count(2)
    press(page, "c")
    expect(dialog(page).locator(".stat-value").first).to_have_text("1")
    press(page, "Enter")
    toast(page, "Claimed: 1")
    assert Case.objects.get(owner="operator").id == second.id


def test_a_search_lives_in_the_address_and_can_be_saved(visit):
    stories.price_break("A")
    stories.price_break("B")
    page = visit("operator", "/exceptions/", width=390)
    page.get_by_label("Any id or symbol").fill("X-B")
    press(page, "Enter")
    expect(page.locator("[data-row]")).to_have_count(1)
    press(page, "v")
    page.keyboard.type("Chasing")
    press(page, "Enter")
    toast(page, "Saved the view")
    page.goto("/exceptions/")
    page.locator(".filters").get_by_role("link", name="Chasing").click()
    expect(page).to_have_url(re.compile(r"\?q=X-B$"))


def test_compliance_reads_everything_and_is_offered_nothing_to_change(visit):
    case = stories.price_break()
    page = visit("compliance", "/exceptions/")
    expect(page.locator("main [type=checkbox]")).to_have_count(0)
    page.goto(at(case))
    expect(page.locator(".sentence")).to_be_visible()
    expect(page.locator("main form")).to_have_count(0)
    press(page, "v")
    expect(page.locator("details")).to_contain_text("X-A")
    press(page, "?")
    expect(dialog(page)).to_contain_text("Next exception")
