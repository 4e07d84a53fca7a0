"""Every download is opened, and adds up to its page."""

import csv
import io
import re
import zipfile
from decimal import Decimal

import pytest
from pypdf import PdfReader
from python_calamine import CalamineWorkbook

from rebates.domain.documents import statements, workbook
from rebates.operations import closing
from tests.rebates.desk import DAY, SUPERVISOR, agree, cancel, deal, partner, programme, send, statement

TOP = "=Север <b>&/北方"


@pytest.fixture
def april(db):
    """March is closed and has since changed. April has a sub-partner, a correction, a tier and a fraction of a cent."""
    agree(
        [programme([("0", "5"), ("100", "7.125")], attribute_to="master")],
        [partner(TOP), partner("leaf", master=TOP), partner("south")],
    )
    send(deal("M1", 10, 0, TOP), deal("S1", 30, 0, "south"))
    closing.close_period(SUPERVISOR, "standard", "2026-03")
    send(deal("M2", 4, 1, "leaf"), cancel("S1"))
    for name, amount in ((TOP, 20), ("south", -150)):
        closing.decide_change(SUPERVISOR, statement(partner=name).id, Decimal(amount), "Late.", approve=True)
    send(deal("A2", "1.01", 41 * DAY, "leaf"), deal("A3", 2, 42 * DAY, TOP), deal("S2", 2, 40 * DAY, "south"))
    send(deal("A1", 100, 40 * DAY, TOP), cancel("A3", 43 * DAY))
    return statement("2026-04", TOP)


def fetch(cast, url):
    response = cast.compliance.client.get(url)
    assert response.status_code == 200
    return response, response.getvalue()


def page_of(cast, shown):
    return " ".join(re.sub("<[^>]*>", " ", fetch(cast, f"/rebates/statements/{shown.id}/")[1].decode()).split())


def document(cast, shown, format):
    return fetch(cast, f"/rebates/statements/{shown.id}/document/?format={format}")[1]


def sheets_of(written):
    book = CalamineWorkbook.from_filelike(io.BytesIO(written))
    return {name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names}


def text_of(written):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(io.BytesIO(written)).pages).split())


def added(cells):
    return sum(Decimal(str(cell)) for cell in cells)


def table(rows, title):
    """Its rows without their empty cells, down to its total."""
    rows = [[cell for cell in row if cell != ""] for row in rows]
    start = rows.index([title]) + 2
    end = next(at for at in range(start, len(rows)) if rows[at][0] in ("Total", "Payable"))
    return rows[start:end], rows[end]


def test_the_page_the_pdf_the_workbook_and_the_csv_agree(cast, april):
    summary = "Earned on this period's deals 507.19625 Correction to March 2026 20.00 Rounding 0.00375 Payable 527.20"
    assert april.total == Decimal("527.20")
    assert summary in page_of(cast, april).replace("&#x27;", "'")
    printed = text_of(document(cast, april, "pdf"))
    assert summary in printed
    assert "=Север <b>&/" in printed and "北方" in printed and "April 2026" in printed
    assert "2026-03 M2 Came after the close 20.00" in printed
    assert "leaf A2 2026-04-12 10:00:00 1.01 100.00 7.125 7.19625" in printed

    sheets = sheets_of(document(cast, april, "xlsx"))
    lines, payable = table(sheets["Summary"], "Summary")
    assert added(row[-1] for row in lines) == added(payable[1:]) == april.total
    for title in ("Tiers", "By sub-partner"):
        rows, total = table(sheets["Summary"], title)
        assert added(row[-1] for row in rows) == added(total[-1:]) == april.earned
    assert [row[:2] for row in sheets["Deals"][1:3]] == [[TOP, "A1"], ["leaf", "A2"]]
    assert added(row[-1] for row in sheets["Deals"][1:3]) == april.earned
    assert [row[1] for row in sheets["Corrections in this period"][1:3]] == ["A2", "A3"]

    rows = list(csv.DictReader(io.StringIO(document(cast, april, "csv").decode())))
    assert added(row["Amount, USD"] for row in rows) == april.total
    assert rows[0]["Introduced by"] == f"'{TOP}"


