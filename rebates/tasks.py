import time
from collections.abc import Iterable

from celery import shared_task

from journal.nudges import nudge
from rebates.operations import accrual, checking

RUNS_PER_SWEEP = 200
# Statements move once a second, so a short wait shows nowhere, and lets a stream's runs be taken together.
GATHERING_S = 0.3


@shared_task
def accrue(run_id: int) -> None:
    if accrual.is_waiting(run_id):
        time.sleep(GATHERING_S)
        accrual.accrue(run_id, with_others=True)


@shared_task
def check() -> None:
    checking.check(wait=False)


@shared_task
def sweep() -> None:
    """Finds the deals that no message announced, or whose worker died."""
    for run_id in accrual.runs_to_send(RUNS_PER_SWEEP):
        accrue.delay(run_id)


def announce(run_ids: Iterable[int]) -> None:
    for run_id in run_ids:
        nudge(accrue, run_id)
