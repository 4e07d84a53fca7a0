from celery import shared_task
from django.utils import timezone

from intake.operations import loading, uploads


@shared_task
def load_uploads() -> None:
    loading.carry_out_pending()


@shared_task
def discard_abandoned_uploads() -> None:
    uploads.discard_abandoned(timezone.now())
