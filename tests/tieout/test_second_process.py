"""A load that is large enough for `reconcile` to start a second process."""

import subprocess

import pytest

from tests.commands import eventually
from tieout.management.second_process import WORTH_STARTING
from tieout.simulation.day import Day
from tieout.simulation.rows import COLUMNS
from tieout.simulation.scenario import Scenario
from tieout.simulation.scoring import score


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    folder, day = tmp_path_factory.mktemp("day"), Day(Scenario(fills=70_000, summarising=True))
    day.write(folder)
    assert sum((folder / f"{kind}.csv").stat().st_size for kind in COLUMNS) > WORTH_STARTING
    return ["reconcile", *(word for kind in COLUMNS for word in (f"--{kind}", folder / f"{kind}.csv"))], day.truth


def second_process_of(command):
    found = subprocess.run(["pgrep", "-P", str(command.pid), "-f", "second_process"], capture_output=True, text=True)
    return found.stdout.strip()


def has_ended(pid):
    return subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout[:1] in ("", "Z")


def assert_tied_out(tieout, truth):
    exceptions = tieout.export("exceptions")
    result = score(truth, exceptions)
    assert (bool(result.found), result.missed, result.false) == (True, [], [])
    assert all(each["suggestion"] for each in exceptions if each["class"] != "over-fill")


def test_two_processes_find_what_one_would(tieout, day):
    arguments, truth = day
    with tieout.start(*arguments) as command:
        second = eventually(lambda: second_process_of(command))
        assert (command.communicate()[1], command.returncode) == ("", 1)
    assert has_ended(second)
    assert_tied_out(tieout, truth)
    assert tieout("verify").returncode == 0


def test_the_command_does_all_of_the_work_if_its_second_process_is_killed(tieout, day):
    arguments, truth = day
    with tieout.start(*arguments) as command:
        subprocess.run(["kill", "-KILL", eventually(lambda: second_process_of(command))], check=True)
        assert (command.communicate()[1], command.returncode) == ("", 1)
    assert_tied_out(tieout, truth)


def test_the_second_process_ends_with_a_command_that_is_killed(tieout, day):
    with tieout.start(*day[0]) as command:
        second = eventually(lambda: second_process_of(command))
        command.kill()
        assert command.communicate()[1] == ""
    assert eventually(lambda: has_ended(second))
