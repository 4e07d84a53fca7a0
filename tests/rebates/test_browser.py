from pathlib import Path

from playwright.sync_api import expect
from pypdf import PdfReader

from rebates.models import Hold
from rebates.operations import checking
from tests.rebates import metatrader
from tests.rebates.desk import DAY, STANDARD_TOML, agree, amounts, as_csv, deal, partner, programme, send, statement

MARKUP = "<b>A&B/../?</b>"


def upload(page, kind, name, written):
    page.goto("/files/")
    page.get_by_label("Drop your blotter").set_input_files({"name": name, "mimeType": "text/plain", "buffer": written})
    expect(page.get_by_label("It holds")).to_have_value(kind)
    page.get_by_role("button", name="Load").click()


def test_a_supervisor_uploads_a_month_closes_it_and_approves_a_late_correction(visit):
    page = visit("supervisor", "/rebates/")
    expect(page.get_by_text("No partners yet")).to_be_visible()
    page.keyboard.press("u")
    page.wait_for_url("**/files/")
    upload(page, "programme", "standard.toml", b"name = ")
    expect(page.get_by_text("standard.toml: it is not TOML")).to_be_visible()
    upload(page, "programme", "standard.toml", STANDARD_TOML.encode())
    upload(page, "partners", "partners.csv", as_csv([partner(MARKUP)]))
    upload(page, "deals", "deals.csv", as_csv([deal("earlier", 94, -DAY, MARKUP), deal("B", 4, 1, MARKUP)]))
    expect(page.get_by_text("2 deals")).to_be_visible()

    page.get_by_role("link", name="Rebates").first.click()
    expect(page.get_by_text("2 lots to 7.00")).to_be_visible()
    visit.check(page)
    page.get_by_role("link", name=MARKUP).click()
    expect(page.locator(".chart canvas")).to_be_visible()
    visit.check(page)

    page.get_by_role("link", name="Rebates").first.click()
    page.get_by_role("link", name="Periods").click()
    page.once("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Close 2026-03").click()
    expect(page.get_by_text("2026-03 is closed")).to_be_visible()
    send(deal("A", 7, 0, MARKUP))
    page.reload()
    page.get_by_role("link", name="1 closed statement").click()
    page.get_by_role("link", name="2026-03").click()
    expect(page.get_by_text("+43.00 USD").first).to_be_visible()
    page.get_by_role("link", name="How this was checked").click()
    page.get_by_role("link", name="Show 1 corrections").click()
    expect(page.locator("#postings tbody tr")).to_have_count(1)
    expect(page.locator("#postings tbody")).to_contain_text("+8.00")
    with page.expect_download() as saved:
        page.get_by_role("link", name="CSV").click()
    assert len(Path(saved.value.path()).read_text().splitlines()) == 3
    visit.check(page)
    page.keyboard.press("a")
    page.get_by_label("Reason").fill("The platform sent it late.")
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_text("It is paid in 2026-04")).to_be_visible()
    assert statement("2026-04", MARKUP).total == 43


