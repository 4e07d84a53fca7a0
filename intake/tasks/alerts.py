from celery import shared_task
from django.utils import timezone

from intake.operations import alerts


@shared_task
def deliver() -> None:
    alerts.deliver_due(timezone.now())
