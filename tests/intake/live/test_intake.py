import pytest

from intake.domain import limits
from journal.models import Batch
from recon.models import Book, ChildFill, ClockSample
from tests import books
from tests.books import fill, order, sample

FILL = fill("E1", "A", "100", "10.00", 1)


def test_a_pair_that_closes_inside_grace_leaves_no_exception(desk):
    desk.send(orders=[order("A", "100")], firm=[fill("F1", "A", "100", "10.00", 1)])
    assert books.states() == {"F1": "waiting"}
    desk.send(exchange=[FILL])
    desk.wait(60)
    assert books.states() == {"F1": "matched", "E1": "matched"}
    assert books.exceptions() == books.exceptions("resolved") == []


def test_grace_expires_though_nothing_more_arrives(desk):
    desk.send(orders=[order("A", "100")], exchange=[FILL])
    desk.wait(60)
    assert books.exceptions() == ["missing-pair no-firm-fill"]


def test_an_over_fill_does_not_wait(desk):
    desk.send(orders=[order("A", "60")], exchange=[FILL])
    assert "over-fill exchange" in books.exceptions()


def test_a_retried_batch_is_stored_once(desk):
    first, again = (desk.post("exchange", "fills", [FILL]).json() for _ in range(2))
    assert first == {"batch": first["batch"], "already_stored": False, "stored": 1, "quarantined": []}
    assert again == first | {"already_stored": True}
    assert ChildFill.objects.count() == 1


def test_a_row_that_would_raise_a_question_is_quarantined_and_its_batch_goes_on(desk):
    doubtful = [fill("E2", "A", "1,234", "10.00", 1), {**FILL, "exec_id": "E3", "time": "2026-06-03 14:30:01"}]
    answer = desk.post("exchange", "fills", [FILL, *doubtful]).json()
    assert (answer["stored"], [row["line"] for row in answer["quarantined"]]) == (1, [2, 3])


def test_with_no_exec_ids_a_like_fill_in_a_later_batch_is_a_second_fill(desk):
    nameless = FILL | {"exec_id": ""}
    desk.send(orders=[order("A", "150")], exchange=[nameless])
    desk.send(exchange=[nameless])
    assert "over-fill exchange" not in books.exceptions()
    desk.send(exchange=[nameless, fill("E2", "A", "1", "10.00", 2)])
    assert "over-fill exchange" in books.exceptions()


def test_a_key_tells_a_new_batch_from_one_that_is_sent_again(desk):
    def send(key):
        api, body = desk.feeds["exchange"].api, [FILL | {"exec_id": ""}]
        return api.post("/api/v1/feed/fills/", body, headers={"Idempotency-Key": key}).json()["already_stored"]

    assert [send(key) for key in ("1", "1", "2")] == [False, True, False]
    desk.send(orders=[order("A", "150")])
    assert "over-fill exchange" in books.exceptions()


def test_registering_an_order_returns_the_key_that_it_keeps(desk):
    [first] = desk.post("firm", "orders", [order("A", "100")]).json()["keys"]
    later = [order("B", "50", 2, key="our-own"), order("A2", "200", 3, orig_client_order_id="A")]
    assert [row["key"] for row in desk.post("firm", "orders", later).json()["keys"]] == ["our-own", first["key"]]
    desk.wait(0)
    assert desk.post("firm", "orders", [order("A", "100")]).json()["keys"] == [first]
    assert set(Book.objects.values_list("subject", flat=True)) == {first["key"], "our-own"}


def test_a_bad_row_is_quarantined_and_named_and_the_others_go_on(desk):
    answer = desk.post("exchange", "fills", [FILL, fill("E2", "A", "NaN", "10.00", 2)]).json()
    assert answer["stored"] == 1
    assert [row["line"] for row in answer["quarantined"]] == [2]


def test_the_token_decides_the_side_and_the_venue(desk):
    desk.post("exchange", "fills", [{name: value for name, value in FILL.items() if name != "venue"}])
    desk.post("exchange", "clock", [sample("0.001", 0)])
    assert list(ChildFill.objects.values_list("venue", "source_side")) == [("XNYS", "exchange")]
    assert ClockSample.objects.get().dispersion_us == 1000


@pytest.mark.parametrize(
    ("what", "rows", "status", "cause"),
    [
        ("fills", [FILL, FILL | {"venue": "XLON"}], 400, "only to venue XNYS"),
        ("fills", [FILL | {"source": "statement"}], 400, "may not write to source"),
        ("orders", [order("A", "100")], 403, "trading-system"),
        ("fills", b"venue,symbol\n", 400, "JSON array"),
        ("fills", b"", 400, "JSON array"),
        ("fills", [{"symbol": "ACME"}], 400, "qty"),
    ],
)
def test_a_refused_batch_names_its_cause_and_stores_nothing(desk, what, rows, status, cause):
    response = desk.post("exchange", what, rows)
    assert (response.status_code, Batch.objects.count()) == (status, 0)
    assert cause in response.json()["detail"]


@pytest.mark.parametrize(("limit", "value"), [("BODY_BYTES", 100), ("ROWS_PER_BATCH", 1), ("FILLS_PER_ORDER", 2)])
def test_a_batch_past_a_limit_is_too_large_and_stores_nothing(desk, monkeypatch, limit, value):
    desk.send(exchange=[FILL])
    monkeypatch.setattr(limits, limit, value)
    response = desk.post("exchange", "fills", [fill(f"E{n}", "A", "1", "10.00", n) for n in (2, 3)])
    assert (response.status_code, ChildFill.objects.count()) == (413, 1)


def test_a_batch_that_filled_an_order_to_the_limit_may_be_retried(desk, monkeypatch):
    monkeypatch.setattr(limits, "FILLS_PER_ORDER", 1)
    desk.send(exchange=[FILL])
    assert desk.post("exchange", "fills", [FILL]).json()["already_stored"]


def test_a_feed_past_its_rate_is_told_when_to_retry_and_others_go_on(desk, monkeypatch):
    monkeypatch.setattr(limits, "REQUESTS_PER_MINUTE", 2)
    assert [desk.post("exchange", "fills", []).status_code for _ in range(2)] == [200, 200]
    refused = desk.post("exchange", "fills", [FILL])
    assert (refused.status_code, ChildFill.objects.count()) == (429, 0)
    assert 0 < int(refused["Retry-After"]) <= 60
    assert desk.post("firm", "fills", []).status_code == 200
