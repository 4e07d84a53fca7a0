"""The short form of `python -m benchmarks.faults`, and other kills, with real processes and Redis."""

import json
import signal

import pytest
import requests

from benchmarks import faults
from benchmarks.harness import Home
from tests.books import as_csv, fill, order
from tests.commands import eventually
from tieout.stack import keeper
from tieout.stack.postgres import Cluster

pytestmark = pytest.mark.slow


def test_the_books_equal_an_undisturbed_runs_after_every_kind_of_fault():
    done, differences = faults.run(seed=1, fills=2000, faults=9)
    assert differences == []
    assert done["kill matching workers"] == done["crash postgres"] == done["freeze a matching worker"] == 1
    assert done["matches"] > 500
    assert done["exceptions"] > 5


def test_a_killed_reconcile_run_again_finishes_the_job(make_tieout, tmp_path):
    disturbed, undisturbed = make_tieout(), make_tieout()
    undisturbed("simulate", "--output", tmp_path, "--fills", 1000, "--break-rate", 0.05)
    kinds = ("orders", "firm", "exchange", "clock")
    command = ["reconcile", *(word for kind in kinds for word in (f"--{kind}", tmp_path / f"{kind}.csv"))]
    with Home(disturbed.home).connect() as session:
        # It is held up at the last step of storing, and then at the last step of matching.
        for table in ("journal_part", "escalation_case"):
            with session.transaction():
                session.execute(f"LOCK {table} IN SHARE MODE")
                process = disturbed.start(*command)
                waiting = f"SELECT FROM pg_locks WHERE NOT granted AND relation = '{table}'::regclass"
                eventually(lambda waiting=waiting: session.execute(waiting).rowcount)
                process.kill()
                process.communicate()

    assert disturbed(*command).returncode == undisturbed(*command).returncode == 1
    assert faults.outcome(Home(disturbed.home)) == faults.outcome(Home(undisturbed.home))
    assert disturbed("verify").returncode == 0


def test_up_works_without_redis_and_leaves_nothing_running_when_killed(tieout, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "orders").write_text(as_csv("orders", [order("A", "100")]))
    token = tieout("token", "add", "oms", "--role", "feed", "--side", "trading-system", "--venue", "XNYS").stdout
    (tmp_path / "in" / "statement.csv").write_text(as_csv("exchange", [fill("E", "A", "100", "10.00", 1)]))
    also = f"watch '{tmp_path / 'in'}' --steady 1"
    up = tieout.start("up", "--port", 0, "--workers", 1, "--also", also, env={"PATH": str(tmp_path)})
    try:
        address = up.stdout.readline().split()[3]
        in_chunks = iter([b"[", json.dumps(fill("F", "A", "100", "10.00", 1)).encode(), b"]"])
        headers = {"Authorization": f"Bearer {token.strip()}"}
        assert requests.post(address + "api/v1/feed/fills/", in_chunks, headers=headers, timeout=120).json()["stored"]
        assert tieout("ingest", "--orders", tmp_path / "orders").returncode == 0
        with Home(tieout.home).connect() as session:
            eventually(lambda: session.execute("SELECT FROM recon_book WHERE states = '11'").rowcount)
    finally:
        up.send_signal(signal.SIGKILL)
    # Its parts share its standard error, which therefore ends only when all of them have.
    assert "Traceback" not in up.communicate(timeout=120)[1]
    assert not (tieout.home / "redis").exists()
    assert eventually(lambda: not keeper.is_held(Cluster(tieout.home).folder, "alive"))
