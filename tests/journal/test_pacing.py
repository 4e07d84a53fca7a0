import time

import pytest

from journal.pacing import paced


@pytest.fixture
def clock(monkeypatch):
    now = [1_000.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    return now


@pytest.mark.parametrize(("worked", "rests"), [(0.5, 4), (60, 10)])
def test_a_job_rests_in_proportion_to_its_work_up_to_a_limit(clock, worked, rests):
    runs = []

    @paced
    def job():
        runs.append(clock[0])
        clock[0] += worked

    job()
    clock[0] += rests - 0.25
    job()
    clock[0] += 0.25
    job()
    assert runs == [1_000, 1_000 + worked + rests]


def test_a_job_is_not_run_twice_at_once():
    runs = []

    @paced
    def job():
        runs.append(1)
        job()

    job()
    assert runs == [1]


def test_a_job_that_failed_is_run_again(clock):
    job = paced(lambda: 1 / 0)
    for _ in range(2):
        with pytest.raises(ZeroDivisionError):
            job()
