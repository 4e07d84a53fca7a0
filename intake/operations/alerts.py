"""Raises alerts, and delivers them."""

import logging
from datetime import datetime, timedelta

from django.db import transaction

from intake.domain import messages
from intake.models import Alert, Delivery
from intake.operations import channels

logger = logging.getLogger(__name__)

# A worker that dies while sending gives the delivery back after this long.
CLAIM = timedelta(seconds=60)
DELIVERIES_PER_RUN = 100


@transaction.atomic
def raise_alert(event: str, kind: str, text: str, path: str, now: datetime) -> None:
    """Put an alert in the outbox, unless its event already has one."""
    details = {"kind": kind, "text": text, "path": path, "raised_at": now}
    alert, is_new = Alert.objects.get_or_create(event=event, defaults=details)
    if is_new:
        logger.info(text, extra={"fields": {"alert": event, "kind": kind}})
        Delivery.objects.bulk_create(Delivery(alert=alert, channel=name, due_at=now) for name in channels.configured())


def deliver_due(now: datetime) -> None:
    for channel, send in channels.configured().items():
        for _ in range(DELIVERIES_PER_RUN):
            delivery = _claim(channel, now)
            if delivery is None:
                break
            try:
                send(delivery.alert, now)
            except channels.Undelivered as error:
                delivery.last_error = str(error)
                delivery.due_at = now + messages.retry_delay(delivery.attempts)
                delivery.channel_paused_until = now + error.wait
                delivery.save(update_fields=["last_error", "due_at", "channel_paused_until"])
                # A channel that is down would only keep the others waiting.
                break
            delivery.delivered_at = now
            delivery.save(update_fields=["delivered_at"])


@transaction.atomic
def _claim(channel: str, now: datetime) -> Delivery | None:
    waiting = Delivery.objects.filter(channel=channel, delivered_at=None)
    if waiting.filter(channel_paused_until__gt=now).exists():
        return None
    due = waiting.filter(due_at__lte=now).order_by("due_at", "id")
    delivery = due.select_for_update(skip_locked=True).first()
    if delivery:
        delivery.attempts += 1
        delivery.due_at = now + CLAIM
        delivery.save(update_fields=["attempts", "due_at"])
    return delivery
