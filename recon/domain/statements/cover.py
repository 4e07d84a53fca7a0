"""Which records must show a fill. It must be shown by every record that covers it, and by at least one."""

from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

import msgspec

from readers.specs import UNNAMED_CLEARER
from recon.domain.calendars import WEEKDAYS
from recon.domain.sources import Venue
from recon.domain.statement_records import Record, Statements


class Origin(NamedTuple):
    """All that its cover depends on. A day's fills have few of these between them."""

    venue: str
    firm: bool
    source: str
    no_order_ids: bool
    account: str | None
    clearer: str | None
    trade_date: date
    clock_date: date


class Place(NamedTuple):
    """A fill's part in the tie-out of one record."""

    record: Record
    day: date
    next_day: date
    offered: bool = False  # The record need not show it, but may have in the wrong account or on the wrong day.


class Cover(msgspec.Struct):
    places: list[Place] = []
    awaited: list[tuple[Record, date]] = []  # The clearers whose statement of it has yet to come.
    by_order: bool = False  # Some source with order ids must show it too.
    days: set[date] = set()  # Those on which a statement, now or later, may bear on it.
    # Where the firm has several records of a venue, each is tied out in turn: this one's turn, and how many there are.
    turn: int = 0
    turns: int = 1

    @property
    def is_owed(self) -> bool:
        """Whether a statement that is in must show it, or holds it."""
        return any(not place.offered for place in self.places)


def cover_of(origin: Origin, statements: Statements, venues: Mapping[str, Venue]) -> Cover:
    """`venues` know of every source, with order ids or without."""
    cover = Cover(days={origin.trade_date, origin.clock_date})
    if not origin.firm:
        _place_line(origin, statements, cover)
        return cover
    venue = venues[origin.venue]
    own = [source.name for source in venue.answering(True, {origin.clock_date}, origin.account)]
    if origin.source in own:
        cover.turn, cover.turns = own.index(origin.source), len(own)
    cover.by_order = _place_at_venue(origin, statements, venue, cover)
    _place_at_clearers(origin, statements, venue, cover)
    return cover


def _day_at_venue(origin: Origin, statements: Statements) -> date:
    return origin.clock_date if statements.is_timed(origin.venue) else origin.trade_date


def _place_line(origin: Origin, statements: Statements, cover: Cover) -> None:
    record = statements.record(origin.venue, origin.source)
    day = origin.trade_date if record.is_clearer else _day_at_venue(origin, statements)
    if origin.no_order_ids or day in record.reported or (origin.venue, day) in statements.firm_days:
        cover.places.append(Place(record, day, day))


def _place_at_venue(origin: Origin, statements: Statements, venue: Venue, cover: Cover) -> bool:
    """Returns whether some source of the venue is left to show it under its order."""
    day = _day_at_venue(origin, statements)
    next_day = venue.calendar.next_business_day(day)
    firm_has_no_ids = (origin.venue, day) in statements.firm_days
    by_order = False
    for source in venue.answering(False, {origin.clock_date, day}, origin.account):
        record = statements.record(origin.venue, source.name)
        if day in record.reported or (firm_has_no_ids and not source.reported.keys().isdisjoint(cover.days)):
            cover.places.append(Place(record, day, next_day))
            continue
        # A source that has no order ids cannot be asked for the fill under its order. Its statement is simply owed.
        by_order = by_order or (not record.reported and source.has_begun_by(origin.clock_date))
        if record.reported or firm_has_no_ids:
            cover.places.append(Place(record, day, next_day, offered=True))
    return by_order


def _place_at_clearers(origin: Origin, statements: Statements, venue: Venue, cover: Cover) -> None:
    answering = _clearers_of(origin, statements)
    offers = []
    for clearer in statements.clearers:
        day, calendar = origin.trade_date, statements.settings.calendar(clearer.venue)
        market = venue.calendar if calendar.name == WEEKDAYS else calendar
        if not market.is_business_day(day):
            # A trade of Sunday evening is on Monday's statement, unless this clearer has one for Sunday.
            cover.days.add(market.next_business_day(day))
            day = day if day in clearer.reported else market.next_business_day(day)
        place = Place(clearer, day, market.next_business_day(day))
        if clearer in answering and day in clearer.reported:
            cover.places.append(place)
            continue
        offers.append(place._replace(offered=True))
        if clearer in answering and min(clearer.reported) <= day and clearer.settings.is_due_on(day):
            cover.awaited.append((clearer, day))
    if not any(place.record.is_clearer for place in cover.places):
        cover.places += offers


def _clearers_of(origin: Origin, statements: Statements) -> list[Record]:
    written = origin.clearer and statements.settings.venue_named(origin.clearer).casefold()
    if named := [clearer for clearer in statements.clearers if clearer.venue.casefold() == written]:
        return named

    def answers(clearer: Record) -> bool:
        accounts = set(clearer.settings.only_accounts) or clearer.accounts
        if accounts and origin.account is not None:
            return origin.account in accounts
        return not written or clearer.venue == UNNAMED_CLEARER

    return list(filter(answers, statements.clearers))
