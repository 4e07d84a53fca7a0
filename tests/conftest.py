"""Every test run gets a real PostgreSQL of its own."""

import os
import shutil
from urllib.parse import quote

import psycopg
import pytest
from django.conf import settings
from django.db import connection, connections
from django.test import TransactionTestCase

from tests.commands import Tieout
from tieout.stack.postgres import Cluster

pytest_plugins = ["tests.cast", "tests.browsing", "tests.servers"]

_SLOW_FIXTURES = {"migrated_home", "db", "transactional_db", "_books_of_its_own", "chromium"}


def pytest_collection_modifyitems(items):
    """The quick tier is whatever needs no database, other process or browser."""
    for item in items:
        if _SLOW_FIXTURES & set(item.fixturenames) or item.get_closest_marker("django_db"):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def migrated_home(tmp_path_factory):
    """A home after first use. Copying it is much quicker than making another."""
    home = tmp_path_factory.mktemp("migrated")
    result = Tieout(home)("migrate")
    assert result.returncode == 0, result.stderr
    # No test cuts the power, and a killed process loses nothing that it has handed to the kernel.
    (Cluster(home).data / "postgresql.auto.conf").write_text("fsync = off\n")
    return home


@pytest.fixture(scope="session")
def make_tieout(migrated_home, tmp_path_factory):
    """Makes a runner of the real command, in a scratch home, for fixtures of any scope."""

    def make():
        home = tmp_path_factory.mktemp("home")
        shutil.copytree(Cluster(migrated_home).data, Cluster(home).data)
        return Tieout(home)

    return make


@pytest.fixture
def tieout(make_tieout):
    runner = make_tieout()
    yield runner
    shutil.rmtree(runner.home, ignore_errors=True)


@pytest.fixture(scope="session")
def django_db_setup(migrated_home):
    cluster = Cluster(settings.TIEOUT_HOME)
    shutil.copytree(Cluster(migrated_home).data, cluster.data)

    def restore_database(_test=None):
        connections.close_all()
        with psycopg.connect(dbname="template1", autocommit=True, **cluster.connection_parameters()) as admin:
            admin.execute("DROP DATABASE IF EXISTS tests WITH (FORCE)")
            admin.execute("CREATE DATABASE tests TEMPLATE postgres")

    restore_database()
    connection.settings_dict["NAME"] = "tests"
    with pytest.MonkeyPatch.context() as patch:
        # Django cleans up after a transactional test with TRUNCATE, which the append-only tables refuse.
        patch.setattr(TransactionTestCase, "_fixture_teardown", restore_database)
        yield
    cluster.release()


@pytest.fixture(autouse=True)
def nothing_left_by_other_tests():
    """The database is reset between tests, so what the home says of it must go too."""
    yield
    for name in ("last-failed-write", "address"):
        (settings.TIEOUT_HOME / name).unlink(missing_ok=True)
    shutil.rmtree(settings.TIEOUT_HOME / "checkpoints", ignore_errors=True)


@pytest.fixture
def database_url(transactional_db):
    """The test's own database, for a command to use as TIEOUT_DATABASE_URL."""
    parameters = connection.get_connection_params()
    return f"postgres://{parameters['user']}@{quote(parameters['host'], safe='')}/{parameters['dbname']}"


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("A skipped test fails CI.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
