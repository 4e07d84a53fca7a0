"""Real threads and real workers, on real PostgreSQL and Redis."""

import random
import threading
import time

import psycopg
import pytest
from django.conf import settings

from rebates.models import Hold, PendingReversal, PendingRun, Posting, Tally
from rebates.operations import accrual, checking
from rebates.queries import postings
from tests.commands import Tieout, eventually
from tests.racing import at_once
from tests.rebates.desk import DAY, agree, amounts, deal, partner, programme, send, store
from tests.rebates.test_serial_model import assert_is_serial, story


@pytest.fixture
def committed(transactional_db):
    agree([programme()], [partner()])


def test_two_racing_deals_that_neither_sees_cross_are_put_right(committed, monkeypatch):
    send(deal("earlier", 96, -DAY))
    runs = [run for row in (deal("A", 3), deal("B", 3, 1), deal("C", 3, 2)) for run in store(row)[1]]
    # Each waits, inside its transaction, until all have looked: a lock on the partner would break the barrier.
    all_have_looked, look = threading.Barrier(3, timeout=60), postings.visible_tallies
    monkeypatch.setattr(postings, "visible_tallies", lambda statements: (look(statements), all_have_looked.wait())[0])
    at_once(*(lambda run=run: accrual.accrue(run) for run in runs))
    assert set(Posting.objects.values_list("rate", flat=True)) == {5}
    checking.check()
    assert amounts() == {"earlier": "480", "A": "15", "B": "15", "C": "21"}


def test_a_deal_that_accrues_during_a_check_is_left_for_the_next(committed, monkeypatch):
    send(deal("earlier", 98, -DAY))
    accrual.accrue(*store(deal("B", 4, 1))[1])
    _, late = store(deal("A", 3))
    read = postings.standing_between

    def read_after_an_accrual(*span):
        at_once(lambda: accrual.accrue(*late))
        return read(*span)

    monkeypatch.setattr(postings, "standing_between", read_after_an_accrual)
    checking.check()
    assert not Posting.objects.filter(kind="correction").exists()
    checking.check()
    assert amounts() == {"earlier": "490", "A": "15", "B": "28"}


def test_one_deal_sent_by_several_senders_at_once_counts_once(committed):
    at_once(*(lambda n=n: store(deal("A", 1), deal(f"own-{n}", 1)) for n in range(4)))
    at_once(checking.catch_up, checking.catch_up)
    assert (Posting.objects.filter(deal_id="A").count(), Posting.objects.count(), Hold.objects.count()) == (1, 5, 0)


def test_concurrent_workers_reach_the_serial_ledger_though_one_is_killed_mid_accrual(database_url):
    from rebates import tasks
    from tieout.celery import app

    programmes, partners, rows = story(chance := random.Random(7), 400)
    agree(programmes, partners)
    command = Tieout(settings.TIEOUT_HOME, {"TIEOUT_DATABASE_URL": database_url})
    started = [command.start("worker", "rebates")]
    try:
        runs = [run for start in range(0, 120, 15) for run in store(*rows[start : start + 15])[1]]
        with psycopg.connect(database_url) as other:
            # The worker writes its postings and then waits for the log, which is where it dies.
            other.execute("SELECT pg_advisory_xact_lock(hashtextextended('log', 0))")
            tasks.announce(runs)
            writers = "SELECT FROM pg_locks WHERE relation = 'rebates_posting'::regclass AND mode = 'RowExclusiveLock'"
            eventually(lambda: other.execute(writers).rowcount)
            started[0].kill()
            started[0].wait()
        assert (Posting.objects.count(), PendingRun.objects.count()) == (0, len(runs))

        started += [command.start("worker", "rebates") for _ in range(2)]
        for start in range(120, len(rows), 15):
            tasks.announce(store(*rows[start : start + 15])[1])
            if chance.random() < 0.5:
                app.send_task("rebates.tasks.check")

        def is_up_to_date():
            # As the scheduler would.
            tasks.sweep.delay()
            tasks.check.delay()
            time.sleep(1)
            return not (
                PendingRun.objects.exists() or PendingReversal.objects.exists() or Tally.objects.filter(fresh=True)
            )

        eventually(is_up_to_date)
    finally:
        for worker in started:
            worker.kill()
    assert [worker.communicate()[1] for worker in started[1:]] == ["", ""]
    assert Posting.objects.filter(kind="correction").exists()
    assert_is_serial(programmes, partners, rows)