def test_a_closed_statement_is_downloaded_as_it_was_closed(cast, april):
    march = statement(partner=TOP)
    assert (march.total, march.earned) == (50, 70)
    printed = text_of(document(cast, march, "pdf"))
    assert "Payable 50.00" in printed and "M1" in printed and "M2" not in printed
    assert "Payable 50.00" in page_of(cast, march)
    assert "S1" in text_of(document(cast, statement(partner="south"), "pdf"))


def test_a_shortfall_is_shown_and_the_payout_list_has_totals(cast, april):
    assert "Shortfall carried forward to a later statement 140.00 Payable 0.00" in page_of(
        cast, statement("2026-04", "south")
    )
    response, written = fetch(cast, "/rebates/payouts/?period=2026-04&programme=STANDARD&format=csv")
    assert "payouts-standard-2026-04.csv" in response["Content-Disposition"]
    *rows, total = csv.DictReader(io.StringIO(written.decode()))
    assert added(row["Payable"] for row in rows) == added([total["Payable"]]) == Decimal("527.20")
    for row in (*rows, total):
        assert added(list(row.values())[5:-1]) == Decimal(row["Payable"])
    assert "527.20" in fetch(cast, "/rebates/periods/")[1].decode()


def test_a_periods_zip_has_the_payout_list_and_each_partners_documents(cast, april):
    agree(partners=[partner("South")])
    send(deal("X", 1, 40 * DAY, "South"))
    archive = zipfile.ZipFile(io.BytesIO(fetch(cast, "/rebates/payouts/?period=2026-04&format=zip")[1]))
    names = archive.namelist()
    assert len({name.casefold() for name in names}) == 8 and not any("/" in name for name in names)
    _, total = table(sheets_of(archive.read("payouts-standard-2026-04.xlsx"))["Summary"], "Payable in USD")
    assert "Total in USD: 532.20" in text_of(archive.read("payouts-standard-2026-04.pdf"))
    books = [sheets_of(archive.read(name)) for name in names[2:] if name.endswith("xlsx")]
    assert added(table(book["Summary"], "Summary")[1][-1] for book in books) == added(total[-1:]) == Decimal("532.20")


def test_a_long_statement_is_printed_by_day_and_goes_on_to_another_sheet(cast, standard, monkeypatch):
    monkeypatch.setattr(statements, "MOST_ROWS_PRINTED", 4)
    monkeypatch.setattr(workbook, "ROWS_ON_A_SHEET", 4)
    send(*(deal(f"d{n}", 1, n // 3 * DAY) for n in range(6)))
    assert "north 2026-03-02 3 3.00 15.00 north 2026-03-03 3 3.00 15.00 Total 6" in text_of(
        document(cast, statement(), "pdf")
    )
    sheets = sheets_of(document(cast, statement(), "xlsx"))
    assert [row[1] for row in sheets["Deals"][1:] + sheets["Deals 2"][1:3]] == [f"d{n}" for n in range(6)]


def test_amounts_have_their_currencys_decimals(cast, db):
    agree([programme([("0", "500")], currency="JPY")], [partner()])
    send(deal("A", 3))
    for text in (page_of(cast, statement()), text_of(document(cast, statement(), "pdf"))):
        assert "Payable 1,500 " in text and "500.00" not in text


def test_a_statement_shows_only_the_crossings_that_stand(cast, standard):
    send(deal("A", 99), deal("B", 2, 1), deal("C", 200, 2))
    send(cancel("B", 3))
    assert re.findall(r"From 100 lots (\w) 2026", page_of(cast, statement())) == ["C"]


def test_a_deals_page_explains_its_rate(cast, standard):
    send(deal("earlier", 98, -DAY), deal("B", 4, 1))
    send(deal("A", 3))
    assert (
        "north had 101 lots in 2026-03 before this deal, in the tier from 100 lots that deal A reached, so it earns "
        "7.00 USD a lot, or 28.00 USD; it was first accrued at 5.00 USD a lot, and corrected because the earlier deal "
        "A arrived after it."
    ) in fetch(cast, "/rebates/deal/?id=b")[1].decode()
    assert "it reached 100 lots itself, so later deals earn 7.00 USD" in fetch(cast, "/rebates/deal/?id=A")[1].decode()
