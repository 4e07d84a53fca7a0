"""Venues' days: where each stands, and what keeps it from being signed off."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

import polars as pl
from django.db.models import QuerySet

from access.queries import proposals
from compliance.domain import days
from compliance.domain.days import Feed, Request, SignOff
from compliance.domain.log_events import Carried, SignOffRequested, day_subject
from compliance.queries import integrity, unread_rows
from compliance.queries.comparison import Comparison, bearing_on
from escalation.domain.state import CaseState
from escalation.models import Case
from escalation.queries import cases, history
from journal import bulk, queries
from journal.domain.time import from_us, to_us
from journal.errors import Missing
from journal.models import Entry
from recon.domain import caches, states
from recon.domain.sources import Venue, day_span_us, trading_day
from recon.domain.statements import index
from recon.models import Book, ChildFill, Outage, ReportedDay, Work
from recon.queries import books, positions
from recon.queries import settings as stored_settings
from recon.queries.stored import View

DAYS_SHOWN = 31


@dataclass(frozen=True)
class Readiness:
    seq: int  # The last entry before any of this was read. What is stored later shows as a difference.
    first_us: int
    end_us: int
    feeds: list[Feed]
    silent: int
    unmatched_yet: bool
    waiting: int
    quarantined: int
    is_unverified: bool

    @property
    def missing(self) -> list[str]:
        return [feed.label for feed in self.feeds if feed.state == "missing"]

    @property
    def obstacles(self) -> list[str]:
        """All but missing sources, which a supervisor may declare to have had nothing to report."""
        found = {
            "the last verification failed": self.is_unverified,
            "the day is not over for its live sources": any(feed.state == "live" for feed in self.feeds),
            "a feed that fell silent has not replayed": self.silent,
            "stored rows have yet to be matched": self.unmatched_yet,
            f"{self.waiting:,} {'fill is' if self.waiting == 1 else 'fills are'} waiting": self.waiting,
            f"{self.quarantined:,} {'row is' if self.quarantined == 1 else 'rows are'} quarantined": self.quarantined,
        }
        return [text for text, holds in found.items() if holds]


def sign_offs(venue_days: Iterable[tuple[str, date]]) -> list[SignOff]:
    wanted, made = {day_subject(*pair): pair for pair in venue_days}, defaultdict(list)
    requests = _requests(wanted)
    for request in requests:
        made[request.content.log_subject()].append(request)
    comparison = Comparison([request.content for request in requests])
    return [days.standing(*pair, made[subject], comparison.with_now) for subject, pair in wanted.items()]


def sign_off(venue: str, day: date) -> SignOff:
    if (venue, day) not in known(venue):
        raise Missing(f"No source has reported fills for {venue} on {day}.")
    return sign_offs([(venue, day)])[0]


def _requests(subjects: Iterable[str]) -> list[Request]:
    return proposals.read(proposals.entries(SignOffRequested).filter(subject__in=list(subjects)), SignOffRequested)


def as_carried(request: SignOffRequested, carried: Iterable[Carried]) -> list[tuple[CaseState, str]]:
    """Each of these exceptions as it stood when the day was put forward, with the reason given."""
    reasons = {each.id: each.reason for each in carried}
    then = history.states(history.of_cases(reasons).filter(seq__lte=request.covers_seq))
    return [(then[case_id], reason) for case_id, reason in reasons.items()]


def reasons_given(venue: str, day: date) -> dict[int, str]:
    """Why each exception was carried when this day was last put forward, or else the venue's day before it."""
    made = proposals.entries(SignOffRequested).filter(tags__contains=[f"venue:{venue}"])
    last = made.filter(subject__lte=day_subject(venue, day)).order_by("-subject", "-seq").first()
    return {each.id: each.reason for each in last.read(SignOffRequested).carried} if last else {}


def venues() -> list[str]:
    """All that have ever had fills or positions, withdrawn ones too."""
    return sorted({*ReportedDay.objects.values_list("venue", flat=True).distinct(), *positions.clearers()})


def traded(reports: QuerySet[ReportedDay]) -> set[tuple[str, date]]:
    settings = stored_settings.in_force()
    spans = reports.values_list("venue", "first_us", "last_us").distinct()
    return {(venue, trading_day(at_us, settings.venue(venue))) for venue, *span in spans for at_us in span}


