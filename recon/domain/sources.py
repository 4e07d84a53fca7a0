"""Who reports fills, for which days, and how long each may take."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property
from zoneinfo import ZoneInfo

import msgspec

from journal.domain.time import SECOND_US, from_us, to_us
from recon.domain.calendars import Calendar
from recon.domain.fills import Fill
from recon.domain.groups import Tolerance
from recon.domain.instruments.directory import Directory
from recon.domain.settings import EXCHANGE, FIRM, Settings, SourceSettings, VenueSettings

_DAY = timedelta(days=1)

DEFAULT_SOURCE = "main"

Pairing = tuple[str, str]  # A source of the firm's and a source of the exchange's.


class ReportedSpan(msgspec.Struct, frozen=True):
    """A source delivered fills from this stretch of one trading day."""

    venue: str
    source_side: str
    source: str
    first_us: int
    last_us: int
    live: bool
    received_us: int


class Source(msgspec.Struct, eq=False):
    name: str
    settings: SourceSettings
    live: bool
    reported: dict[date, int]  # When it first reported on each trading day.

    def answers_for(self, day: date) -> bool:
        return day in self.reported or (self.settings.due_from is not None and self.settings.due_from <= day)

    def has_begun_by(self, day: date) -> bool:
        return self.answers_for(day) or min(self.reported, default=date.max) <= day


def source_label(venue: str, source: str) -> str:
    """What a record of the other side is called: by its own name, or if it has none by its venue's."""
    return venue if source in ("", DEFAULT_SOURCE) else source


def trading_day(valid_us: int, venue: VenueSettings) -> date:
    local = from_us(valid_us).astimezone(ZoneInfo(venue.timezone))
    return local.date() + _DAY if time(0) < venue.end_of_day <= local.time() else local.date()


def day_span_us(day: date, venue: VenueSettings) -> tuple[int, int]:
    """The day's first microsecond, and the next day's."""
    last_date = day + timedelta(days=1) if venue.end_of_day == time(0) else day
    first, end = (
        to_us(datetime.combine(last_date - timedelta(days=back), venue.end_of_day, ZoneInfo(venue.timezone)))
        for back in (1, 0)
    )
    return first, end


def statement_deadline(day: date, after_us: int, venue: VenueSettings, calendar: Calendar, due: time) -> int:
    """The first business day's `due` time that follows both the trading day and the moment `after_us`."""
    zone = ZoneInfo(venue.timezone)
    day = max(day + _DAY, from_us(after_us).astimezone(zone).date())
    while not calendar.is_business_day(day) or to_us(datetime.combine(day, due, zone)) <= after_us:
        day += _DAY
    return to_us(datetime.combine(day, due, zone))


