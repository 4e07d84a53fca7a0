from django.urls import reverse
from prometheus_client.parser import text_string_to_metric_families

from intake.domain.queues import QUEUES
from intake.operations import watchdog
from journal import queries
from tests.books import fill, order

STOPPED = "Workers are not running"


def test_every_page_says_when_the_workers_have_stopped(desk, cast):
    pages = ["/", "/exceptions/", reverse("account_change_password")]
    watchdog.pulse(QUEUES)
    assert not any(STOPPED in cast.operator.client.get(page).text for page in pages)
    desk.wait(30)
    assert all(STOPPED in cast.operator.client.get(page).text for page in pages)


def test_stopped_workers_fail_only_the_strict_health_check(desk, client):
    watchdog.pulse(QUEUES)
    assert client.get("/healthz?strict").json()["status"] == "ok"
    desk.wait(30)
    watchdog.pulse(["matching", "rebates", "upkeep"])
    answer = client.get("/healthz").json()
    assert (answer["status"], answer["database"], answer["stopped_queues"]) == ("degraded", True, ["agents"])
    assert (client.get("/healthz").status_code, client.get("/healthz?strict").status_code) == (200, 503)


def test_metrics_give_lag_waiting_fills_exceptions_risk_and_queue_depth(desk, cast):
    desk.send(orders=[order("A", "60")], exchange=[fill("E1", "A", "100", "10.00", 1)])
    desk.post("exchange", "fills", [fill("E2", "B", "1", "10.00", 2)])
    families = text_string_to_metric_families(cast.compliance.api.get("/metrics").text)
    found = {(s.name.removeprefix("tieout_"), *s.labels.values()): s.value for f in families for s in f.samples}

    assert found["backlog_rows",] == 1
    assert found["lag_seconds",] > 0
    assert found["fills", "waiting"] + found["fills", "exception"] == 1
    assert found["open_exceptions", "over-fill", "human"] == 1
    assert found["risk_gross_value", "USD", "XNYS"] >= 400
    assert found["queue_depth", "matching"] >= 3


def test_today_shows_an_outage_and_leads_to_the_skew(desk, visit):
    pair = [fill("1", "A", "100", "10.00", 1)]
    desk.send(exchange=pair, orders=[order(n, "100") for n in "AB"], firm=[*pair, fill("2", "B", "100", "10.00", 2)])
    desk.wait(60)
    watchdog.check_exceptions_and_feeds(queries.now())
    page = visit("operator", "/")
    page.get_by_text("feed has been silent since").wait_for()
    visit.check(page)
    page.get_by_role("link", name="Clocks and outages").click()
    page.locator("#skew canvas").wait_for()