def test_a_metatrader_report_goes_from_upload_to_statement_and_a_mistyped_rate_is_corrected(visit):
    page = visit("supervisor", "/rebates/programmes/")
    page.get_by_role("link", name="New programme").click()
    page.get_by_label("Name").fill("gold")
    for label, typed in (("1, rate", "50"), ("2, from", "100"), ("2, rate", "7")):
        page.get_by_label(f"Tier {label}").fill(typed)
    page.keyboard.press("Enter")
    expect(page.get_by_text("gold, from the beginning: USD a lot: 50 from 0 lots, 7 from 100 lots")).to_be_visible()
    visit.check(page)
    page.get_by_role("button", name="Store").click()
    page.get_by_role("link", name="Partners").click()
    page.get_by_role("link", name="New partner").click()
    page.get_by_label("Name").fill("north")
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Store").click()

    page.goto("/files/")
    report = {"name": "ReportHistory-5001.html", "mimeType": "text/html", "buffer": metatrader.report()}
    page.get_by_label("Drop your blotter").set_input_files(report)
    expect(page.get_by_text("say whose deals these are under “Partner”")).to_be_visible()
    page.get_by_role("textbox", name="Partner").fill("north")
    page.get_by_label("Time zone").fill("Europe/Athens")
    page.keyboard.press("Tab")
    expect(page.get_by_text("Read as metatrader-5: 4 rows")).to_be_visible()
    visit.check(page)
    page.get_by_role("button", name="Load").click()
    expect(page.get_by_text("4 deals, 1 balance row")).to_be_visible()
    page.get_by_role("link", name="See the statements").click()
    expect(page.get_by_text("6,001.75")).to_be_visible()

    page.get_by_role("link", name="Programmes").click()
    page.get_by_role("link", name="Change or correct gold").click()
    page.get_by_label("Tier 1, rate").fill("5")
    page.get_by_label("These terms apply").select_option("In place of those from the beginning")
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_text("north, gold 2026-03: earns 601.75 USD in place of 6,001.75.")).to_be_visible()
    page.get_by_label("Reason").fill("A zero too many.")
    page.get_by_role("button", name="Propose the correction").click()
    second = visit("second-supervisor", "/rebates/")
    second.get_by_role("link", name="It waits for a second supervisor").click()
    expect(second.get_by_text("earns 601.75 USD")).to_be_visible()
    second.get_by_role("button", name="Approve").first.click()
    second.get_by_role("button", name="Approve it").click()
    expect(second.get_by_text("Approved: correct the rebate terms of gold")).to_be_visible()

    page.goto(f"/rebates/statements/{statement().id}/")
    with page.expect_download() as saved:
        page.get_by_role("link", name="PDF").click()
    assert saved.value.suggested_filename == "statement-north-gold-2026-03.pdf"
    assert "Payable: 601.75 USD" in PdfReader(saved.value.path()).pages[0].extract_text()


def test_a_supervisor_works_through_the_held_rows(visit):
    agree([programme()], [partner()])
    send(deal("A", 1), deal("A", 2), deal("B", 1, partner="south"), deal("C", 1, partner="south"), deal("D", "many"))
    send(deal("E", 1, partner="west"))
    page = visit("supervisor", "/rebates/held/", dark=True)
    visit.check(page)
    page.get_by_role("link", name="A", exact=True).click()
    page.get_by_role("button", name="Decide").click()
    page.get_by_label("Reason").fill("The platform amended it.")
    page.keyboard.press("Enter")  # It decides nothing.
    visit.check(page)
    page.get_by_role("button", name="Replace the earlier deal").click()
    page.get_by_role("link", name="south was not a partner").click()
    page.get_by_role("button", name="Dismiss", exact=True).click()
    page.get_by_label("Reason").fill("Direct clients.")
    page.get_by_role("button", name="Dismiss all 2").click()
    expect(page.get_by_text("Dismissed 2 rows")).to_be_visible()
    checking.catch_up()
    assert (amounts(), Hold.objects.get().cause) == ({"A": "10"}, "unknown-partner")

    page.get_by_role("link", name="Dismissed").click()
    page.get_by_label("Select this page").check()
    page.get_by_role("button", name="Restore", exact=True).click()
    page.get_by_label("Reason").fill("They are ours after all.")
    visit.check(page)
    page.get_by_role("button", name="Restore those selected").click()
    expect(page.get_by_text("Restored. Each")).to_be_visible()
    checking.catch_up()
    assert Hold.objects.count() == 3

    operator = visit("operator", "/rebates/held/", width=420)
    expect(operator.get_by_text("of deals or partners could not be read")).to_be_visible()
    expect(operator.get_by_role("button", name="Dismiss")).to_have_count(0)
    operator.get_by_role("link", name="Programmes").click()
    expect(operator.get_by_text("In force")).to_be_visible()
