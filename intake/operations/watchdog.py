"""Looks for what people must be told of. Each event is told once, however often it is found."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from intake.models import Pulse
from intake.operations import matching, notices, outages
from intake.operations.alerts import raise_alert
from intake.operations.outages import PAGE
from intake.queries import clocks, health, statements
from journal import queries
from journal.domain.time import from_us, to_us

# Older news is on the page, but is not worth a message when workers first start on old books.
NEWS = timedelta(days=7)


def pulse(queues: Iterable[str]) -> None:
    now = queries.now()
    pulses = [Pulse(queue, now) for queue in queues]
    Pulse.objects.bulk_create(pulses, update_conflicts=True, unique_fields=["queue"], update_fields=["at"])


def check_exceptions_and_feeds(now: datetime) -> None:
    notices.tell_of_exceptions(now)
    outages.review(now, except_venues=matching.failing_venues())


def check_the_rest(now: datetime) -> None:
    for owed in statements.owed():
        if to_us(now - NEWS) < owed.due_us <= to_us(now):
            text = f"The {owed.label} statement for {owed.day} was due at {from_us(owed.due_us):%Y-%m-%d %H:%M} UTC."
            raise_alert(f"statement:{owed.label}:{owed.day}", "missed-statement", text, PAGE, now)
    for clock in clocks.latest():
        if clock.is_flagged and clock.sampled_us and from_us(clock.sampled_us) > now - NEWS:
            text = f"The latest clock sample of {clock.venue} is {clock.state.replace('-', ' its ')}."
            day = from_us(clock.sampled_us).date()
            raise_alert(f"clock:{clock.venue}:{clock.state}:{day}", "clock", text, PAGE, now)
    for book in health.set_aside():
        raise_alert(f"set-aside:{book.id}", "fault", health.describe(book), PAGE, now)
