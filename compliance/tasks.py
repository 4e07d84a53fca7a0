from celery import shared_task

from compliance.operations import signing_off, verifying


@shared_task
def sign_checkpoint() -> None:
    verifying.sign_checkpoint()


@shared_task
def verify_if_due() -> None:
    verifying.verify_if_due()


@shared_task
def lapse_overtaken_sign_offs() -> None:
    signing_off.lapse_overtaken()
