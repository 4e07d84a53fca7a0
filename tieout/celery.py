"""The Celery app. Messages only say where to look: the work to be done is rows in PostgreSQL."""

import os
from typing import Any

from celery import Celery, signals
from django.apps import apps
from django.db import close_old_connections

from journal import availability
from tieout.stack import broker

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tieout.settings")

# Task name: seconds between runs. Every task must be safe to run twice at once.
SCHEDULE: dict[str, float] = {
    "agents.tasks.answer": 1,
    "agents.tasks.consult_model": 3,
    "agents.tasks.hand_over_overdue": 5,
    "intake.tasks.uploads.load_uploads": 2,
    "intake.tasks.uploads.discard_abandoned_uploads": 3600,
    "access.tasks.forget_ended_sessions": 3600,
    "compliance.tasks.sign_checkpoint": 60,
    "compliance.tasks.verify_if_due": 5,
    "compliance.tasks.lapse_overtaken_sign_offs": 60,
    "intake.tasks.live.match": 0.5,
    "intake.tasks.live.take_pulses": 4,
    "intake.tasks.live.check_exceptions_and_feeds": 2,
    "intake.tasks.live.refresh_statistics": 3,
    "intake.tasks.live.vacuum": 2,
    "intake.tasks.live.check_the_rest": 30,
    "rebates.tasks.check": 1,
    "rebates.tasks.sweep": 2,
}

# Celery's own Django support would open a new database connection for every task.
app = Celery("tieout", fixups=[], task_cls="celery.contrib.django.task:DjangoTask")
app.set_default()
app.add_defaults(broker.connect)
app.config_from_object(
    {
        "task_default_queue": "upkeep",
        "task_routes": {
            "intake.tasks.live.match": {"queue": "matching"},
            "agents.tasks.hand_over_overdue": {"queue": "upkeep"},
            "agents.*": {"queue": "agents"},
            "rebates.*": {"queue": "rebates"},
        },
        "task_ignore_result": True,
        "task_publish_retry": False,
        "broker_connection_max_retries": None,
        "broker_connection_retry_on_startup": True,
        "worker_cancel_long_running_tasks_on_connection_loss": True,
        "worker_enable_remote_control": False,
        "worker_prefetch_multiplier": 16,
        # With no schedule file, two schedulers can run side by side.
        "beat_scheduler": "celery.beat:Scheduler",
        # A run that no worker took before the next few is not worth keeping.
        "beat_schedule": {
            task: {"task": task, "schedule": seconds, "options": {"expires": max(3 * seconds, 30)}}
            for task, seconds in SCHEDULE.items()
        },
    }
)
app.autodiscover_tasks(lambda: [config.name for config in apps.get_app_configs()])


@signals.task_prerun.connect
def replace_broken_connections(**_: Any) -> None:
    close_old_connections()


@signals.task_failure.connect
def note_failed_writes(exception: BaseException, **_: Any) -> None:
    if availability.cause_of(exception):
        availability.note_failure()


@signals.setup_logging.connect
def keep_djangos_logging(**_: Any) -> None:
    """Celery leaves logging alone when this signal has a receiver."""
