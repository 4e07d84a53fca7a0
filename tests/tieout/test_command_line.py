import os
import signal
import subprocess

import psycopg
import pytest

from tests.commands import Tieout


def refusal(result):
    assert result.returncode == 2
    assert result.stderr.count("\n") == 1, result.stderr
    return result.stderr


def test_help_lists_the_products_commands_and_touches_nothing(tmp_path):
    result = Tieout(tmp_path / "home")("--help")
    assert "  migrate " in result.stdout
    assert "  up " in result.stdout
    assert "startapp" not in result.stdout
    assert not (tmp_path / "home").exists()


def test_a_mistyped_command_gets_a_suggestion(tmp_path):
    assert "Did you mean `tieout migrate`?" in refusal(Tieout(tmp_path)("migrat"))


def test_a_home_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    assert "set TIEOUT_HOME" in refusal(Tieout(tmp_path / "file" / "home")("migrate"))


def test_an_unreachable_database_is_one_line(tmp_path):
    env = {"TIEOUT_DATABASE_URL": f"postgres:///tieout?host={tmp_path}"}
    assert "The database is not available" in refusal(Tieout(tmp_path)("migrate", env=env))


def test_a_malformed_database_address_is_not_echoed(tmp_path):
    message = refusal(Tieout(tmp_path)("migrate", env={"TIEOUT_DATABASE_URL": "mysql//desk:hunter2@"}))
    assert "TIEOUT_DATABASE_URL" in message
    assert "hunter2" not in message


def test_a_named_database_is_never_migrated_unasked(tmp_path, database_url):
    with psycopg.connect(database_url) as session:
        session.execute("DELETE FROM django_migrations WHERE app = 'auth'")
    assert "run `tieout migrate`" in refusal(Tieout(tmp_path)("scheduler", env={"TIEOUT_DATABASE_URL": database_url}))


def test_the_private_database_is_migrated_after_an_upgrade(tieout):
    assert tieout("migrate", "auth", "0011").returncode == 0
    assert tieout("migrate", "--check").returncode == 1
    assert "Cannot listen" in refusal(tieout("up", "--port", "-1"))
    assert tieout("migrate", "--check").returncode == 0


def test_a_closed_pipe_ends_the_command_quietly(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    result = Tieout(tmp_path)("--help", capture_output=False, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, "")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_command_without_a_traceback(tmp_path, number):
    command = Tieout(tmp_path).start("shell", "-v0", "-c", "import time; print(flush=True); time.sleep(100)")
    command.stdout.readline()
    command.send_signal(number)
    assert "Traceback" not in command.communicate()[1]
    assert command.returncode == 128 + number


def test_each_home_signs_with_a_lasting_secret_of_its_own(tmp_path):
    sign = ["shell", "-v0", "-c", "from django.core.signing import Signer; print(Signer().sign('x'))"]
    first, again, other = (Tieout(tmp_path / name)(*sign).stdout for name in ["a", "a", "b"])
    assert first == again != other


def test_a_refused_run_saves_no_instruments(tieout, tmp_path):
    (tmp_path / "table.csv").write_text("symbol,multiplier\nZZTOP,50\n")
    (tmp_path / "fills.csv").write_text("colour\nred\n")
    table = ("--instruments", str(tmp_path / "table.csv"))
    assert "fills.csv" in refusal(tieout("reconcile", *table, "--firm", str(tmp_path / "fills.csv")))
    assert "ZZTOP" not in tieout("export", "log").stdout
    assert tieout("reconcile", *table).returncode == 0
    assert "ZZTOP" in tieout("export", "log").stdout
