from playwright.sync_api import expect

from intake.operations import uploads, withdrawal
from intake.queries import loaded, quarantine
from tests import books
from tests.intake.files.desk import BLOTTER, STATEMENT, load_the_day


def drop(page, **texts):
    files = [{"name": f"{name}.csv", "mimeType": "text/csv", "buffer": text.encode()} for name, text in texts.items()]
    page.get_by_label("Drop your blotter").set_input_files(files)


def test_a_new_user_drops_two_files_answers_what_is_asked_and_lands_on_the_result(visit):
    page = visit("operator", "/files/")
    drop(page, blotter=BLOTTER, statement=STATEMENT)
    blotter = page.get_by_role("region", name="blotter.csv")
    expect(page.get_by_role("region", name="statement.csv")).to_contain_text("Read as csv: 3 rows")
    labels = {
        "Symbol": "Stock",
        "Side": "Way",
        "Qty": "Done",
        "Price": "Paid",
        "Time": "When",
        "Client order id": "Ticket",
    }
    # With no wait between them, so that most are made while the rows are being shown again.
    for label, header in labels.items():
        blotter.locator(".columns").get_by_label(label, exact=True).select_option(header)
    expect(blotter).to_contain_text("name the venue under “Venue”")
    blotter.get_by_label("Venue", exact=True).first.fill("XNYS")
    blotter.get_by_label("Time zone").fill("America/New_York")
    blotter.get_by_label("Source").first.fill("blotter")
    expect(blotter).to_contain_text("can be read in more than one way")
    blotter.get_by_label("Dates", exact=True).select_option("Day first")
    expect(blotter).to_contain_text("2 rows, and 1 that would be quarantined")
    visit.check(page)

    page.get_by_label("We have no order file").check()
    page.get_by_role("button", name="Load").click()
    expect(page.get_by_role("link", name="1 unknown-key")).to_be_visible()
    visit.check(page)

    page.get_by_role("link", name="1", exact=True).click()
    page.get_by_role("link", name="blotter.csv, line 4").click()
    page.get_by_label("Qty").fill("-20")
    page.get_by_role("button", name="Send again").click()
    expect(page.get_by_text("It still cannot be read")).to_contain_text("qty is negative")
    visit.check(page)
    page.get_by_label("Qty").fill("20")
    page.get_by_role("button", name="Send again").click()
    expect(page.get_by_text("The correction of line 4 awaits a second person")).to_be_visible()
    colleague = visit("second-operator", page.url)
    colleague.keyboard.press("a")
    colleague.get_by_role("button", name="Approve it").click()
    expect(colleague.get_by_text("Nothing waits for a second person")).to_be_visible()
    assert books.exceptions() == []


def test_a_large_upload_shows_its_progress_until_a_worker_has_loaded_it(visit, tieout, database_url, monkeypatch):
    monkeypatch.setattr(uploads, "AT_ONCE_BYTES", 0)
    page = visit("operator", "/files/")
    drop(page, statement=STATEMENT)
    page.get_by_role("button", name="Load").click()
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    visit.check(page)
    env = {"TIEOUT_DATABASE_URL": database_url}
    parts = [tieout.start("worker", "upkeep", env=env), tieout.start("scheduler", env=env)]
    try:
        expect(page.get_by_role("link", name="3 unknown-key")).to_be_visible(timeout=90_000)
    finally:
        for part in parts:
            part.terminate()
            part.wait()


def test_rows_are_dismissed_and_a_file_is_withdrawn_each_with_a_reason(visit, cast):
    load_the_day(cast.operator.actor)
    page = visit("operator", "/files/quarantine/")
    page.get_by_label("Tick every row").check()
    page.keyboard.press("d")
    page.get_by_label("Reason").fill("<b>A test ticket</b>")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Dismissed 1 row.")).to_be_visible()
    page.goto(f"/files/quarantine/{quarantine.rows().get().id}/")
    expect(page.get_by_text("“<b>A test ticket</b>”")).to_be_visible()

    withdrawal.withdraw(cast.supervisor.actor, loaded.file_called("statement.csv").id, "It is old")
    page.goto("/files/")
    page.get_by_role("link", name="statement.csv").click()
    expect(page.get_by_text("proposes to withdraw this file")).to_be_visible()
    page.get_by_role("button", name="Withdraw w").click()
    page.get_by_label("Reason").fill("Last week's")
    page.keyboard.press("Enter")
    expect(page.get_by_text("proposal to withdraw statement.csv. “Last week's”")).to_be_visible()
    assert books.exceptions() == ["missing-pair no-exchange-fill"] * 2
