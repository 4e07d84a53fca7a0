import re

import pytest
from django.utils.html import strip_tags
from playwright.sync_api import expect

from tests.recon.statements.desk import TUESDAY, booked, line, load, still_open

FILLS = [booked("F1", 300, "250.10", "A", account="P1"), booked("F2", 200, "250.12", "A", "15:01:00", account="P1")]
AT_VENUE = [fill | {"exec_id": "E" + fill["exec_id"][1:]} for fill in FILLS]
FIRST = line("R1", 300, "250.10", account="P1")


def text_of(cast, path):
    response = cast.operator.client.get(path)
    assert response.status_code == 200
    return re.sub(r"\s+", " ", strip_tags(response.content.decode().replace("<", " <")))


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("lines", "sentence", "mending"),
    [
        (
            [FIRST],
            "We booked a buy of 200 ACME at 250.12 in P1, and the statement of NORTH for 2026-06-01 lacks it.",
            "cancel a buy of 200 ACME at 250.12.",
        ),
        (
            [FIRST, line("R2", 200, "250.12", account="P2")],
            "on 2026-06-01, but NORTH shows it in P2.",
            "move it to P2.",
        ),
        (
            [FIRST, line("R2", 200, "250.12", TUESDAY, account="P1")],
            "but NORTH shows it on 2026-06-02.",
            "date it 2026-06-02.",
        ),
        (
            [line("R", 500, "250.20", account="P1")],
            "they differ in price",
            "cancel a buy of 500 ACME at 250.108, and book a buy of 500 ACME at 250.20.",
        ),
        ([line("R", 550, "250.1082", account="P1")], "they differ in quantity", "book a buy of 50 ACME at 250.1102."),
    ],
)
def test_the_page_says_what_differs_and_which_trade_would_mend_it(cast, lines, sentence, mending):
    load(firm=FILLS, exchange=AT_VENUE, clearing=lines)
    page = text_of(cast, f"/exceptions/{still_open()[0].id}/")
    assert sentence in page
    assert f"To mend our books: {mending}" in page
    assert "NORTH Differs" in page and "X Differs" not in page


@pytest.mark.django_db
def test_the_firm_is_the_odd_one_out_where_both_other_records_agree(cast):
    load(firm=FILLS[:1], exchange=AT_VENUE, clearing=[line("R", 500, "250.108", account="P1")])
    assert "Our books Odd one out" in text_of(cast, f"/exceptions/{still_open()[0].id}/")


@pytest.mark.django_db
def test_today_shows_each_clearer_and_its_late_statements(cast):
    load(firm=[FILLS[0], booked("F3", 1, "9", day=TUESDAY, account="P1")], clearing=[FIRST])
    assert re.search(r"NORTH P1 2026-06-01 came .* ago Late 2026-06-02", text_of(cast, "/"))


def test_an_operator_matches_a_fill_with_a_line_under_another_symbol(visit):
    small = [booked("F1", 3, "25.10", account="P1"), booked("F2", 2, "25.12", account="P1")]
    load(
        firm=small, clearing=[line("R1", 3, "25.10", account="P1"), line("R2", 2, "25.12", account="P1", symbol="ZED")]
    )
    page = visit("operator", f"/exceptions/{still_open()[0].id}/")
    expect(page.get_by_label("Each record")).to_contain_text("Total, and average")
    page.keyboard.press("m")
    expect(page.get_by_label("Fill R2")).to_be_checked()
    page.get_by_role("dialog").get_by_role("button", name="Match").click()
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert still_open() == []
