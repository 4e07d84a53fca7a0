"""Venues' days: where each stands, and what keeps it from being signed off."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

import polars as pl
from django.db.models import Exists, JSONField, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.fields.json import KT
from django.db.models.functions import Cast, Collate, NullIf

from compliance.domain import days
from compliance.domain.days import Feed, SignOff
from escalation.models import Case
from escalation.queries import cases
from intake.queries import quarantine
from journal import bulk, queries
from journal.domain.time import from_us, to_us
from journal.errors import Missing
from journal.models import Batch, Entry
from recon.domain import caches, states
from recon.domain.sources import Venue, trading_day
from recon.models import ChildFill, Outage, ReportedDay, Work
from recon.queries import books
from recon.queries import settings as stored_settings
from recon.queries.stored import View

DAYS_SHOWN = 31


@dataclass(frozen=True)
class Readiness:
    first_us: int
    end_us: int
    feeds: list[Feed]
    silent: int
    unmatched_yet: bool
    waiting: int
    quarantined: int

    @property
    def missing(self) -> list[str]:
        return [feed.label for feed in self.feeds if feed.state == "missing"]

    @property
    def obstacles(self) -> list[str]:
        """All but missing sources, which a supervisor may declare to have had nothing to report."""
        found = {
            "the day is not over for its live sources": any(feed.state == "live" for feed in self.feeds),
            "a feed that fell silent has not replayed": self.silent,
            "stored rows have yet to be matched": self.unmatched_yet,
            f"{self.waiting:,} {'fill is' if self.waiting == 1 else 'fills are'} waiting": self.waiting,
            f"{self.quarantined:,} {'row is' if self.quarantined == 1 else 'rows are'} quarantined": self.quarantined,
        }
        return [text for text, holds in found.items() if holds]


def sign_offs(venue_days: Iterable[tuple[str, date]]) -> list[SignOff]:
    wanted, events = {days.subject(*pair): pair for pair in venue_days}, defaultdict(list)
    for entry in Entry.objects.filter(subject__in=list(wanted)).order_by("seq"):
        events[entry.subject].append((entry.seq, entry.at, entry.kind, entry.actor, entry.body))
    return [days.told_by(*pair, events[subject]) for subject, pair in wanted.items()]


def sign_off(venue: str, day: date) -> SignOff:
    if (venue, day) not in traded(ReportedDay.objects.filter(venue=venue)):
        raise Missing(f"No source has reported fills for {venue} on {day}.")
    return sign_offs([(venue, day)])[0]


def venues() -> list[str]:
    """All that have ever had fills, withdrawn ones too."""
    return list(ReportedDay.objects.values_list("venue", flat=True).distinct().order_by("venue"))


def traded(reports: QuerySet[ReportedDay]) -> set[tuple[str, date]]:
    settings = stored_settings.in_force()
    spans = reports.values_list("venue", "first_us", "last_us").distinct()
    return {(venue, trading_day(at_us, settings.venue(venue))) for venue, *span in spans for at_us in span}


def recent(venue: str | None = None, until: date | None = None) -> tuple[list[SignOff], date | None]:
    """The latest days with fills, and the date from which the list goes on."""
    found = traded(ReportedDay.objects.filter(venue=venue) if venue else ReportedDay.objects.all())
    dates = sorted({day for _, day in found if day <= (until or date.max)}, reverse=True)
    shown = sorted((pair for pair in found if pair[1] in dates[:DAYS_SHOWN]), key=lambda p: (-p[1].toordinal(), p[0]))
    return sign_offs(shown), next(iter(dates[DAYS_SHOWN:]), None)


def history(venue: str, day: date) -> QuerySet[Entry]:
    return Entry.objects.filter(subject=days.subject(venue, day)).order_by("seq")


def to_carry(venue: str, end_us: int) -> QuerySet[Case]:
    """Earlier days' exceptions too, for as long as they stay open."""
    return cases.still_open().filter(venue=venue, first_us__lt=end_us).order_by("id")


def readiness(venue: str, day: date) -> Readiness:
    view = View.at()
    first_us, end_us = days.span_us(day, view.settings.venue(venue))
    sources = Venue(venue, view.settings, view.reports([venue]), [])
    pending = Work.objects.filter(venue=venue, first_us__lt=end_us, last_us__gte=first_us, only_waiting=False)
    return Readiness(
        first_us,
        end_us,
        feeds=list(days.feeds(sources, day, to_us(queries.now()))),
        silent=Outage.objects.filter(feed__venue=venue, ended_at=None, began_at__lt=from_us(end_us)).count(),
        unmatched_yet=pending.exists(),
        waiting=_waiting(venue, first_us, end_us),
        quarantined=_quarantined(venue, first_us, end_us),
    )


def _waiting(venue: str, first_us: int, end_us: int) -> int:
    due = books.frame(
        "venue = %s AND due_us IS NOT NULL AND first_us < %s AND last_us >= %s", [venue, end_us, first_us]
    )
    ids = caches.placements(due).filter(pl.col("state") == states.WAITING)["id"]
    return bulk.select_among(ChildFill, "id", ids, also=f"valid_us >= {first_us:d} AND valid_us < {end_us:d}").height


def _quarantined(venue: str, first_us: int, end_us: int) -> int:
    """A row that could not be read has no sure venue or day.

    It counts if its own cells name them, and otherwise unless the rest of its batch rules them out.
    """
    held = quarantine.still_quarantined().order_by()
    reports = ReportedDay.objects.filter(batch_id=OuterRef("id"), live=False)
    tags = Entry.objects.filter(seq=OuterRef("seq"))
    concerned = (
        Batch.objects.filter(id__in=held.values("batch_id"))
        .filter(Exists(tags.filter(Q(tags=[]) | Q(tags__contains=[f"venue:{venue}"]))))
        .filter(~Exists(reports) | Exists(reports.filter(first_us__lt=end_us, last_us__gte=first_us)))
    )
    cells = Cast(NullIf("fields", Value(""), output_field=TextField()), JSONField())
    rows = held.annotate(cells=cells).annotate(named=KT("cells__venue"), time=Collate(KT("cells__time"), "C"))
    first, end = (f"{from_us(at_us):%Y-%m-%dT%H:%M}" for at_us in (first_us, end_us))
    return rows.filter(Q(batch_id__in=concerned.values("id")) | Q(named=venue, time__gte=first, time__lt=end)).count()


def parsed(day: str) -> date:
    try:
        return date.fromisoformat(day)
    except ValueError:
        raise Missing("A day is written as YYYY-MM-DD.") from None
