"""Exports an audit pack. docs/pack-format.md describes it."""

import io
from collections.abc import Callable, Iterator
from datetime import date
from itertools import islice
from typing import Any

import msgspec
import polars as pl
from django.db import transaction
from django.db.models import Max, Min, Q, QuerySet
from django.utils import timezone

from access.domain.roles import Actor, require
from compliance.domain.log_events import PackExported, day_subject
from compliance.operations import verifying
from compliance.queries import days, integrity, trail
from compliance.queries.reports import Scope
from escalation.domain.policy import Policy
from escalation.models import Case
from escalation.queries import exports, history, policy, risk, verification
from escalation.queries.fills import STATES
from journal import bulk, log, packing, queries, vault, writers
from journal.domain import packs, signing
from journal.domain.time import iso, to_us
from journal.errors import Refused
from journal.models import Batch, Entry
from recon.domain.settings import Settings
from recon.models import Book, ChildFill, ClockSample, OrderEvent, ReportedDay
from recon.queries import books, fills, settings

TABLES = [model.LOG_NAME for model in (OrderEvent, ChildFill, ClockSample)]
RenderReport = Callable[[dict[str, Any]], str]

ROWS_PRINTED = 1000
_ROUTINE = ("batch.stored", "exception.raised", "exception.revised", "exception.resolved", "exception.suggested")


def export(
    actor: Actor,
    file: io.FileIO,
    render_report: RenderReport,
    first_day: date | None = None,
    last_day: date | None = None,
) -> packs.Manifest:
    """Writes into an empty file that is open for reading too, and checks what it wrote."""
    require(actor, "pack")
    if first_day and last_day and last_day < first_day:
        raise Refused("The last day is before the first.")
    if (verdict := integrity.last_verdict()) and verdict.fault:
        raise Refused(f"The last verification failed, so no pack is signed until one passes. {verdict.fault}")
    if verifying.signed_head() is None:
        raise Refused("Nothing has been stored, so there is nothing to pack.")
    signed, writer = vault.checkpoints(), packing.Writer(file)
    try:
        with queries.snapshot(), writer.archive:
            if fault := integrity.first_fault([verification.case_faults]):
                raise packs.Broken(fault)
            manifest = _Pack(writer, Scope(None, first_day, last_day)).write(actor, signed, render_report)
        packs.verify(file)
    except packs.Broken as broken:
        raise Refused(f"No pack was made: the store is not whole. {verifying.note_tampering(str(broken))}") from None
    exported = PackExported(
        first_seq=manifest.after.seq + 1,
        last_seq=manifest.last.seq,
        first_day=manifest.first_day,
        last_day=manifest.last_day,
        members=manifest.members,
    )
    with transaction.atomic():
        log.record(actor.name, exported)
    return manifest


