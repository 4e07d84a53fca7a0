"""The ways out. A channel that does not deliver raises `Undelivered`."""

import json
from collections.abc import Callable
from datetime import datetime

from django.conf import settings
from django.core.mail import EmailMessage

from intake.domain import messages
from intake.models import Alert

TIMEOUT_SECONDS = 10


class Undelivered(Exception):
    pass


def configured() -> dict[str, Callable[[Alert, datetime], None]]:
    channels = {"webhook": (settings.TIEOUT_WEBHOOK_URL, _post), "email": (settings.TIEOUT_ALERT_EMAILS, _mail)}
    return {name: send for name, (destination, send) in channels.items() if destination}


def _post(alert: Alert, now: datetime) -> None:
    import requests

    body = json.dumps(
        {
            "text": messages.slack_text(alert.text, _link(alert)),
            "id": alert.event,
            "kind": alert.kind,
            "summary": alert.text,
            "url": _link(alert),
            "raised_at": alert.raised_at.isoformat(),
        }
    ).encode()
    headers = {
        "Content-Type": "application/json",
        "Tieout-Signature": messages.signature(settings.TIEOUT_WEBHOOK_SECRET, int(now.timestamp()), body),
    }
    try:
        answer = requests.post(
            settings.TIEOUT_WEBHOOK_URL, body, headers=headers, timeout=TIMEOUT_SECONDS, allow_redirects=False
        )
    except requests.RequestException as error:
        # The library's message quotes the address, and a Slack address is a secret.
        raise Undelivered(type(error).__name__) from None
    if not 200 <= answer.status_code < 300:
        raise Undelivered(f"HTTP {answer.status_code}")


def _mail(alert: Alert, now: datetime) -> None:
    body = f"{alert.text}\n\n{_link(alert)}\n"
    try:
        EmailMessage(messages.subject(alert.text), body, to=settings.TIEOUT_ALERT_EMAILS).send()
    except (OSError, ValueError) as error:
        raise Undelivered(str(error)) from error


def _link(alert: Alert) -> str:
    return (settings.TIEOUT_URL or "http://127.0.0.1:8000") + alert.path
