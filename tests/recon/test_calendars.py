from datetime import UTC, date, datetime, time

import pytest

from journal.domain.time import from_us, to_us
from journal.errors import Refused
from recon.domain.settings import Settings, VenueSettings, parse
from recon.domain.sources import statement_deadline

BEFORE_EASTER = date(2026, 4, 2)


@pytest.mark.parametrize(
    ("venue", "following"),
    [
        ("XNYS", date(2026, 4, 6)),
        ("arcx", date(2026, 4, 6)),
        ("XLON", date(2026, 4, 7)),
        ("XSAU", date(2026, 4, 5)),
        ("OSE", date(2026, 4, 3)),
        ("IBKR", date(2026, 4, 3)),
    ],
)
def test_a_venue_named_after_a_market_has_its_holidays(venue, following):
    calendar = Settings().calendar(venue)
    assert calendar.next_business_day(BEFORE_EASTER) == following
    assert calendar.previous_business_day(following) == BEFORE_EASTER


def test_a_setting_names_another_calendar():
    settings = Settings(venues={"BROKER": VenueSettings(calendar="XLON"), "*": VenueSettings(calendar="every-day")})
    assert settings.calendar("BROKER").next_business_day(BEFORE_EASTER) == date(2026, 4, 7)
    assert settings.calendar("XNYS").next_business_day(date(2026, 4, 3)) == date(2026, 4, 4)


def test_an_unknown_calendar_is_refused():
    with pytest.raises(Refused, match="'XXXX' is not a calendar"):
        parse({"venues": {"X": {"calendar": "XXXX"}}}, Settings, "settings")


def test_no_statement_is_due_on_a_holiday():
    evening_us = to_us(datetime(2026, 4, 2, 21, tzinfo=UTC))
    due_us = statement_deadline(BEFORE_EASTER, evening_us, VenueSettings(), Settings().calendar("XLON"), time(9))
    assert from_us(due_us) == datetime(2026, 4, 7, 9, tzinfo=UTC)
