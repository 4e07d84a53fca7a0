from dataclasses import dataclass
from datetime import date

from intake.domain import statements
from intake.domain.statements import Owed
from journal import queries
from journal.domain.time import to_us
from recon.domain.sources import venues_of
from recon.models import ReportedDay
from recon.queries import statements as stored
from recon.queries.stored import View


@dataclass(frozen=True)
class Clearer:
    name: str
    accounts: list[str]
    latest_day: date
    latest_received_us: int
    late: list[Owed]
    to_come: list[Owed]


def owed() -> list[Owed]:
    """The statements that have yet to come, the most pressing first."""
    view = View.at()
    clearers = {clearer.venue for clearer in view.statements.clearers}
    reports = view.reports(ReportedDay.objects.exclude(venue__in=clearers).values_list("venue", flat=True).distinct())
    venues = venues_of(view.settings, reports, {(report.venue, False, None) for report in reports})
    by_day = {record.venue for record in view.statements.records}
    found = [item for name, venue in venues.items() for item in statements.owed(venue, bool(clearers), name in by_day)]
    found += _owed_by_clearers(view)
    return sorted(found, key=lambda item: (item.due_us, item.label, item.day))


def overdue() -> list[Owed]:
    """Those past their deadline whose absence no exception need show. With any of these, the books are not clear."""
    now_us = to_us(queries.now())
    return [item for item in owed() if item.has_cover and item.deadline_us <= now_us]


def clearers() -> list[Clearer]:
    view, now_us = View.at(), to_us(queries.now())
    awaited = _owed_by_clearers(view)
    return [
        Clearer(
            clearer.venue,
            sorted(clearer.accounts),
            *max(clearer.reported.items()),
            late=[item for item in awaited if item.venue == clearer.venue and item.due_us <= now_us],
            to_come=[item for item in awaited if item.venue == clearer.venue and item.due_us > now_us],
        )
        for clearer in view.statements.clearers
    ]


def _owed_by_clearers(view: View) -> list[Owed]:
    awaited = sorted(stored.awaited()) if view.statements else []
    return [statements.owed_by_clearer(name, day, view.settings) for name, day in awaited]
