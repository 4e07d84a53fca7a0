"""The ways out. A channel that does not deliver raises `Undelivered`."""

import json
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial

from django.conf import settings
from django.core.mail import EmailMessage

from intake.domain import messages
from intake.models import Alert
from intake.queries import destinations
from journal import links

TIMEOUT_SECONDS = 10


class Undelivered(Exception):
    def __init__(self, cause: str, wait: timedelta = timedelta()) -> None:
        super().__init__(cause)
        self.wait = wait  # For as long as the receiver has asked to be sent nothing.


def configured() -> dict[str, Callable[[Alert, datetime], None]]:
    mailboxes = destinations.mailboxes()
    return {name: partial(_mail, mailboxes[name]) if name in mailboxes else _post for name in destinations.channels()}


def _post(alert: Alert, now: datetime) -> None:
    import requests

    body = json.dumps(
        {
            "text": messages.slack_text(alert.text, links.to(alert.path)),
            "id": alert.event,
            "kind": alert.kind,
            "summary": alert.text,
            "url": links.to(alert.path),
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
        raise Undelivered(f"HTTP {answer.status_code}", messages.asked_wait(answer.headers.get("Retry-After", ""), now))


def _mail(address: str, alert: Alert, now: datetime) -> None:
    body = f"{alert.text}\n\n{links.to(alert.path)}\n"
    try:
        EmailMessage(messages.subject(alert.text), body, to=[address]).send()
    except (OSError, ValueError) as error:
        raise Undelivered(str(error)) from error
