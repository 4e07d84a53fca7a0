"""Compares days with what was put forward. The store keeps all that it knew at each entry, so a request names one."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import polars as pl
from django.db.models import BooleanField, ExpressionWrapper, Max, Min, Q, QuerySet
from django.db.models.expressions import RawSQL

from compliance.domain import differences
from compliance.domain.differences import Difference
from compliance.domain.log_events import SignOffRequested
from compliance.domain.unread_rows import UnreadRow
from compliance.queries import unread_rows
from escalation.domain.case_events import Revised, id_in
from escalation.domain.state import CaseState, Resolution
from escalation.models import Case
from escalation.queries import history
from journal import bulk
from journal.domain.frames import no_rows
from journal.domain.time import DAY_US
from journal.domain.words import counted
from journal.models import Batch
from recon.domain import states
from recon.domain.settings import Settings
from recon.domain.sources import day_span_us
from recon.models import BatchStatus, ChildFill, ReportedDay
from recon.queries import past
from recon.queries import settings as stored_settings
from recon.queries.stored import LATEST, is_withdrawn


class Comparison:
    """What many days have in common is read once."""

    def __init__(self, requests: Sequence[SignOffRequested]) -> None:
        self._earliest_seq = min((request.covers_seq for request in requests), default=LATEST)
        self._venues = sorted({request.venue for request in requests})

    def with_now(self, signed: SignOffRequested) -> list[Difference]:
        return [
            *self._in_span(signed),
            *self._in_rows(signed),
            *self._in_quarantine(signed),
            *self._in_exceptions(signed),
        ]

    def _in_span(self, signed: SignOffRequested) -> Iterator[Difference]:
        first_us, end_us = day_span_us(signed.day, self._settings.venue(signed.venue))
        gained = ((first_us, min(end_us, signed.first_us)), (max(first_us, signed.end_us), end_us))
        reports = ReportedDay.objects.filter(venue=signed.venue)
        if any(first < end and reports.filter(first_us__lt=end, last_us__gte=first).exists() for first, end in gained):
            yield Difference("The venue's day has moved, and now takes in trading that this sign-off did not cover.")

    def _in_rows(self, signed: SignOffRequested) -> Iterator[Difference]:
        stored_seq, withdrawn_seq = self._last_seqs
        arrived = withdrawn = no_rows(bulk.schema_of(ChildFill))
        if stored_seq > signed.covers_seq:
            later = Batch.objects.filter(seq__gt=signed.covers_seq).exclude(is_withdrawn())
            arrived = _of_the_day(signed, later, LATEST)
        if withdrawn_seq > signed.covers_seq:
            withdrawals = BatchStatus.objects.filter(kind=BatchStatus.Kind.WITHDRAWN, seq__gt=signed.covers_seq)
            earlier = Batch.objects.filter(seq__lte=signed.covers_seq, id__in=withdrawals.values("batch_id"))
            withdrawn = _of_the_day(signed, earlier, signed.covers_seq)
        if arrived.height or withdrawn.height:
            yield from differences.in_rows(arrived, withdrawn)

    def _in_quarantine(self, signed: SignOffRequested) -> Iterator[Difference]:
        if count := sum(row.may_be_of(signed.venue, signed.first_us, signed.end_us) for row in self._unread_rows):
            yield Difference(f"Quarantined: {counted(count, 'row')} that may be of this day.")

    def _in_exceptions(self, signed: SignOffRequested) -> Iterator[Difference]:
        moved = [case for case in self._moved_cases[signed.venue] if case.version > signed.covers_seq]
        carried_ids = {each.id for each in signed.carried} & {case.id for case in moved}
        # Only a revision alters the figures that are compared, and most have merely been claimed or decided.
        revisions = history.of_cases(carried_ids).filter(seq__gt=signed.covers_seq, kind=Revised.KIND)
        revised = history.of_cases(map(id_in, revisions.values_list("subject", flat=True)))
        then = {case.id: case for case in moved if case.id in carried_ids}
        then |= history.states(revised.filter(seq__lte=signed.covers_seq))
        return filter(None, (differences.in_exception(signed, then.get(case.id), case) for case in moved))

    @cached_property
    def _settings(self) -> Settings:
        return stored_settings.in_force()

    @cached_property
    def _unread_rows(self) -> list[UnreadRow]:
        return unread_rows.standing()

    @cached_property
    def _moved_cases(self) -> dict[str, list[CaseState]]:
        """By venue. An exception with no later event is as it was signed for."""
        moved = Case.objects.filter(version__gt=self._earliest_seq).exclude(resolution__in=tuple(Resolution))
        bearings = (ExpressionWrapper(bearing_on(venue), BooleanField()) for venue in self._venues)
        rows = [row for row in moved.order_by("id").values_list("id", *bearings) if any(row[1:])]
        cases = history.stored_states([row[0] for row in rows])
        return {
            venue: [cases[row[0]] for row in rows if row[place]] for place, venue in enumerate(self._venues, start=1)
        }

    @cached_property
    def _last_seqs(self) -> tuple[int, int]:
        """Of the latest batch, and of the latest withdrawal."""
        withdrawals = BatchStatus.objects.filter(kind=BatchStatus.Kind.WITHDRAWN)
        stored, withdrawn = (
            rows.aggregate(last=Max("seq", default=0))["last"] for rows in (Batch.objects, withdrawals)
        )
        return stored, withdrawn


def bearing_on(venue: str) -> Q:
    """A filter on exceptions: the venue's own, and those of a clearer's statement that name a fill made there."""
    names_its_fill = RawSQL(
        "EXISTS (SELECT FROM recon_childfill WHERE id = ANY(firm_fill_ids) AND recon_childfill.venue = %s)",
        [venue],
        output_field=BooleanField(),
    )
    return Q(venue=venue) | (Q(statement__isnull=False) & Q(names_its_fill))


def _of_the_day(signed: SignOffRequested, batches: QuerySet[Batch], as_of: int) -> pl.DataFrame:
    """The fills of these batches that count on the day, with their busts and corrections, however late they came."""
    first_batch_id = batches.aggregate(first=Min("id"))["first"]
    ids: list[int] = []
    if first_batch_id is not None:
        theirs = Q(batch_id__gte=first_batch_id, batch_id__in=batches.values("id"))
        ids = [*_new_fill_ids(signed, batches, theirs), *_may_amend(signed, theirs)]
    rows = bulk.select_among(ChildFill, "id", pl.Series(ids, dtype=pl.Int64))
    if rows.is_empty():
        return rows
    counting = past.placed(rows, as_of).filter(
        pl.col("valid_us").is_between(signed.first_us, signed.end_us, "left"), pl.col("state") != states.DUPLICATE
    )
    return rows.join(counting, on="id", how="semi")


def _new_fill_ids(signed: SignOffRequested, batches: QuerySet[Batch], theirs: Q) -> list[int]:
    """A file's reports span all of its fills, so most need not be read. A feed reports only each day's first."""
    reports = ReportedDay.objects.filter(venue=signed.venue)
    of_files = Q(first_us__lt=signed.end_us, last_us__gte=signed.first_us, batch_id__in=batches.values("id"))
    of_feeds = Q(live=True, first_us__lt=signed.end_us + 2 * DAY_US, last_us__gte=signed.first_us - 2 * DAY_US)
    if not reports.filter(of_files | of_feeds).exists():
        return []
    return list(ChildFill.objects.filter(theirs, _within(signed), action="new").values_list("id", flat=True))


def _may_amend(signed: SignOffRequested, among: Q) -> list[int]:
    """Busts and corrections that name a fill of the day, or a correction of one. The fold says which truly do."""
    amendments = ChildFill.objects.filter(venue=signed.venue).exclude(action="new")
    asked = list(amendments.filter(among).values_list("id", "ref_exec_id"))
    if not asked:
        return []
    later = amendments.filter(valid_us__gte=signed.first_us).values_list("exec_id", "ref_exec_id")
    named = {ref for _, ref in (*asked, *later)}
    exec_ids = set(ChildFill.objects.filter(_within(signed), exec_id__in=named).values_list("exec_id", flat=True))
    while further := {exec_id for exec_id, ref in later if ref in exec_ids} - exec_ids:
        exec_ids |= further
    return [fill_id for fill_id, ref in asked if ref in exec_ids]


def _within(signed: SignOffRequested) -> Q:
    return Q(venue=signed.venue, valid_us__gte=signed.first_us, valid_us__lt=signed.end_us)
