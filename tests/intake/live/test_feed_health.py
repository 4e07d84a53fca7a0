import re
from datetime import UTC, datetime, time
from html import unescape

import pytest
from playwright.sync_api import expect

from escalation.queries import cases
from intake.models import Alert
from intake.operations import watchdog
from intake.queries import clocks, health
from journal import queries
from journal.models import Entry
from recon.domain.calendars import calendar_of
from recon.domain.settings import SourceSettings
from recon.domain.silence import is_silent
from recon.models import Outage
from tests import books
from tests.books import fill, order, sample

SILENT = "the XNYS exchange feed is silent"


def look():
    for _ in range(2):
        watchdog.check_exceptions_and_feeds(queries.now())
        watchdog.check_the_rest(queries.now())


def alerts(kind):
    return list(Alert.objects.filter(kind=kind).order_by("id").values_list("text", flat=True))


def routes():
    return [case.route for case in cases.still_open()]


def fills(prefix, names="ABC"):
    return [fill(prefix + name, name, "100", "10.00", 1) for name in names]


@pytest.fixture
def outage(desk):
    desk.send(exchange=[], orders=[order(name, "100") for name in "ABC"], firm=fills("F"))
    desk.wait(60)
    look()
    return desk


def test_an_outage_is_one_incident_that_skips_the_agent_and_closes_on_replay(outage):
    assert routes() == [SILENT] * 3
    assert {(case.tier, case.awaits) for case in cases.still_open()} == {("human", None)}
    assert len(alerts("silent-feed")) == 1
    assert [(feed.state, feed.held) for feed in health.overview().feeds] == [("silent", 3), ("live", 0)]

    outage.send(exchange=fills("E"))
    look()
    assert routes() == []
    assert Outage.objects.get().ended_at
    assert len(alerts("silent-feed")) == 1
    assert list(Entry.objects.filter(kind__startswith="feed.").values_list("kind", flat=True).order_by("seq")) == [
        "feed.silent",
        "feed.recovered",
    ]


def test_what_a_replay_does_not_explain_takes_the_ordinary_route(outage):
    outage.send(exchange=fills("E", "AB"))
    look()
    assert routes() == [SILENT]
    outage.wait(31)
    look()
    assert books.exceptions() == ["missing-pair no-exchange-fill"]
    assert cases.still_open().get().tier == "agent"
    assert Outage.objects.get().ended_at


def test_a_feed_that_speaks_without_the_fill_is_not_silent(desk):
    desk.send(orders=[order("A", "100")], firm=fills("F", "A"), exchange=[])
    desk.wait(60)
    look()
    assert len(routes()) == 1
    assert SILENT not in routes()
    assert alerts("silent-feed") == []


def test_all_that_a_silent_feed_has_caused_is_one_incident_however_far_apart(outage, cast):
    outage.send(orders=[order("D", "100")], firm=[fill("FD", "D", "100", "10.00", 7200)])
    outage.wait(60)
    look()
    [incident] = cast.operator.api.get("/api/v1/incidents/").json()
    assert (incident["silent_feed"], incident["count"]) == (SILENT, 4)
    assert len(cast.operator.api.get(f"/api/v1/exceptions/?{incident['matching']}").json()["results"]) == 4


def test_a_quiet_desk_has_no_outage(desk):
    desk.send(orders=[order("A", "100")], exchange=fills("E", "A"), firm=fills("F", "A"))
    desk.wait(3600)
    look()
    assert not Outage.objects.exists()


def test_the_firms_silence_holds_the_fills_of_the_orders_that_it_never_sent(desk):
    desk.send(firm=[], exchange=fills("E", "A"))
    desk.wait(60)
    look()
    desk.send(exchange=fills("E", "B"))
    assert cases.still_open().get(unknown_id="B").route == "the XNYS trading-system feed is silent"


