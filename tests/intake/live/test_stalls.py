"""A stuck process or a full disk is refused quickly, shown in health, told, and got over."""

import json
from contextlib import contextmanager
from datetime import timedelta

import psycopg
import pytest
from django.db import OperationalError, connection, connections, transaction
from django.utils import timezone

from intake.domain.queues import QUEUES
from intake.operations import watchdog
from intake.operations.sentinel import Sentinel
from journal import locks
from tests import books
from tests.books import VENUE, fill, order
from tests.commands import eventually
from tests.racing import at_once

FILL = fill("E1", "A", "100", "10.00", 1)


@contextmanager
def frozen_holder_of(lock):
    """A session that has taken a lock, and then says no more."""
    with psycopg.connect(**connection.get_connection_params()) as session:
        session.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [lock])
        yield session
        session.close()


def fill_the_disk(*tables):
    with connection.cursor() as cursor:
        cursor.execute(
            "CREATE OR REPLACE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS "
            "$$ BEGIN RAISE 'could not extend file' USING ERRCODE = 'disk_full'; END $$"
        )
        for table in tables:
            cursor.execute(f"CREATE TRIGGER no_room BEFORE INSERT ON {table} EXECUTE FUNCTION no_room()")


def alerts_told(webhook, *seconds_on):
    sentinel = Sentinel()
    for seconds in seconds_on or [60]:
        sentinel.look(timezone.now() + timedelta(seconds=seconds))
    return [json.loads(body)["kind"] for _, body in webhook.received]


def strict_health(client):
    watchdog.pulse(QUEUES)
    response = client.get("/healthz?strict")
    return response.status_code, [trouble for trouble in ("behind", "writes_failing") if response.json()[trouble]]


def test_while_the_log_is_held_a_feed_is_told_to_retry_and_people_are_told(transactional_db, desk, client, webhook):
    connection.cursor().execute("SET lock_timeout = '50ms'")
    with frozen_holder_of("log"):
        refused = desk.post("exchange", "fills", [FILL])
        assert (refused.status_code, refused["Retry-After"]) == (503, "1")
        assert strict_health(client) == (503, ["writes_failing"])
        assert alerts_told(webhook, 60, 61) == ["failed-writes"]
    assert desk.post("exchange", "fills", [FILL]).json()["stored"] == 1


@pytest.mark.parametrize("stalled", ["a new batch", "the end of grace"])
def test_while_a_venue_is_held_its_lag_shows(transactional_db, desk, client, webhook, stalled):
    desk.send(orders=[order("A", "100")], exchange=[FILL] * (stalled == "the end of grace"))
    with frozen_holder_of(f"venue:{VENUE}"):
        desk.send(exchange=[FILL] * (stalled == "a new batch"))
        desk.wait(60)
        assert strict_health(client) == (503, ["behind"])
        assert alerts_told(webhook) == ["behind"]
    eventually(lambda: desk.wait(0) or books.exceptions())
    assert strict_health(client) == (200, [])


def test_a_holder_that_falls_silent_loses_its_lock(transactional_db, settings):
    settings.TIEOUT_STALL_SECONDS = 1

    @transaction.atomic
    def take_it():
        locks.hold("log")
        return "taken"

    with pytest.raises(Exception, match=r"idle-in-transaction|connection"), transaction.atomic():
        locks.hold("log")
        assert at_once(take_it) == ["taken"]
        locks.hold("log")
    connections.close_all()


def test_a_holder_that_freezes_while_it_copies_is_cut_off(transactional_db, settings):
    settings.TIEOUT_STALL_SECONDS = 0

    @transaction.atomic
    def is_free():
        locks.end_stuck_holders()
        return locks.hold_free(["log"])

    with frozen_holder_of("log") as session:
        assert not is_free()
        session.pgconn.exec_(b"COPY intake_pulse FROM STDIN")
        assert eventually(is_free)


@pytest.mark.parametrize("table", ["recon_childfill", "journal_block", "journal_entry", "recon_work"])
def test_a_full_disk_is_a_503_wherever_it_is_met(transactional_db, desk, client, table):
    fill_the_disk(table)
    refused = desk.post("exchange", "fills", [FILL])
    assert (refused.status_code, refused.json()["detail"][:16]) == (503, "The disk is full")
    assert strict_health(client) == (503, ["writes_failing"])


def test_an_alert_goes_out_even_when_the_outbox_cannot_be_written(transactional_db, desk, webhook):
    fill_the_disk("recon_childfill", "intake_alert")
    desk.post("exchange", "fills", [FILL])
    assert alerts_told(webhook, 60, 80, 100) == ["database"]


def test_a_page_says_to_try_again_when_the_database_is_down(cast, monkeypatch):
    def down(*_):
        raise OperationalError

    client = cast.operator.client
    client.raise_request_exception = False
    monkeypatch.setattr("django.contrib.sessions.backends.db.SessionStore.load", down)
    page = client.get("/")
    assert (page.status_code, "The database is not available" in page.text) == (503, True)


def test_a_stopped_upkeep_worker_is_told_of_without_it(desk, webhook):
    watchdog.pulse(QUEUES)
    desk.wait(30)
    watchdog.pulse(set(QUEUES) - {"upkeep"})
    assert alerts_told(webhook, 0) == []
    assert alerts_told(webhook, 60) == ["workers"]
