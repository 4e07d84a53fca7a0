"""Every figure that is a link opens exactly the rows that it counts."""

import json
import re
from datetime import timedelta
from decimal import Decimal
from html import unescape

import pytest
from playwright.sync_api import expect

from journal import queries
from journal.models import Batch
from tests.books import fill, order, reconcile
from tests.escalation import stories

DAY = "/?day=2026-06-03"


@pytest.fixture
def books(cast):
    """A fill in every state, exceptions of every class, two currencies and none."""
    stories.decide(cast.operator, stories.price_break("WRITTEN-OFF"), "write-off", reason="immaterial")
    stories.price_break("OPEN", symbol="BETA")
    stories.over_fill()
    both = [fill("M", "M", 10, "10.00", 1), fill("V", "M", 5, "10.00", 2)]
    bust = fill("VB", "M", 5, "10.00", 3, action="bust", ref_exec_id="V")
    reconcile(orders=[order("M", 100)], firm=[*both, bust], exchange=[*both, both[0], bust])
    reconcile(
        exchange=[fill("N", "N", 7, "3.00", 4, currency=""), fill("L", "L", 9, "2.00", 4, venue="XLON", currency="GBP")]
    )
    reconcile(orders=[order("W", 5, venue="XPAR")], firm=[fill("W", "W", 5, "1.00", 5, venue="XPAR")], complete=False)


def words(html):
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", html)).split())


def links(client, path):
    """Each link to a list of fills or exceptions in the page's body, with its text and that of its table row."""
    body = client.get(path).content.decode().partition('class="page-body')[2]
    for link in re.finditer(r'<a [^>]*href="(/(?:fills|exceptions)/[^"]*)"[^>]*>(.*?)</a>', body, re.DOTALL):
        rest_of_row = body[link.end() :].partition("</tr>")[0]
        yield unescape(link[1]), words(link[2]), words(rest_of_row)


def rows_behind(client, url):
    return client.get(url).context["page"].rows


def test_each_linked_count_on_today_is_the_length_of_its_list(books, cast):
    client, counted = cast.compliance.client, {}
    for url, text, rest_of_row in links(client, DAY):
        rows = rows_behind(client, url)
        if "%" in text:
            live = rows_behind(client, url.replace("state=matched", "state=live"))
            assert float(re.search(r"([\d.]+)%", text)[1]) == pytest.approx(100 * len(rows) / len(live), abs=0.1), url
            assert " of " not in text or f"{len(rows)} of {len(live)} fills" in text
        else:
            is_label = "currency=" in url or "older=" in url
            assert int(re.search(r"\d+", rest_of_row if is_label else text)[0]) == len(rows), url
        counted[url] = len(rows)
    assert counted["/fills/?day=2026-06-03&state=matched"] == 4
    assert counted["/fills/?day=2026-06-03&state=closed"] == 2
    assert counted["/fills/?day=2026-06-03&venue=XNYS&state=live"] == 9
    assert counted["/exceptions/?currency=%28not%20given%29"] == 1


def test_a_loaded_files_counts_open_the_exceptions_at_its_own_venues(books, cast):
    reconcile(exchange=[fill(venue, "GHOST", 1, "1.00", 9, venue=venue) for venue in ("XAMS", "XBRU")])
    client = cast.compliance.client
    [(url, text, _)] = links(client, f"/files/{Batch.objects.filter(name='exchange.csv').latest('id').id}/")
    assert (text, len(rows_behind(client, url))) == ("2 unknown-key", 2)


def test_a_list_of_fills_says_how_many_it_has(books, cast):
    for query in ("", "state=live", "state=void&venue=XNYS", "day=2026-06-03&state=duplicate"):
        shown = cast.compliance.client.get(f"/fills/?{query}").context
        assert shown["total"] == len(shown["page"].rows) > 0


@pytest.mark.parametrize("path", [DAY, "/risk/"])
def test_each_amount_at_risk_opens_a_list_that_adds_up_to_it(books, cast, path):
    client = cast.compliance.client
    shown = client.get(path).context
    lines = shown["today"].risk if path == DAY else shown["page"].rows
    urls = [url for url, *_ in links(client, path) if "currency=" in url]
    assert len(lines) >= 3
    for line, url in zip(lines, urls, strict=True):
        opened = client.get(url)
        [totals], rows = opened.context["totals"], opened.context["page"].rows
        assert totals.items() <= line.items()
        assert totals["net_cash"] == sum((case.cash for case in rows if case.kind != "over-fill"), Decimal(0))
        assert ("Net position" in opened.content.decode()) == (path == "/risk/")


@pytest.mark.parametrize(
    ("later", "band", "report_column", "is_overdue"),
    [
        (timedelta(minutes=20), "15 min to 1 h", "under_1_hour", False),
        (timedelta(hours=23), "4 to 24 h", "1_to_24_hours", False),
        (timedelta(days=2), "1 to 5 days", "1_to_7_days", True),
        (timedelta(days=8), "Over 5 days", "over_7_days", True),
    ],
)
def test_an_exception_ages_alike_on_today_in_the_queues_and_in_the_report(
    cast, monkeypatch, later, band, report_column, is_overdue
):
    case, client = stories.price_break(), cast.compliance.client
    real_now = queries.now
    monkeypatch.setattr(queries, "now", lambda: real_now() + later)
    ages = {text: url for url, text, _ in links(client, "/") if "older=" in url}
    today = client.get("/").context["today"]
    assert [age.name for age in today.ages if age.count] == [band]
    assert [name for name, url in ages.items() if rows_behind(client, url) == [case]] == [band]
    assert today.overdue == len(rows_behind(client, "/exceptions/?queue=overdue")) == is_overdue
    report = b"".join(cast.compliance.api.get("/api/v1/reports/ageing/").streaming_content)
    assert (json.loads(report)[report_column], json.loads(report)["overdue"]) == (1, is_overdue)


def test_today_goes_on_refreshing_under_the_keyboard_and_keeps_the_place(visit):
    stories.price_break("A")
    page = visit("operator", DAY)
    page.wait_for_load_state()
    page.keyboard.press("j")
    stories.price_break("B")
    expect(page.get_by_role("link", name="Open exceptions")).to_contain_text("2")
    expect(page.locator("tr.current").get_by_role("link", name="USD")).to_be_focused()
