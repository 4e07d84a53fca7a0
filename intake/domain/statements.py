"""Which statements a venue's sources owe."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from recon.domain.settings import EXCHANGE, FIRM
from recon.domain.sources import Venue, statement_deadline


@dataclass(frozen=True)
class Owed:
    venue: str
    side: str
    source: str
    day: date
    due_us: int

    @property
    def label(self) -> str:
        return " ".join(filter(None, [self.venue, self.side, self.source]))


def owed(venue: Venue) -> Iterator[Owed]:
    """A statement is owed for each day on which the other side has reported fills, by the end of their grace."""
    for is_firm, side in ((True, FIRM), (False, EXCHANGE)):
        sources = venue.sources(is_firm)
        traded: dict[date, int] = {}
        others = venue.sources(not is_firm)
        for other in others:
            for day, received_us in other.reported.items():
                traded[day] = min(received_us, traded.get(day, received_us))
        for source in sources or [venue.source(is_firm, "", live=all(other.live for other in others))]:
            for day, received_us in sorted(traded.items()):
                if not source.live and day not in source.reported and (len(sources) < 2 or source.answers_for(day)):
                    due_us = statement_deadline(
                        day, received_us, venue.settings, venue.calendar, source.settings.statement_due
                    )
                    yield Owed(venue.name, side, source.name, day, due_us)