def known(venue: str | None = None) -> set[tuple[str, date]]:
    """The days with fills, and those that were put forward before a change of zone moved their fills to another."""
    subjects = Entry.objects.filter(kind=SignOffRequested.KIND).values_list("subject", flat=True)
    put_forward = {(name, date.fromisoformat(day)) for _, day, name in (each.split(":", 2) for each in subjects)}
    reports = ReportedDay.objects.filter(venue=venue) if venue else ReportedDay.objects.all()
    return (
        traded(reports)
        | positions.reported_days(venue)
        | {pair for pair in put_forward if not venue or pair[0] == venue}
    )


def recent(venue: str | None = None, until: date | None = None) -> tuple[list[SignOff], date | None]:
    """The latest days with fills, and the date from which the list goes on."""
    found = known(venue)
    dates = sorted({day for _, day in found if day <= (until or date.max)}, reverse=True)
    shown = sorted((pair for pair in found if pair[1] in dates[:DAYS_SHOWN]), key=lambda p: (-p[1].toordinal(), p[0]))
    return sign_offs(shown), next(iter(dates[DAYS_SHOWN:]), None)


def entries(venue: str, day: date) -> QuerySet[Entry]:
    return Entry.objects.filter(subject=day_subject(venue, day)).order_by("seq")


def to_carry(venue: str, end_us: int) -> QuerySet[Case]:
    """Earlier days' exceptions too, for as long as they stay open."""
    return cases.still_open().filter(bearing_on(venue), first_us__lt=end_us).order_by("id")


def readiness(venue: str, day: date) -> Readiness:
    seq, view = queries.head_seq(), View.at()
    first_us, end_us = day_span_us(day, view.settings.venue(venue))
    sources = Venue(venue, view.settings, view.reports([venue]), [])
    clearing = _clearing(view, venue, day, first_us, end_us)
    pending = Work.objects.filter(first_us__lt=end_us, last_us__gte=first_us, only_waiting=False)
    # A statement is tied to the fills of every venue.
    pending = pending if view.statements.clearers else pending.filter(venue=venue)
    verdict = integrity.last_verdict()
    return Readiness(
        seq,
        first_us,
        end_us,
        feeds=_with_positions(list(days.feeds(sources, day, to_us(queries.now()), clearing)), venue, day),
        silent=Outage.objects.filter(feed__venue=venue, ended_at=None, began_at__lt=from_us(end_us)).count(),
        unmatched_yet=pending.exists() or Work.objects.filter(positions.ASKS_TO_COMPARE, venue=venue).exists(),
        waiting=_waiting(venue, first_us, end_us),
        quarantined=sum(row.may_be_of(venue, first_us, end_us) for row in unread_rows.standing()),
        is_unverified=bool(verdict and verdict.fault),
    )


def _clearing(view: View, venue: str, day: date, first_us: int, end_us: int) -> days.Clearing:
    clearers = view.statements.clearers
    if not clearers:
        return days.Clearing()
    waiting = Book.objects.filter(venue=venue, first_us__lt=end_us, last_us__gte=first_us).exclude(awaited=None)
    keys = waiting.values_list("awaited", flat=True).distinct()
    return days.Clearing(
        is_clearer=any(clearer.venue == venue for clearer in clearers),
        reported={clearer.venue for clearer in clearers if day in clearer.reported},
        awaited={name for text in keys if text for name, _ in index.awaited_from(text)},
    )


def _with_positions(of_fills: list[Feed], venue: str, day: date) -> list[Feed]:
    """From its first statement of positions on, a clearer owes one for each day that is signed."""
    reported = {each for _, each in positions.reported_days(venue)}
    if not reported or day < min(reported):
        return of_fills
    held = Feed("positions", "in" if day in reported else "missing")
    return [*of_fills, held] if ReportedDay.objects.filter(venue=venue).exists() else [held]


def _waiting(venue: str, first_us: int, end_us: int) -> int:
    due = books.frame(
        "venue = %s AND due_us IS NOT NULL AND first_us < %s AND last_us >= %s", [venue, end_us, first_us]
    )
    ids = caches.placements(due).filter(pl.col("state") == states.WAITING)["id"]
    return bulk.select_among(ChildFill, "id", ids, also=f"valid_us >= {first_us:d} AND valid_us < {end_us:d}").height


def parsed(day: str) -> date:
    try:
        return date.fromisoformat(day)
    except ValueError:
        raise Missing("A day is written as YYYY-MM-DD.") from None
