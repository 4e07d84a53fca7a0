"""Which statements are owed: by a venue's sources, and by clearers."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from recon.domain.settings import EXCHANGE, FIRM, Settings
from recon.domain.sources import DEFAULT_SOURCE, Source, Venue, statement_deadline


@dataclass(frozen=True)
class Owed:
    venue: str  # Or the clearer's name.
    side: str  # Empty for a clearer, as is its source.
    source: str
    day: date
    due_us: int  # Never before the fills that it must show were stored, so that loading old days alerts nobody.
    deadline_us: int  # By its day alone.
    has_cover: bool  # Another record may show the same fills, so that no exception need reveal its absence.

    @property
    def label(self) -> str:
        return " ".join(filter(None, [self.venue, self.side, self.source]))


def owed(venue: Venue, is_cleared: bool = False, is_by_day: bool = False) -> Iterator[Owed]:
    """A statement is owed for each day on which the other side has reported fills, by the end of their grace.

    Where a clearer answers for the firm's fills, a venue that has never reported owes nothing.
    `is_by_day` says that the venue has a source with no order ids.
    """
    for is_firm, side in ((True, FIRM), (False, EXCHANGE)):
        sources, others = venue.sources(is_firm), venue.sources(not is_firm)
        traded: dict[date, int] = {}
        for other in others:
            for day, received_us in other.reported.items():
                traded[day] = min(received_us, traded.get(day, received_us))
        has_rivals = len(sources) > 1 or (is_cleared and not is_firm)
        if not sources and not has_rivals:
            sources = [venue.source(is_firm, "", live=all(other.live for other in others))]
        for source in sources:
            for day, received_us in sorted(traded.items()):
                if _is_owed(source, day, venue, has_rivals):
                    has_cover = any(day in other.reported for other in sources) or (
                        is_cleared and is_by_day and not is_firm
                    )
                    due = (venue.settings, venue.calendar, source.settings.statement_due)
                    due_us, deadline_us = (statement_deadline(day, after_us, *due) for after_us in (received_us, 0))
                    yield Owed(venue.name, side, source.name, day, due_us, deadline_us, has_cover)


def _is_owed(source: Source, day: date, venue: Venue, has_rivals: bool) -> bool:
    if source.live or day in source.reported or not source.settings.is_due_on(day):
        return False
    if not has_rivals or source.answers_for(day):
        return True
    # One that is limited to some accounts may have had no fills to answer for. If it had, they are exceptions.
    return source.has_begun_by(day) and venue.calendar.is_business_day(day) and not source.settings.only_accounts


def owed_by_clearer(clearer: str, day: date, settings: Settings) -> Owed:
    due = settings.source(clearer, EXCHANGE, DEFAULT_SOURCE).statement_due
    deadline_us = statement_deadline(day, 0, settings.venue(clearer), settings.calendar(clearer), due)
    return Owed(clearer, "", "", day, deadline_us, deadline_us, has_cover=True)
