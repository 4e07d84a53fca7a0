"""Where alerts go. Each destination is a channel of its own, so that one which refuses holds up no other."""

from django.conf import settings

WEBHOOK = "webhook"


def mailboxes() -> dict[str, str]:
    return {f"email to {address}": address for address in settings.TIEOUT_ALERT_EMAILS}


def channels() -> list[str]:
    return [*([WEBHOOK] if settings.TIEOUT_WEBHOOK_URL else []), *mailboxes()]
