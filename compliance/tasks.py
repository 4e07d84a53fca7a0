from celery import shared_task

from compliance.operations import verifying


@shared_task
def sign_checkpoint() -> None:
    verifying.sign_checkpoint()


@shared_task
def verify_if_due() -> None:
    verifying.verify_if_due()
