"""Telling a worker that there is work, from a request that has already committed it."""

import logging
from typing import Any

from celery import Task
from kombu.exceptions import KombuError
from redis import RedisError

logger = logging.getLogger(__name__)


def nudge(task: Task, *arguments: int, **options: Any) -> None:
    """What is committed is safe without this message, so a broker that is down must not fail the sender."""
    try:
        with task.app.producer_or_acquire() as producer:
            producer.connection.ensure_connection(max_retries=0)
            task.apply_async(arguments, producer=producer, **options)
    except (KombuError, RedisError, OSError) as error:
        fields = {"task": task.name, "error": error}
        logger.warning("The broker is down, so the work waits for the next sweep.", extra={"fields": fields})