class Venue:
    """A venue's settings and the sources of its two sides."""

    def __init__(
        self, name: str, settings: Settings, reports: Iterable[ReportedSpan], seen: Iterable[tuple[bool, str]]
    ) -> None:
        """`seen` names the sources of the fills in hand, since one that has sent only busts has reported no day."""
        self.name = name
        self.settings = settings.venue(name)
        self._all_settings = settings
        self.awaits_statements = False  # Some record that is tied out by day may yet show the firm's fills.
        self._sides: dict[bool, dict[str, Source]] = {True: {}, False: {}}
        due = [(s.side == FIRM, s.name) for s in settings.sources if s.name and s.due_from and s.venue == name]
        for is_firm, source_name in (*seen, *due):
            self._sides[is_firm][source_name] = self.source(is_firm, source_name)
        for report in sorted(reports, key=lambda report: report.received_us):
            source = self.source(report.source_side == FIRM, report.source)
            source.live = source.settings.delivery == "live" if source.settings.delivery else report.live
            self._sides[report.source_side == FIRM][report.source] = source
            for valid_us in (report.first_us, report.last_us):
                source.reported.setdefault(trading_day(valid_us, self.settings), report.received_us)
        self._by_name = {firm: [source for _, source in sorted(side.items())] for firm, side in self._sides.items()}
        self.pairings: dict[Pairing, Tolerance] = {
            (firm.name, exchange.name): Tolerance.between(firm.settings, exchange.settings)
            for firm in self.sources(True) or [self.source(True, "")]
            for exchange in self.sources(False) or [self.source(False, "")]
        }
        firm = (self.sources(True) or [self.source(True, "")])[0].settings
        self.order_sizing = firm.order_size, firm.replace_qty

    @property
    def calendar(self) -> Calendar:
        return self._all_settings.calendar(self.name)

    def tick_size(self, fill: Fill) -> Decimal | None:
        return self._listed.tick_size(fill.symbol, from_us(fill.valid_us).year)

    @cached_property
    def _listed(self) -> Directory:
        return Directory(self._all_settings.instruments, ())

    @cached_property
    def _expected(self) -> dict[tuple[bool, bool], Source]:
        """What stands in for a side that has not reported, by side and by whether it is thought to be live."""
        return {(firm, live): self.source(firm, "", live) for firm in (True, False) for live in (True, False)}

    @property
    def tolerates_prices(self) -> bool:
        return any(source.settings.price_tolerance for side in self._sides.values() for source in side.values())

    def sources(self, firm: bool) -> Sequence[Source]:
        return self._by_name[firm]

    def source(self, firm: bool, name: str, live: bool = False) -> Source:
        """A source that has reported, or else one as its settings describe it."""
        if name in self._sides[firm]:
            return self._sides[firm][name]
        settings = self._all_settings.source(self.name, FIRM if firm else EXCHANGE, name)
        return Source(name, settings, settings.delivery == "live" if settings.delivery else live, {})

    def owing(self, fill: Fill) -> Sequence[Source]:
        """The sources of the other side that should show this fill."""
        others = self._by_name[not fill.firm]
        if not others:
            # Until that side has reported, expect it to be as quick as this one.
            live = self.source(fill.firm, fill.source).live and not (fill.firm and self.awaits_statements)
            return [self._expected[not fill.firm, live]]
        if len(others) == 1:
            return others
        return self.answering(not fill.firm, {trading_day(fill.valid_us, self.settings)}, fill.account) or others

    def answering(self, firm: bool, days: Set[date], account: str | None) -> list[Source]:
        """Of one side's sources for this account, those that reported on the day or were due. Failing that, all."""
        covering = [source for source in self.sources(firm) if source.settings.covers(account)]
        return [source for source in covering if any(map(source.answers_for, days))] or covering

    def grace_end(self, fill: Fill, other: Source, amended_us: int = 0) -> int:
        """When to stop waiting for `other`. A bust or correction starts the wait again, as its twin may follow."""
        if fill.complete and not amended_us:
            return fill.received_us
        start_us = max(fill.received_us, amended_us)
        if other.live:
            delivered_us = start_us + round(other.settings.live_allowance_s * SECOND_US)
        else:
            day = trading_day(fill.valid_us, self.settings)
            deadline_us = statement_deadline(day, start_us, self.settings, self.calendar, other.settings.statement_due)
            delivered_us = max(start_us, min(deadline_us, other.reported.get(day, deadline_us)))
        return delivered_us + round(self.settings.grace_multiple * fill.dispersion_us)


def venues_of(
    settings: Settings, reports: Iterable[ReportedSpan], seen: Iterable[tuple[str, bool, str | None]]
) -> dict[str, Venue]:
    """`seen` has the venue, side and source of the fills in hand. One with no source only names its venue."""
    reported = defaultdict(list)
    sources: dict[str, list[tuple[bool, str]]] = defaultdict(list)
    for report in reports:
        reported[report.venue].append(report)
    for venue, firm, source in seen:
        sources[venue] += [] if source is None else [(firm, source)]
    return {name: Venue(name, settings, reported[name], sources[name]) for name in sources}
