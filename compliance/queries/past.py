"""What was known at one point of the log. Nothing here depends on the time at which it is asked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any

import polars as pl
from django.db.models import QuerySet

from escalation.domain.risk import totals
from escalation.models import Case
from escalation.queries import history
from journal import bulk, queries
from journal.domain.time import to_us
from journal.errors import Refused
from journal.writers import Table, frames_of
from recon.domain.findings import FindingClass
from recon.domain.numbers import plain
from recon.models import ChildFill
from recon.queries import fills as stored_fills
from recon.queries import past

_FILLS_AT_ONCE = 200_000
_AMOUNTS = ("qty", "price", "value", "position", "cash")
_TEXTS = ("kind", "venue", "symbol", "currency", "key", "client_order_id", "unknown_id", "tier", "owner")
_FIELDS = ("id", *_TEXTS, "causes", *_AMOUNTS, "first_us", "last_us", "firm_fill_ids", "exchange_fill_ids")
_RISK_SUMS = ("gross_value", "net_position", "net_cash")


@dataclass(frozen=True)
class Past:
    """The store after the entry `seq`, narrowed to a venue and to valid times from `first_us` up to `end_us`."""

    seq: int
    at: datetime | None
    venue: str | None = None
    first_us: int = -(2**62)
    end_us: int = 2**62

    @cached_property
    def exceptions(self) -> list[dict[str, Any]]:
        return [
            case
            for case in _open_after(self.seq, self.at)
            if self.venue in (None, case["venue"])
            and case["last_us"] >= self.first_us
            and case["first_us"] < self.end_us
        ]

    def risk(self, *by: str) -> list[dict[str, Any]]:
        return totals(self.exceptions, by)

    def fill_ids(self) -> QuerySet[ChildFill, Any]:
        found = past.known_fills(self.seq).filter(valid_us__gte=self.first_us, valid_us__lt=self.end_us)
        return (found.filter(venue=self.venue) if self.venue else found).values("id").order_by("id")

    def fills(self, ids: Sequence[int]) -> pl.DataFrame:
        unpaired = (case for case in _open_after(self.seq, self.at) if case["kind"] != FindingClass.OVER_FILL)
        raised = {id for case in unpaired for id in (*case["firm_fill_ids"], *case["exchange_fill_ids"])}
        with queries.snapshot():
            return past.described(bulk.select_among(ChildFill, "id", pl.Series(ids, dtype=pl.Int64)), self.seq, raised)

    def table(self, name: str) -> Table:
        if name == "fills":
            return Table(self._all_fills(), stored_fills.NUMBERS)
        if name == "risk":
            schema = {**dict.fromkeys(("venue", "symbol", "currency"), pl.String), "count": pl.Int64}
            return _table(self.risk("venue", "symbol"), schema, _RISK_SUMS)
        texts = dict.fromkeys(("class", *_TEXTS[1:]), pl.String)
        rows = [{**case, "class": case["kind"]} for case in self.exceptions]
        return _table(rows, {"id": pl.Int64, **texts, "causes": pl.List(pl.String)}, _AMOUNTS)

    def _all_fills(self) -> Iterator[pl.DataFrame]:
        yield self.fills([])
        last_id = 0
        while ids := list(self.fill_ids().filter(id__gt=last_id).values_list("id", flat=True)[:_FILLS_AT_ONCE]):
            yield self.fills(ids)
            last_id = ids[-1]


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
        seq = queries.settled_seq_at(at or queries.now())
    moment = queries.time_of(seq)
    if seq and moment is None:
        raise Refused(f"The log has no entry {seq} yet.")
    slice_us = {name: to_us(time) for name, time in (("first_us", valid_from), ("end_us", valid_to)) if time}
    return Past(seq, moment, venue or None, **slice_us)


@lru_cache(maxsize=2)
def _open_after(seq: int, at: datetime | None) -> list[dict[str, Any]]:
    if at is None:
        return []
    # An exception with no later event is still as it was. The others are told again from the log.
    with queries.snapshot():
        same = list(Case.objects.filter(status=Case.Status.OPEN, version__lte=seq).values(*_FIELDS))
        moved = Case.objects.filter(version__gt=seq, raised_at__lte=at).values_list("id", flat=True)
        told = history.states(history.of_cases(moved).filter(seq__lte=seq)).values()
    same += [{name: getattr(state, name) for name in _FIELDS} for state in told if state.status == Case.Status.OPEN]
    return sorted(same, key=lambda case: case["id"])


def _table(rows: list[dict[str, Any]], schema: dict[str, Any], numbers: Sequence[str]) -> Table:
    plain_rows = ((*(row[name] for name in schema), *(plain(row[name]) for name in numbers)) for row in rows)
    return Table(frames_of(plain_rows, schema | dict.fromkeys(numbers, pl.String)), numbers)
