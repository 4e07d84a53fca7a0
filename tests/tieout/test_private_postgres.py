import os
import signal
import stat
import subprocess

import psycopg
import pytest

from tests.commands import Tieout, eventually
from tieout.stack import keeper
from tieout.stack.postgres import Cluster

pytestmark = pytest.mark.slow

ADD_A_ROW = "from django.contrib.auth.models import Group; Group.objects.create(name='kept'); print(flush=True)"
COUNT_ROWS = "from django.contrib.auth.models import Group; print(Group.objects.filter(name='kept').count())"


def is_running(home):
    return keeper.is_held(Cluster(home).folder, "alive")


def start_holder(tieout):
    """A command that has committed a row, and stays until its input is closed."""
    holder = tieout.start("shell", "-v0", "-c", f"{ADD_A_ROW}; import sys; sys.stdin.read()", stdin=subprocess.PIPE)
    assert holder.stdout.readline() == "\n"
    return holder


def test_racing_first_commands_share_one_cluster_in_a_long_spaced_closed_home(tmp_path):
    closed = tmp_path / "closed"
    closed.mkdir(mode=0o700)
    tieout = Tieout(closed / ("the desk's données " * 8).strip())

    commands = [tieout.start("migrate") for _ in range(3)]
    results = [(*command.communicate(), command.returncode) for command in commands]

    assert [(errors, status) for _, errors, status in results] == [("", 0)] * 3
    assert sum("Applying auth.0001" in output for output, _, _ in results) == 1
    assert not is_running(tieout.home)
    assert not Cluster(tieout.home).sockets.exists()
    assert stat.S_IMODE(closed.stat().st_mode) == stat.S_IMODE(tieout.home.stat().st_mode) == 0o700


def test_the_cluster_runs_until_the_last_command_ends(tieout):
    holder = start_holder(tieout)
    assert tieout("shell", "-v0", "-c", COUNT_ROWS).stdout == "1\n"
    assert is_running(tieout.home)
    holder.communicate()
    assert not is_running(tieout.home)


def test_a_killed_command_leaves_nothing_running(tieout):
    holder = start_holder(tieout)
    holder.kill()
    holder.communicate()
    assert eventually(lambda: not is_running(tieout.home))


def test_a_commit_survives_a_killed_server(tieout):
    holder = start_holder(tieout)
    os.kill(Cluster(tieout.home).pid, signal.SIGKILL)
    holder.kill()
    holder.communicate()
    assert tieout("shell", "-v0", "-c", COUNT_ROWS).stdout == "1\n"
    assert not is_running(tieout.home)


def test_a_server_that_cannot_start_is_explained_in_one_line(tieout):
    (Cluster(tieout.home).data / "postgresql.auto.conf").write_text("no_such_setting = 1\n")
    result = tieout("migrate")
    assert result.returncode == 2
    assert result.stderr.count("\n") == 1
    assert "no_such_setting" in result.stderr


def test_commits_are_durable_by_default(tieout):
    cluster = Cluster(tieout.home)
    (cluster.data / "postgresql.auto.conf").write_text("")
    with psycopg.connect(dbname="postgres", **cluster.connection_parameters()) as session:
        durability = session.execute("SELECT current_setting('fsync'), current_setting('synchronous_commit')")
        assert durability.fetchone() == ("on", "on")
    cluster.release()
