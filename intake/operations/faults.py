"""Shows, and alerts on, whatever has been set aside."""

from django.db import transaction

from intake.models import Fault
from intake.operations.alerts import raise_alert
from intake.operations.outages import PAGE
from journal import queries
from journal.domain.time import iso


@transaction.atomic
def record(subject: str, text: str) -> None:
    now = queries.now()
    _, is_new = Fault.objects.update_or_create(subject=subject, defaults={"text": text, "at": now})
    if is_new:
        raise_alert(f"fault:{subject}:{iso(now)}", "fault", text, PAGE, now)


def clear(subject: str) -> None:
    Fault.objects.filter(subject=subject).delete()
