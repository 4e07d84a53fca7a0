from playwright.sync_api import expect

from tests.counterparties.desk import ADDRESS, sheets
from tests.escalation import stories


def test_an_operator_sends_a_queue_to_two_counterparties_and_files_a_reply(visit, smtp, tmp_path):
    case = stories.price_break("A")
    stories.price_break("B", venue="XLON")
    page = visit("operator", "/counterparties/")
    page.get_by_role("button", name="Contacts of XNYS").click()
    page.get_by_role("dialog").get_by_label("E-mail addresses").fill(ADDRESS)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("cell", name=ADDRESS)).to_be_visible()
    visit.check(page)

    page.goto("/exceptions/")
    page.get_by_role("button", name="Select all").click()
    page.get_by_role("button", name="Send to counterparty").click()
    with page.expect_download() as download:
        page.get_by_role("region", name="XLON").get_by_role("button", name="Download the workbook").click()
    assert [row["Our order ids"] for row in sheets(download.value.path().read_bytes())["Breaks"]] == ["B"]
    visit.check(page)

    smtp.refused.add(ADDRESS)
    page.get_by_label("Message to").fill("Please check.")
    page.get_by_role("button", name="Send by e-mail").click()
    expect(page.get_by_text("The e-mail was not sent")).to_be_visible()
    smtp.refused.clear()
    page.get_by_role("button", name="Send by e-mail").click()
    expect(page.get_by_text("1 break sent to XNYS")).to_be_visible()
    assert smtp.received[0][1].get_body().get_content().startswith("Please check.")

    page.goto(f"/exceptions/{case.id}/")
    expect(page.get_by_text("Their answer is due by")).to_be_visible()
    (tmp_path / "reply.eml").write_text("We will correct it.")
    page.get_by_role("button", name="Attach a file").click()
    page.get_by_label("File, of up to").set_input_files(tmp_path / "reply.eml")
    page.get_by_role("button", name="Attach the file").click()
    expect(page.get_by_role("link", name="reply.eml")).to_be_visible()
    expect(page.get_by_text("Their answer is due by")).to_be_hidden()
