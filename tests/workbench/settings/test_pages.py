from playwright.sync_api import expect

from escalation.queries import policy
from recon.domain.settings import SourceSettings
from recon.queries import settings
from tests.books import configure, fill, order, reconcile


def test_a_tolerance_is_previewed_proposed_and_then_approved_by_another_person(visit):
    reconcile(
        orders=[order("A", 100)], firm=[fill("f", "A", 100, "10.004", 1)], exchange=[fill("x", "A", 100, "10.00", 1)]
    )
    page = visit("supervisor", "/settings/sources/")
    page.keyboard.press("n")
    page.get_by_label("Venue", exact=True).fill("XNYS")
    page.keyboard.press("Enter")
    page.get_by_label("Price decimals").fill("two")
    page.get_by_label("Symbol names").fill('"<b>ACME.N</b>" = "ACME"')
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("form").get_by_role("alert")).to_contain_text("price_decimals")
    page.get_by_label("Price decimals").fill("3")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No exception would change")).to_be_visible()
    page.wait_for_load_state()
    page.get_by_label("Price decimals").fill("2")
    expect(page.get_by_role("button", name="Propose this change")).to_have_count(0)
    page.keyboard.press("Enter")
    expect(page.get_by_text("1 would come out differently")).to_be_visible()
    expect(page.get_by_role("cell", name="<b>ACME.N</b>")).to_be_visible()
    visit.check(page)
    page.get_by_label("Reason").fill("The venue rounds to cents")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Awaiting a supervisor")).to_be_visible()
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)

    second = visit("second-supervisor", "/settings/changes/", dark=True)
    second.keyboard.press("j")
    with second.expect_navigation():
        second.keyboard.press("Enter")
    second.keyboard.press("a")
    expect(second.get_by_text("Approved. It is in force.")).to_be_visible()
    typed = SourceSettings(venue="XNYS", price_decimals=2, symbols={"<b>ACME.N</b>": "ACME"})
    assert settings.in_force().sources == (typed,), "a field that was left alone loosens nothing"


def test_a_lone_supervisor_turns_second_approval_off(visit):
    page = visit("supervisor", "/settings/")
    visit.check(page)
    page.keyboard.press("e")
    page.get_by_label("A second person approves").uncheck()
    page.get_by_role("button", name="Preview").click()
    page.get_by_label("Reason").fill("One-person desk")
    page.keyboard.press("Enter")
    expect(page.get_by_text("There is nobody else on the desk.")).to_be_visible()
    assert not policy.in_force().second_person


def test_a_venues_day_is_written_in_hours_and_minutes_and_an_entry_can_be_removed(cast):
    url = "/settings/sources/venue/?name=XCME"
    shown = cast.operator.client.post(url, {"timezone": "America/Chicago", "end_of_day": "17:00"}).context["lines"]
    assert [line["after"] for line in shown] == ["America/Chicago", "17:00:00"]

    configure(venues={"XCME": {"timezone": "America/Chicago"}})
    shown = cast.operator.client.post(url, {"remove": ""}).context["lines"]
    assert [(line["before"], line["after"]) for line in shown] == [("America/Chicago", "not set")]


def test_a_form_that_is_sent_back_untouched_changes_nothing(visit):
    source = {
        "venue": "XNYS",
        "reading": {"columns": {"qty": "Volume"}, "date_order": "dmy"},
        "id_rules": [{"pattern": r"^GW\d-"}],
        "contract_sizes": {"*": "0.10"},
        "summary_time": "order",
        "heard_between": ["08:00:00", "16:30:00"],
        "due_from": "2026-06-01",
    }
    configure(sources=[source], venues={"XNYS": {"end_of_day": "17:00:00", "window_multiple": 4.5}})
    page = visit("operator", "/settings/sources/")
    visit.check(page)
    for path in (
        "sources/source/?side=exchange&venue=XNYS",
        "sources/venue/?name=XNYS",
        "policy/edit/",
        "policy/thresholds/?name=USD",
    ):
        page.goto(f"/settings/{path}")
        page.get_by_role("button", name="Preview", exact=True).click()
        expect(page.get_by_text("That changes nothing.")).to_be_visible()
