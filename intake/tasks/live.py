from celery import shared_task

from intake.domain.queues import QUEUES
from intake.operations import matching, watchdog
from journal import queries, statistics
from journal.nudges import nudge
from journal.pacing import paced
from recon.models import Book, LiveTail, Work

STALE_MESSAGE_SECONDS = 30


@shared_task
def match() -> None:
    """Sent after each batch. The scheduler sends it too, which ends grace and makes up for lost messages."""
    if matching.take_turn():
        wake_matching()


@shared_task
def take_pulses() -> None:
    for queue in QUEUES:
        pulse.apply_async([queue], queue=queue, expires=STALE_MESSAGE_SECONDS)


@shared_task
def pulse(queue: str) -> None:
    watchdog.pulse([queue])


@shared_task
def check_exceptions_and_feeds() -> None:
    watchdog.check_exceptions_and_feeds(queries.now())


@shared_task
def refresh_statistics() -> None:
    """A new store outgrows its query plans within seconds, and autovacuum looks only once a minute."""
    statistics.refresh()


@shared_task
@paced
def vacuum() -> None:
    statistics.vacuum([Book, LiveTail, Work])


@shared_task
def check_the_rest() -> None:
    watchdog.check_the_rest(queries.now())


def wake_matching() -> None:
    nudge(match, expires=STALE_MESSAGE_SECONDS)