def test_an_outage_of_the_firms_feed_is_one_incident_and_feeds_counts_it_all(desk, cast):
    desk.send(orders=[order("A", "100")], exchange=fills("E", "ABC"))
    desk.wait(60)
    look()
    assert books.exceptions() == ["missing-pair no-firm-fill", *["unknown-key unregistered"] * 2]
    assert [incident["count"] for incident in cast.operator.api.get("/api/v1/incidents/").json()] == [3]
    link = re.search(r'href="([^"]+)">3 exceptions', cast.operator.client.get("/feeds/").content.decode())
    assert cast.operator.client.get(unescape(link[1])).context["total"] == 3


def test_an_open_feeds_page_shows_an_outage_as_it_begins(visit, desk):
    desk.send(exchange=[], orders=[order("A", "100")], firm=fills("F", "A"))
    page = visit("operator", "/feeds/")
    expect(page.get_by_role("row", name="XNYS Exchange").first).to_contain_text("Live")
    desk.wait(60)
    look()
    expect(page.get_by_role("row", name="XNYS Exchange").first).to_contain_text("Silent")


@pytest.mark.parametrize(
    ("now", "silent"),
    [
        ("2026-03-02T23:00:10", False),  # Its hours have only just begun.
        ("2026-03-02T23:01:00", True),
        ("2026-03-03T20:00:00", True),  # They run past midnight.
        ("2026-03-03T22:30:00", False),
        ("2026-03-07T23:30:00", False),  # Saturday.
        ("2026-12-25T23:30:00", False),  # Christmas Day.
    ],
)
def test_a_feed_with_stated_hours_must_be_heard_in_them(now, silent):
    source = SourceSettings(heard_between=(time(17), time(16)))
    heard_at, now = datetime(2026, 3, 1, tzinfo=UTC), datetime.fromisoformat(now + "Z")
    assert is_silent(heard_at, None, now, source, "America/Chicago", calendar_of("XCME")) == silent


def test_a_missed_statement_is_an_alert_until_it_comes(desk):
    books.reconcile(orders=[order("A", "100")], firm=fills("F", "A"), complete=False)
    look()
    assert (len(health.overview().expected), alerts("missed-statement")) == (1, [])
    desk.wait(4 * 86400)
    look()
    [text] = alerts("missed-statement")
    assert "XNYS exchange statement for 2026-06-03" in text
    assert len(health.overview().missed) == 1
    books.reconcile(exchange=fills("E", "A"), complete=False)
    assert health.overview().missed == []


def test_over_fills_and_overdue_items_are_each_told_once_a_venue(desk):
    books.reconcile(orders=[order(name, "60") for name in "ABC"], firm=fills("F"), exchange=fills("E"))
    look()
    assert (alerts("over-fill"), alerts("overdue")) == (["Over-filled on XNYS: ACME A, ACME B, ACME C."], [])
    desk.wait(3600)
    look()
    assert (len(alerts("over-fill")), len(alerts("overdue"))) == (1, 1)


@pytest.mark.parametrize(
    ("samples", "state"),
    [
        ([], "assumed"),
        ([sample("0.001", 0)], "measured"),
        ([sample("0.001", -7200)], "stale"),
        ([sample("60", 0)], "above-ceiling"),
    ],
)
def test_a_clock_is_flagged_when_its_sample_is_stale_or_above_the_ceiling(db, samples, state):
    books.reconcile(orders=[order("A", "100")], clock=samples)
    books.reconcile(firm=fills("F", "A"))
    assert [clock.state for clock in clocks.latest()] == [state]


def test_skew_is_measured_from_matched_pairs_against_their_window(db):
    late = [fill("E", "A", "100", "10.00", "1.002")]
    books.reconcile(orders=[order("A", "100")], firm=fills("F", "A"), exchange=late, clock=[sample("0.001", 0)])
    assert [(skew, window) for _, skew, window in clocks.skew("XNYS")] == [(2000, 3001)]
