"""The e-mail that carries a workbook, and when its answer is due."""

import re
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from journal.domain.words import counted
from recon.domain.calendars import Calendar


def answer_deadline(sent_at: datetime, hours: int, calendar: Calendar, zone: str) -> datetime:
    """Hours on days when the market is shut do not count."""
    moment = sent_at
    while hours:
        moment += timedelta(hours=1)
        hours -= calendar.is_business_day(moment.astimezone(ZoneInfo(zone)).date())
    return moment


def subject(counterparty: str, breaks: int, is_reminder: bool) -> str:
    return f"{'Reminder: ' if is_reminder else ''}{counted(breaks, 'trade break')} with {_one_line(counterparty)}"


def body(message: str, breaks: int, answer_by: datetime, sender: str) -> str:
    asking = (
        f"The attached workbook lists {counted(breaks, 'break')} between our records and yours.\n"
        f"Please answer by {answer_by:%Y-%m-%d %H:%M} UTC, quoting the number of each break."
    )
    return "\n\n".join(filter(None, [message, asking, sender])) + "\n"


def file_name(counterparty: str, day: date) -> str:
    return f"breaks-{re.sub(r'[^A-Za-z0-9]+', '-', counterparty).strip('-')[:60]}-{day}.xlsx"


def _one_line(text: str) -> str:
    """A name comes from a file, and must not start a header of its own."""
    return "".join(c if c.isprintable() else " " for c in text)
