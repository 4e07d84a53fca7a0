"""How an alert is written, signed and retried."""

import hashlib
import hmac
import html
from datetime import datetime, timedelta
from email.utils import parsedate_to_datetime

FIRST_RETRY = timedelta(seconds=5)
LONGEST_RETRY = timedelta(minutes=15)
LONGEST_WAIT = timedelta(hours=1)
SUBJECT_LENGTH = 150


def retry_delay(attempts: int) -> timedelta:
    return min(FIRST_RETRY * 2 ** min(attempts - 1, 16), LONGEST_RETRY)


def asked_wait(retry_after: str, now: datetime) -> timedelta:
    """A Retry-After header gives seconds or a date. No receiver can silence alerts for more than an hour."""
    try:
        is_seconds = retry_after.strip().isdecimal()
        wait = timedelta(seconds=int(retry_after)) if is_seconds else parsedate_to_datetime(retry_after) - now
    except (ValueError, TypeError, OverflowError):
        return timedelta()
    return max(timedelta(), min(wait, LONGEST_WAIT))


def signature(secret: str, unix_seconds: int, body: bytes) -> str:
    """Covers the time as well as the body, so that a receiver can refuse a replay."""
    digest = hmac.new(secret.encode(), b"%d.%b" % (unix_seconds, body), hashlib.sha256).hexdigest()
    return f"t={unix_seconds},v1={digest}"


def slack_text(text: str, link: str) -> str:
    """Venue and order names stay text: Slack reads `<...>` as a link or a mention."""
    return f"{html.escape(text, quote=False)} <{link}|Open in Tieout>"


def subject(text: str) -> str:
    return f"[Tieout] {' '.join(text.split())}"[:SUBJECT_LENGTH]
