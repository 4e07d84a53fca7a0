"""The records that have no order ids, and the days and accounts that each has reported."""

from collections.abc import Callable, Iterable
from datetime import date, timedelta
from functools import cached_property

import msgspec

from journal.domain.time import from_us
from recon.domain.settings import EXCHANGE, FIRM, Settings, SourceSettings
from recon.domain.sources import ReportedSpan, source_label, trading_day
from recon.domain.trade_dates import MOST_DAYS_AHEAD


class Delivered(msgspec.Struct, frozen=True):
    """What one file with no order ids held for one date."""

    venue: str  # Or the clearer's name.
    source_side: str
    source: str
    is_clearer: bool
    trade_date: date
    is_stated: bool  # The rows state that date. Otherwise it is the date of their times, as they were written.
    timed: bool
    first_us: int
    last_us: int
    accounts: list[str]
    received_us: int
    counts: bool  # False once it is withdrawn.


class Record(msgspec.Struct, eq=False):
    """One source of the other side, as it is tied out by day."""

    venue: str
    source: str
    settings: SourceSettings
    is_clearer: bool = False
    timed: bool = False  # Times are compared, and days are those of the venue's clock.
    reported: dict[date, int] = {}  # When each day's statement first came.
    accounts: set[str] = set()

    @property
    def name(self) -> str:
        return source_label(self.venue, self.source)


class Statements:
    def __init__(
        self,
        delivered: Iterable[Delivered],
        settings: Settings,
        firms_account: Callable[[str, str, str], str] = lambda venue, source, written: written,
        firm_until_us: int | None = None,
    ) -> None:
        """`firm_until_us` is the time of the latest fill that the firm has reported."""
        self.settings = settings
        self._ever = list(delivered)
        self._counted = [each for each in self._ever if each.counts and not self._borrows_keys(each)]
        self.firm_until = None if firm_until_us is None else from_us(firm_until_us).date()
        self.untimed_venues = {each.venue for each in self._counted if not each.timed}
        self._records: dict[tuple[str, str], Record] = {}
        self.firm_days: set[tuple[str, date]] = set()  # Each venue and day for which the firm's file has no ids.
        for each in sorted(self._counted, key=lambda each: each.received_us):
            if each.source_side == FIRM:
                self.firm_days.update((each.venue, day) for day in self.days_of(each))
                continue
            record = self.record(each.venue, each.source, each.is_clearer)
            record.accounts.update(firms_account(each.venue, each.source, name) for name in each.accounts)
            for day in self.days_of(each):
                record.reported.setdefault(day, each.received_us)
        self.records = [record for _, record in sorted(self._records.items())]
        self.clearers = [record for record in self.records if record.is_clearer]

    def __bool__(self) -> bool:
        return bool(self._ever)

    def record(self, venue: str, source: str, is_clearer: bool = False) -> Record:
        if (venue, source) not in self._records:
            settings = self.settings.source(venue, EXCHANGE, source)
            timed = not is_clearer and self.is_timed(venue)
            self._records[venue, source] = Record(venue, source, settings, is_clearer, timed)
        return self._records[venue, source]

    def _borrows_keys(self, each: Delivered) -> bool:
        return self.settings.source(each.venue, each.source_side, each.source).key_from_exec_id

    def is_timed(self, venue: str) -> bool:
        return venue not in self.untimed_venues

    @cached_property
    def days(self) -> set[date]:
        """Every day that has a record with no order ids."""
        return {day for each in self._counted for day in self.days_of(each)}

    @cached_property
    def first_day(self) -> date:
        """Earlier fills can have nothing to do with any statement. A withdrawal does not move it."""
        return min(each.trade_date for each in self._ever) - timedelta(days=MOST_DAYS_AHEAD)

    def with_order_ids(self, reports: Iterable[ReportedSpan]) -> list[ReportedSpan]:
        """Leaves out the other side's files that have none, since no order is asked to match them."""
        ours = {(each.venue, each.source, each.received_us) for each in self._counted if each.source_side == EXCHANGE}
        return [
            each
            for each in reports
            if each.source_side == FIRM or (each.venue, each.source, each.received_us) not in ours
        ]

    def bear_on(self, venue: str) -> bool:
        return any(record.is_clearer or record.venue == venue for record in self.records)

    def days_of(self, each: Delivered) -> set[date]:
        venue = self.settings.venue(each.venue)
        by_clock = not each.is_clearer and self.is_timed(each.venue)
        if by_clock or (not each.is_stated and venue.has_own_day):
            return {trading_day(at_us, venue) for at_us in (each.first_us, each.last_us)}
        return {each.trade_date}
