"""What did we know, who decided what, and has anything been changed since? Without an engineer."""

import re
from datetime import timedelta

from playwright.sync_api import expect

from compliance import tasks
from journal import queries
from journal.domain import packs
from tests.books import VENUE, fill, reconcile
from tests.commands import eventually
from tests.compliance.desk import DAY, sql, triggers_off
from tests.escalation import stories


def go(page, name):
    page.get_by_role("navigation", name="Main").get_by_role("link", name=name, exact=True).click()
    expect(page.get_by_role("heading", name=name, level=1)).to_be_visible()


def test_the_officers_journey(visit, cast):
    case = stories.price_break()
    while_open = queries.now().replace(microsecond=0) + timedelta(seconds=1)
    eventually(lambda: queries.now() > while_open)
    stories.decide(cast.operator, case, "write-off", reason="immaterial", note="<b>Five dollars</b>")
    page = visit("compliance", "/trail/")

    page.get_by_label("By").select_option("operator")
    expect(page.locator("tbody tr")).to_have_count(1)
    expect(page.locator("tbody")).to_contain_text(f"exception {case.id}, worth 1,005 USD")
    expect(page.locator("tbody")).to_contain_text("<b>Five dollars</b>")
    visit.check(page)

    page.get_by_role("link", name="Story").click()
    expect(page.locator(".timeline")).to_contain_text("Raised: exception")
    page.get_by_text("Original rows").last.click()
    expect(page.locator(".timeline")).to_contain_text("XNYS,ACME,buy,100,10.05")
    visit.check(page)

    go(page, "As of")
    expect(page.get_by_text("No exceptions were open")).to_be_visible()
    page.get_by_label("Known at").fill(f"{while_open:%Y-%m-%dT%H:%M:%S}".removesuffix(":00"))
    page.get_by_label("Known at").press("Enter")
    expect(page.locator("tbody")).to_contain_text("1,005.00")
    visit.check(page)
    page.get_by_role("link", name="Fills and matches").click()
    expect(page.locator("tbody .badge")).to_have_text(["Exception", "Exception"])
    visit.check(page)

    go(page, "Reports")
    page.get_by_role("link", name="Overrides").click()
    with page.expect_download() as report:
        page.get_by_role("link", name="CSV").click()
    assert "wrote off a difference" in report.value.path().read_text()
    visit.check(page)

    go(page, "Audit")
    page.get_by_role("button", name="Export a pack").click()
    with page.expect_download() as pack:
        page.get_by_role("button", name="Download the pack").click()
    with pack.value.path().open("rb", buffering=0) as file:
        assert packs.verify(file).made_by == "compliance"
    page.keyboard.press("Escape")

    def verified():
        page.get_by_role("button", name="Verify now").click()
        expect(page.get_by_text("has been asked for")).to_be_visible()
        tasks.verify_if_due()
        expect(page.get_by_text("has been asked for")).to_be_hidden()
        return page.locator("#verdict")

    expect(verified()).to_contain_text("Whole.")
    with queries.snapshot(), triggers_off(["recon_childfill"]):
        sql("UPDATE recon_childfill SET price = 10.00")
    expect(verified()).to_contain_text(
        re.compile(r"Not whole\. Batch \d+ \(exchange\.csv\) has been altered in recon_childfill")
    )


def test_two_supervisors_sign_off_a_day_and_a_bust_marks_it(visit):
    case = stories.price_break()
    first = visit("supervisor", "/sign-off/")
    first.get_by_role("link", name=VENUE).click()
    first.get_by_label("Note").fill("A quiet day.")
    first.get_by_role("button", name="Sign off the day").click()
    expect(first.locator("form").get_by_role("alert")).to_contain_text("needs a reason")
    expect(first.get_by_label("Note")).to_have_value("A quiet day.")
    visit.check(first)
    first.get_by_label(f"Why exception {case.id} stays open").fill("Queried with the venue.")
    first.get_by_role("button", name="Sign off the day").click()
    expect(first.locator(".page-head")).to_contain_text("Awaiting approval")
    expect(first.get_by_role("button", name="Approve")).to_have_count(0)

    second = visit("second-supervisor", f"/sign-off/{DAY}/{VENUE}/")
    expect(second.get_by_text("Queried with the venue.")).to_be_visible()
    second.get_by_role("button", name="Approve").click()
    expect(second.locator(".page-head")).to_contain_text("Signed off")

    reconcile(exchange=[fill("B", "A", 100, "10.05", 86400 * 3, action="bust", ref_exec_id="X-A")])
    go(first, "Sign-off")
    expect(first.locator("tbody")).to_contain_text("Changed since sign-off")
