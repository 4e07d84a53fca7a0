"""Business days, by a market's own weekend and holidays."""

from collections.abc import Callable
from datetime import date, timedelta
from functools import cache

WEEKDAYS = "weekdays"
EVERY_DAY = "every-day"

_DAY = timedelta(days=1)
_SATURDAY = 5
# Markets that the library does not list under these names, and that close on the same days as one that it does.
_SAME_DAYS_AS = {
    name: market
    for market, names in {
        "XNYS": "NYSE NASDAQ ARCA ARCX AMEX XASE BATS BATY EDGA EDGX IEX IEXG MEMX CBOE XCBO XISX XPHL",
        "XCME": "CME GLOBEX CBOT XCBT NYMEX XNYM COMEX XCEC",
        "XLON": "LSE",
        "XETR": "XETRA",
        "XJPX": "XTKS XOSE",
    }.items()
    for name in names.split()
}


class Calendar:
    def __init__(self, name: str, is_business_day: Callable[[date], bool]) -> None:
        self.name = name
        self.is_business_day = is_business_day

    def next_business_day(self, day: date) -> date:
        return self._nearest(day, _DAY)

    def previous_business_day(self, day: date) -> date:
        return self._nearest(day, -_DAY)

    def _nearest(self, day: date, step: timedelta) -> date:
        day += step
        while not self.is_business_day(day):
            day += step
        return day


@cache
def calendar_named(name: str) -> Calendar | None:
    """The calendar of a market's code such as XLON, or `weekdays`, or `every-day`."""
    if name == WEEKDAYS:
        return Calendar(name, lambda day: day.weekday() < _SATURDAY)
    if name == EVERY_DAY:
        return Calendar(name, lambda day: True)
    market = _SAME_DAYS_AS.get(name.upper(), name.upper())
    # Only codes of four letters: the short names are ambiguous, as OSE is between Osaka and Oslo.
    if len(market) != 4:
        return None
    import holidays  # Slow to import, and most commands ask for no business day.

    try:
        return Calendar(market, holidays.financial_holidays(market).is_working_day)
    except NotImplementedError:
        return None


def calendar_of(venue: str, setting: str | None = None) -> Calendar:
    """The calendar that a venue's setting names; else that of the market it is named after; else Monday to Friday."""
    calendar = calendar_named(setting or venue) or calendar_named(WEEKDAYS)
    assert calendar is not None
    return calendar
