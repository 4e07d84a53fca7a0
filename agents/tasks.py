from celery import shared_task

from agents.operations import builtin, leases, model, scorecard
from journal.pacing import paced


@shared_task
@paced
def answer() -> None:
    builtin.answer_all()
    scorecard.catch_up()


@shared_task
def consult_model() -> None:
    model.answer_all()


@shared_task
def hand_over_overdue() -> None:
    """On another queue, so that a stuck agent cannot hold up its own deadline."""
    leases.hand_over_overdue()
