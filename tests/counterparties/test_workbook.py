import io
import zipfile
from datetime import date, datetime

import pytest

from agents.operations import tier
from counterparties.queries import workbook
from escalation.operations import handling
from journal.errors import Conflict
from tests.books import fill, order, reconcile
from tests.counterparties.desk import downloaded, send, sheets
from tests.escalation import stories
from tests.recon.positions import desk as holdings
from tests.recon.statements.desk import booked, line, load


def everything_in(content):
    archive = zipfile.ZipFile(io.BytesIO(content))
    return b"".join(map(archive.read, archive.namelist())).decode()


def test_it_has_the_trade_both_sides_figures_and_their_own_references(cast):
    ours = [fill("F1", "A", 60, "10.00", 1, account="MAIN"), fill("F2", "A", 40, "10.10", 1, account="MAIN")]
    theirs = [fill("0042", "A", 100, "10.50", 1, account="MAIN", venue_order_id="V-9", fee="1.25")]
    reconcile(orders=[order("A", 1000)], firm=ours, exchange=theirs)
    found = sheets(downloaded(cast))
    [row] = found["Breaks"]
    assert [row[name] for name in ("Break", "Trade date", "Account", "Symbol", "Side")] == [
        *(stories.open_case().id, date(2026, 6, 3), "MAIN", "ACME", "buy")
    ]
    figures = ("Our quantity", "Your quantity", "Our average price", "Your average price", "Your fees")
    assert [row[name] for name in figures] == [100, 100, 10.04, 10.5, 1.25]
    assert [row[name] for name in ("Your trade ids", "Your order ids", "Our order ids")] == ["0042", "V-9", "A"]
    assert [(each["Record"], each["Trade id"], each["Price"]) for each in found["Trades"]] == [
        *(("Ours", "F1", 10), ("Ours", "F2", 10.1), ("Yours", "0042", 10.5))
    ]
    assert found["Trades"][0]["Time (UTC)"] == row["Your first time"] == datetime.fromisoformat("2026-06-03 14:30:01")


def test_it_holds_no_internal_note(cast):
    case = stories.unbooked()
    tier.run()
    case.refresh_from_db()
    suggested = case.suggestion["reason"]
    handling.assign(cast.supervisor.actor, [case.id], cast.operator.name, "SECRET assignment").single()
    handling.comment(cast.operator.actor, [case.id], "SECRET comment").single()
    case.refresh_from_db()
    stories.decide(cast.operator, case, "confirm-break", reason="not-booked", note="SECRET decision")
    text = everything_in(downloaded(cast))
    assert "Missing from our record" in text
    assert [word for word in ("SECRET", "operator", "never booked", suggested, case.key) if word in text] == []


def test_it_holds_nothing_of_another_venue(cast):
    stories.price_break("A")
    other = stories.price_break("ELSEWHERE", venue="XLON")
    assert "ELSEWHERE" not in everything_in(downloaded(cast))
    with pytest.raises(Conflict, match="not an open break with XNYS"):
        workbook.chosen("XNYS", [other.id])


def test_two_sources_of_one_venue_are_each_told_only_their_own_figures(cast):
    reconcile(orders=[order("A", 1000)], firm=[fill("F", "A", 100, "10.00", 1)])
    for source, price in (("north", "10.11"), ("south", "10.22")):
        reconcile(exchange=[fill(f"{source}-1", "A", 100, price, 1)], source=source)
    text = everything_in(downloaded(cast, "XNYS (north)"))
    assert ("north-1" in text, "10.11" in text, "south" in text, "10.22" in text) == (True, True, False, False)


def test_a_clearer_is_told_nothing_of_the_venues_record(cast):
    ours = booked("E1", 100, "10.00", venue_order_id="VENUES-OWN")
    load(firm=[ours], exchange=[{**ours, "price": "10.11"}], clearing=[line("C-77", 100, "10.22")])
    content = downloaded(cast, "NORTH")
    [row] = sheets(content)["Breaks"]
    assert (row["Trade date"], row["Your trade ids"], row["Your average price"]) == (date(2026, 6, 1), "C-77", 10.22)
    assert [word for word in ("10.11", "VENUES-OWN") if word in everything_in(content)] == []
    assert [word for word in ("10.22", "C-77", "NORTH") if word in everything_in(downloaded(cast, "X"))] == []


def test_a_difference_in_positions_gives_both_holdings_and_can_be_sent(cast):
    holdings.load("NORTH", positions="2026-06-01,P1,ACME,90,10,USD", firm_positions="2026-06-01,P1,ACME,100,10,USD")
    [row] = sheets(downloaded(cast, "NORTH"))["Breaks"]
    figures = ("Trade date", "Account", "Symbol", "Our quantity", "Your quantity")
    assert [row[name] for name in figures] == [date(2026, 6, 1), "P1", "ACME", 100, 90]
    assert send(cast, holdings.exception("ACME"), name="NORTH", by_mail=False).breaks == 1


def test_an_over_fill_in_our_own_record_alone_is_not_theirs(cast):
    reconcile(orders=[order("A", 10)], firm=[fill("F", "A", 20, "1", 1)], exchange=[fill("X", "A", 10, "1", 1)])
    assert [row["Break"] for row in sheets(downloaded(cast))["Breaks"]] == [stories.open_case().id]


def test_text_from_a_file_stays_text(cast):
    formula = '=HYPERLINK("http://evil.example")'
    reconcile(orders=[order("@A1", 10)], exchange=[fill(formula, "@A1", 1, "1", 1)])
    content = downloaded(cast)
    assert sheets(content)["Breaks"][0]["Your trade ids"] == formula
    assert "<f>" not in everything_in(content)