class _Pack:
    def __init__(self, writer: packing.Writer, scope: Scope) -> None:
        self._writer, self._scope = writer, scope
        self._is_whole_log = not (scope.first_day or scope.last_day)
        self._first_us, self._last_us = map(to_us, scope.times)
        self._within = Q(last_us__gte=self._first_us, first_us__lte=self._last_us)
        self._batch_ids: set[int] = set()
        self._counts: list[pl.DataFrame] = []

    def write(self, actor: Actor, signed: list[signing.Checkpoint], render_report: RenderReport) -> packs.Manifest:
        add = self._writer.add
        # A correction or a late fill puts its order in these days, though the exception has the first fill's time.
        own = self._within | Q(book_id__in=Book.objects.filter(self._within).values("id"))
        from_before = Q(status=Case.Status.OPEN) & (
            Q(first_us__lte=self._last_us) | Q(raised_at__lte=self._scope.times[1])
        )
        cases = Case.objects.filter(own | from_before).order_by("id")
        add("fills.csv", writers.write(writers.Table(self._fills(), fills.NUMBERS), "csv"))
        add("exceptions.csv", writers.write(exports.exceptions(cases), "csv"))
        first_seq, needed_seq = (1, signed[-1].seq) if self._is_whole_log else self._run(cases.filter(own))
        last_seq = next((one.seq for one in signed if one.seq >= needed_seq), signed[-1].seq)
        if first_seq > last_seq:
            raise Refused("Those days have only just been stored. Ask again.")
        entries = Entry.objects.filter(seq__range=(first_seq, last_seq)).order_by("seq")
        add("trail.csv", writers.write(trail.table(entries), "csv"))
        versions = Entry.objects.filter(kind__in=[policy.CHANGED, settings.CHANGED], seq__lte=last_seq).order_by("seq")
        add("policies.json", [_versions(versions)])
        described = {
            "made_at": iso(timezone.now()),
            "made_by": actor.name,
            "first_day": self._scope.first_day and self._scope.first_day.isoformat(),
            "last_day": self._scope.last_day and self._scope.last_day.isoformat(),
        }
        within = [one for one in signed if first_seq <= one.seq <= last_seq]
        context = {**described, "first_seq": first_seq, "checkpoint": within[-1], "versions": trail.told(versions)}
        add(
            "report.html",
            [render_report(context | self._summary(cases, entries)).encode()],
        )
        return self._writer.seal(first_seq, within, TABLES, **described)

    def _fills(self) -> Iterator[pl.DataFrame]:
        for frame in fills.all_described() if self._is_whole_log else self._fills_of_books():
            self._batch_ids.update(frame["batch_id"].unique())
            self._counts.append(
                frame.group_by("venue").agg(**{name: (pl.col("state") == name).sum() for name in STATES})
            )
            yield frame

    def _fills_of_books(self) -> Iterator[pl.DataFrame]:
        """Whole orders, so that a later bust comes with the fill that it voids."""
        nothing = books.by_id(pl.Series(dtype=pl.Int64))
        yield fills.described(bulk.schema_of(ChildFill).to_frame(), nothing)
        for ids in books.in_chunks(Book.objects.filter(self._within)):
            kept = books.by_id(ids)
            event_ids, fill_ids = (kept[name].explode(empty_as_null=False) for name in ("event_ids", "fill_ids"))
            self._batch_ids.update(bulk.select_among(OrderEvent, "id", event_ids)["batch_id"].unique())
            yield fills.described(bulk.select_among(ChildFill, "id", fill_ids), kept)

    def _run(self, cases: QuerySet[Case]) -> tuple[int, int]:
        """The shortest run of the log that holds these days' own entries, and all that concerns their trades."""
        reported = ReportedDay.objects.filter(self._within).values_list("batch_id", flat=True)
        subjects = [day_subject(*pair) for pair in self._venue_days()]
        sources = (
            Entry.objects.filter(at__range=self._scope.times),
            Batch.objects.filter(id__in=[*self._batch_ids, *reported]),
            history.of_cases(cases.values_list("id", flat=True)),
            Entry.objects.filter(subject__in=subjects),
        )
        ends = [seq for found in sources for seq in found.aggregate(Min("seq"), Max("seq")).values() if seq]
        if not ends:
            raise Refused("Nothing was traded or recorded on those days.")
        return min(ends), max(ends)

    def _venue_days(self) -> list[tuple[str, date]]:
        first, last = (moment.date() for moment in self._scope.times)
        return sorted((venue, day) for venue, day in days.known() if first <= day <= last)

    def _summary(self, cases: QuerySet[Case], entries: QuerySet[Entry]) -> dict[str, object]:
        still_open, notable = cases.filter(status=Case.Status.OPEN), entries.exclude(kind__in=_ROUTINE)
        return {
            "states": STATES,
            "counts": pl.concat(self._counts).group_by("venue").sum().sort("venue").rows(),
            "raised": cases.count(),
            "open_count": still_open.count(),
            "open_cases": still_open[:ROWS_PRINTED],
            "risk": risk.state("venue", among=still_open),
            "sign_offs": [
                (day, days.as_carried(day.request.content, day.carried[:ROWS_PRINTED]) if day.request else [])
                for day in days.sign_offs(self._venue_days())
            ],
            "failures": integrity.failures(),
            "notable_count": notable.count(),
            "notable": trail.told(islice(notable.iterator(), ROWS_PRINTED)),
            "verdict": integrity.last_verdict(),
            "signer": signing.fingerprint(signing.public_key(packing.signing_key())),
            "most_rows": ROWS_PRINTED,
        }


def _versions(changes: QuerySet[Entry]) -> bytes:
    found: dict[str, list[object]] = {
        "policy": [{"version": 0, "document": Policy()}],
        "settings": [{"version": 0, "document": Settings()}],
    }
    for entry in changes:
        made = {"version": entry.seq, "at": iso(entry.at), "by": entry.actor}
        found[entry.subject].append({**made, "document": entry.body[entry.subject]})
    return msgspec.json.format(msgspec.json.encode(found)) + b"\n"
