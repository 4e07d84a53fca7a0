"""What was known at one point of the log. Nothing here depends on the time at which it is asked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import islice
from typing import Any

import polars as pl
from django.db.models import BigIntegerField, Q, QuerySet
from django.db.models.functions import Cast, Substr
from msgspec.structs import asdict

from escalation.domain.case_events import Proposed, Raised, Resolved, Revised, Undone, subject_of
from escalation.domain.risk import totals
from escalation.domain.state import CaseState, Status
from escalation.models import Case
from escalation.queries import history, risk
from journal import bulk, queries
from journal.domain.time import to_us
from journal.errors import Refused
from journal.models import Entry
from journal.writers import Table, frames_of
from recon.domain.findings import FindingClass
from recon.domain.numbers import plain
from recon.models import ChildFill
from recon.queries import fills as stored_fills
from recon.queries import past

_FILLS_AT_ONCE = 200_000
_CASES_AT_ONCE = 5000
_FILLS_ON_A_PAGE = 500
_AMOUNTS = ("qty", "price", "value", "position", "cash")
_TEXTS = ("venue", "symbol", "currency", "key", "client_order_id", "unknown_id", "tier", "owner", "stage")
_RISK_SUMS = ("gross_value", "net_position", "net_cash")
_CASE_ID = Cast(Substr("subject", len(subject_of(0))), BigIntegerField())


@dataclass(frozen=True)
class Past:
    """The store after the entry `seq`, narrowed to a venue and to valid times from `first_us` up to `end_us`."""

    seq: int
    at: datetime | None  # That entry's time.
    asked_at: datetime | None  # No later entry had been made by then, but a claim may have run out.
    venue: str | None = None
    first_us: int = -(2**62)
    end_us: int = 2**62

    def exception_ids(self, most: int | None = None) -> list[int]:
        """Those that were open, or the first of them."""
        unaltered = self._with_todays_figures.order_by("id").values_list("id", flat=True)[:most]
        return sorted([*unaltered, *self._replayed])[:most]

    def exceptions(self, ids: Sequence[int]) -> list[dict[str, Any]]:
        then = history.stored_states(ids)
        then |= self._states([case.id for case in then.values() if case.version > self.seq])
        return [self._described(then[case_id]) for case_id in ids]

    def risk(self, *by: str) -> list[dict[str, Any]]:
        """By currency, and by venue and symbol if asked."""
        return totals(self._risk_parts, by)

    def fill_ids(self) -> QuerySet[ChildFill, Any]:
        found = past.known_fills(self.seq).filter(valid_us__gte=self.first_us, valid_us__lt=self.end_us)
        return (found.filter(venue=self.venue) if self.venue else found).values("id").order_by("id")

    def fills(self, ids: Sequence[int]) -> pl.DataFrame:
        with queries.snapshot():
            rows = bulk.select_among(ChildFill, "id", pl.Series(ids, dtype=pl.Int64))
            return past.described(rows, self.seq, self._raised_fill_ids(rows))

    def table(self, name: str) -> Table:
        if name == "fills":
            return Table(self._all_fills(), stored_fills.NUMBERS)
        if name == "risk":
            schema = {**dict.fromkeys(("venue", "symbol", "currency"), pl.String), "count": pl.Int64}
            return _table(iter(self.risk("venue", "symbol")), schema, _RISK_SUMS)
        texts = dict.fromkeys(("class", *_TEXTS), pl.String)
        return _table(self._all_exceptions(), {"id": pl.Int64, **texts, "causes": pl.List(pl.String)}, _AMOUNTS)

    def _all_exceptions(self) -> Iterator[dict[str, Any]]:
        remaining = iter(self.exception_ids())
        while ids := list(islice(remaining, _CASES_AT_ONCE)):
            yield from self.exceptions(ids)

    def _all_fills(self) -> Iterator[pl.DataFrame]:
        yield self.fills([])
        last_id = 0
        while ids := list(self.fill_ids().filter(id__gt=last_id).values_list("id", flat=True)[:_FILLS_AT_ONCE]):
            yield self.fills(ids)
            last_id = ids[-1]

    # Most exceptions have had no event since that alters their figures, so the database can count and add them as they
    # are. Only the others are told again from the log.

    @cached_property
    def _raised_by_then(self) -> QuerySet[Case]:
        if self.at is None:
            return Case.objects.none()
        # Entries that are written together share one time.
        just_after = Entry.objects.filter(at=self.at, seq__gt=self.seq, kind=Raised.KIND).values(case_id=_CASE_ID)
        found = Case.objects.filter(raised_at__lte=self.at).exclude(id__in=just_after)
        return found.filter(venue=self.venue) if self.venue else found

    @cached_property
    def _altered_since(self) -> tuple[Q, Q]:
        """The log's indexes find those of either way. Joined by OR, they would be sought among all exceptions."""
        later = Entry.objects.filter(seq__gt=self.seq)
        changed = later.filter(kind__in=[Revised.KIND, Undone.KIND]).values(case_id=_CASE_ID)
        just_closed = later.filter(Q(at=self.at), kind__in=[Resolved.KIND, *history.DECIDED]).values(case_id=_CASE_ID)
        return Q(id__in=changed), Q(id__in=just_closed, resolved_at=self.at)

    @cached_property
    def _with_todays_figures(self) -> QuerySet[Case]:
        if self.at is None:
            return Case.objects.none()
        was_open = Q(status=Status.OPEN) | Q(resolved_at__gt=self.at)
        within = Q(last_us__gte=self.first_us, first_us__lt=self.end_us)
        return self._raised_by_then.filter(was_open, within, *(~way for way in self._altered_since))

    @cached_property
    def _risk_parts(self) -> list[dict[str, Any]]:
        return [*risk.parts(self._with_todays_figures, ("venue", "symbol")), *map(asdict, self._replayed.values())]

    @cached_property
    def _replayed(self) -> dict[int, CaseState]:
        altered = (self._raised_by_then.filter(way).values_list("id", flat=True) for way in self._altered_since)
        then = self._states(list(set().union(*altered)))
        return {
            case.id: case
            for case in then.values()
            if case.status == Status.OPEN and case.last_us >= self.first_us and case.first_us < self.end_us
        }

    def _states(self, ids: list[int]) -> dict[int, CaseState]:
        return history.states(history.of_cases(ids).filter(seq__lte=self.seq))

    def _raised_fill_ids(self, rows: pl.DataFrame) -> set[int]:
        """Of these fills at least, those that exceptions then named. A bust may lie outside its exception's times."""
        whole = self._unsliced
        near = whole._with_todays_figures.exclude(kind=FindingClass.OVER_FILL)
        if rows.height <= _FILLS_ON_A_PAGE:
            ids = rows["id"].to_list()
            near = near.filter(Q(firm_fill_ids__overlap=ids) | Q(exchange_fill_ids__overlap=ids))
        replayed = (case for case in whole._replayed.values() if case.kind != FindingClass.OVER_FILL)
        sides = [
            *near.values_list("firm_fill_ids", "exchange_fill_ids"),
            *((case.firm_fill_ids, case.exchange_fill_ids) for case in replayed),
        ]
        return {fill_id for firm, exchange in sides for fill_id in (*firm, *exchange)}

    @cached_property
    def _unsliced(self) -> "Past":
        return Past(self.seq, self.at, self.asked_at, self.venue)

    def _described(self, case: CaseState) -> dict[str, Any]:
        has_run_out = case.claimed_until and self.asked_at and case.claimed_until <= self.asked_at
        stages = {
            "awaiting-approval": case.proposal or case.id in self._proposed_with_others,
            "awaiting-correction": case.break_reason,
            "escalated": case.escalated,
        }
        stage = next((name for name, holds in stages.items() if holds), None)
        return asdict(case) | {"class": case.kind, "owner": None if has_run_out else case.owner, "stage": stage}

    @cached_property
    def _proposed_with_others(self) -> set[int]:
        """The exceptions that another's waiting proposal would have decided too."""
        made = Entry.objects.filter(kind=Proposed.KIND, seq__lte=self.seq).values(case_id=_CASE_ID)
        maybe = self._raised_by_then.filter(Q(proposed_with__isnull=False) | Q(version__gt=self.seq), id__in=made)
        then = self._states(list(maybe.values_list("id", flat=True))).values()
        return {other for case in then if case.status == Status.OPEN for other in case.proposed_with or ()}


def as_of(
    at: datetime | None = None,
    seq: int | None = None,
    venue: str | None = None,
    valid_from: datetime | None = None,
    valid_to: datetime | None = None,
) -> Past:
    """At a transaction time, or after a log entry, or else now. Call it outside any snapshot."""
    if valid_from and valid_to and valid_to <= valid_from:
        raise Refused("The slice of valid time must end after it starts.")
    if at or seq is None:
        at = at or queries.now()
        seq = queries.settled_seq_at(at)
    moment = queries.time_of(seq)
    if seq and moment is None:
        raise Refused(f"The log has no entry {seq} yet.")
    slice_us = {name: to_us(time) for name, time in (("first_us", valid_from), ("end_us", valid_to)) if time}
    return Past(seq, moment, at or moment, venue or None, **slice_us)


def _table(rows: Iterator[dict[str, Any]], schema: dict[str, Any], numbers: Sequence[str]) -> Table:
    plain_rows = ((*(row[name] for name in schema), *(plain(row[name]) for name in numbers)) for row in rows)
    return Table(frames_of(plain_rows, schema | dict.fromkeys(numbers, pl.String)), numbers)
