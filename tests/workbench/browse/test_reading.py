import io
from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from escalation.operations import settling
from journal import originals as stored_originals
from journal.domain.time import DAY_US, day_start_us, to_us
from recon.models import ChildFill
from recon.operations import ingest
from recon.queries import originals
from tests.books import OPEN, as_csv, fill, order, reconcile, store
from workbench.today import queries


def get(cast, path):
    response = cast.compliance.api.get(f"/api/v1/{path}")
    assert response.status_code == 200, response.content
    return response.json()


def test_each_count_of_fills_on_today_equals_the_rows_behind_it(day, cast):
    reconcile(firm=[fill("next-day", "A-1", 1, "10", 86_400)], complete=False)
    today = get(cast, "today/?day=2026-06-03")
    assert (today["fills"]["matched"], today["fills"]["exception"], today["fills"]["waiting"]) == (5, 3, 0)
    for venue in today["venues"]:
        for state, count in venue["fills"].items():
            assert len(get(cast, f"fills/?day=2026-06-03&venue={venue['name']}&state={state}")["results"]) == count
    assert [row["fill"]["exec_id"] for row in get(cast, "fills/?day=2026-06-04")["results"]] == ["next-day"]


def test_today_says_which_windows_are_measured_and_which_assumed(day, cast):
    windows = {
        venue["name"]: (venue["window_us"], venue["window_is_assumed"]) for venue in get(cast, "today/")["venues"]
    }
    assert windows == {"XNYS": (6_000, False), "XLON": (150_000, True)}


def test_risk_is_never_added_across_currencies(day, cast):
    assert [(line["currency"], line["gross_value"]) for line in get(cast, "today/")["risk"]] == [
        ("USD", "1057"),
        ("GBP", "150"),
    ]
    assert [(line["venue"], line["net_position"]) for line in get(cast, "risk/")] == [("XLON", "0"), ("XNYS", "7")]


def test_exceptions_age_and_become_overdue(day):
    later = queries.today(timezone.now() + timedelta(minutes=20))
    assert ([age.count for age in later.ages], later.overdue) == ([0, 3, 0, 0, 0, 0], 1)


def test_risk_over_time_rises_with_the_trade_and_falls_when_it_is_resolved(day):
    reconcile(exchange=[fill("x-3", "B-2", 50, "20", 6, action="correct", ref_exec_id="x-2")])
    line = queries.exposure("USD", day_start_us(OPEN.date()), to_us(timezone.now()) + DAY_US)
    assert [value for _, value in line] == [0, Decimal(1057), 7, 7]


def test_an_order_is_found_by_any_of_its_ids_or_the_start_of_one(day, cast):
    for text, is_exact in (("A-1", True), ("V-77", True), ("key/one", True), ("V-7", False)):
        found = get(cast, f"search/?q={text}")
        assert ([row["key"] for row in found["orders"]], found["is_exact"]) == (["key/one"], is_exact)
    stray = get(cast, "search/?q=NOBODY")
    assert (len(stray["fills"]), len(stray["exceptions"])) == (1, 1)
    assert get(cast, "search/?q=%25")["orders"] == []


def test_an_order_and_its_fills_are_read_whether_matched_or_not(day, cast):
    assert get(cast, "orders/key/one/")["order"]["fills"]["matched"] == 3
    rows = get(cast, "fills/?key=key/one")["results"]
    assert [row["fill"]["exec_id"] for row in rows] == ["leg-1", "sum", "leg-2"]
    assert len({row["match_id"] for row in rows}) == 1
    wrong = get(cast, f"fills/{ChildFill.objects.get(exec_id='x-2').id}/")
    assert (wrong["state"], wrong["fill"]["price"], len(wrong["exceptions"])) == ("exception", "21", 1)
    assert [row["client_order_id"] for row in get(cast, "orders/?state=exception")["results"]] == ["B-2"]


def test_a_fill_that_no_worker_has_taken_yet_is_shown_as_waiting(cast):
    store(firm=[fill("fresh", "A", 1, "1", 1)], live=True)
    fill_id = ChildFill.objects.get().id
    assert get(cast, f"fills/{fill_id}/")["state"] == "waiting"
    assert b"waiting to be matched" in cast.operator.client.get(f"/fills/{fill_id}/").content


@pytest.mark.parametrize(("encoding", "account"), [("utf-8", "plain"), ("utf-16", "plain"), ("utf-8", "two\nlines")])
def test_the_original_row_is_the_one_that_the_fill_was_read_from(db, monkeypatch, encoding, account):
    monkeypatch.setattr(stored_originals, "BLOCK_BYTES", 150)
    text = as_csv(
        "firm", [fill(f"id-{number}-", "A", number + 1, "1", number, account=account) for number in range(12)]
    )
    ingest.store([ingest.open_input(io.BytesIO(text.encode(encoding)), "firm.csv", "firm")], "system")
    for row in ChildFill.objects.all():
        [(_, shown)] = originals.of([row.id])[0].rows
        assert row.exec_id in shown
        assert account in shown


@pytest.mark.parametrize("path", ["/?day=soon", "/fills/?state=lost", "/orders/?day=2026-13-01", "/fills/?cursor=x"])
def test_a_bad_filter_is_refused_and_never_ignored(cast, path):
    assert cast.operator.client.get(path).status_code == 400


def test_pages_ask_the_same_number_of_queries_however_many_rows_they_show(day, cast):
    def queries_of(path):
        with CaptureQueriesContext(connection) as asked:
            assert cast.operator.client.get(path).status_code == 200
        return len(asked)

    paths = ["/", "/fills/", "/orders/", "/orders/key/one/", "/risk/"]
    assert cast.operator.client
    few = [queries_of(path) for path in paths]
    names = [f"N-{number}" for number in range(20)]
    rows = [fill(name, name, 1, "1", 50, venue=name) for name in names]
    store(
        orders=[order(name, 1, venue=name) for name in names], firm=[*rows, *(fill(n, "A-1", 1, "1", 9) for n in names)]
    )
    settling.settle()
    assert [queries_of(path) for path in paths] == few


@pytest.mark.parametrize("key", ["50% ?#&", "a//b/"])
def test_an_order_can_be_opened_whatever_key_its_trading_system_gave_it(cast, key):
    reconcile(orders=[order("A", 1, key=key)], firm=[fill("f", "A", 1, "1", 1)])
    assert cast.operator.client.get("/orders/").status_code == 200
    assert cast.operator.client.get("/search/?q=A", follow=True).context["book"].subject == key
