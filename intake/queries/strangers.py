"""Notices when the two sides of a load have nothing in common, which one setting or option usually mends."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from django.db.models import Max, Min, QuerySet

from escalation.models import Case
from escalation.queries import cases
from journal.domain.time import DAY_US
from journal.models import Batch
from recon.domain import states
from recon.domain.findings import Cause
from recon.domain.settings import EXCHANGE, FIRM
from recon.models import Book, ReportedDay, Tally
from recon.queries import statements
from recon.queries.stored import is_withdrawn

_NAMES_SHOWN = 3


@dataclass(frozen=True)
class Strangers:
    lacking: Literal["venue", "order id", "orders", "trade"]
    theirs: str  # The venues or the clearer.
    ours: str = ""  # The firm's venues, where none is in common.

    @property
    def finding(self) -> str:
        return {
            "venue": f"The two sides have no venue in common: the firm has {self.ours}, and the other {self.theirs}.",
            "order id": f"None of the order ids from {self.theirs} is one of the firm's.",
            "orders": f"No order is registered for the firm's fills at {self.theirs}.",
            "trade": f"No line from {self.theirs} has the account, instrument and date of any of the firm's fills.",
        }[self.lacking]


def in_load(batches: Sequence[Batch]) -> list[Strangers]:
    loaded = ReportedDay.objects.filter(batch_id__in=[batch.id for batch in batches])
    span = loaded.aggregate(first=Min("first_us"), last=Max("last_us"))
    if span["first"] is None:
        return []
    first_us, last_us = span["first"] - DAY_US, span["last"] + DAY_US
    still_open = cases.still_open().filter(last_us__gte=first_us, first_us__lte=last_us)
    if not still_open.exists():
        return []
    counted = Batch.objects.exclude(is_withdrawn()).values("id")
    near = ReportedDay.objects.filter(last_us__gte=first_us, first_us__lte=last_us, batch_id__in=counted)
    ours, theirs = (set(near.filter(source_side=side).values_list("venue", flat=True)) for side in (FIRM, EXCHANGE))
    tallies = Tally.objects.filter(hour_us__range=(first_us, last_us), state__in=states.OF_SHAPE.values())
    barren = set(loaded.values_list("venue", flat=True)) - set(tallies.values_list("venue", flat=True))
    clearers = set(statements.clearers())
    if ours and (venues := theirs - clearers) and ours.isdisjoint(venues) and barren:
        return [Strangers("venue", _listed(venues), _listed(ours))]
    return list(_at_each(sorted(barren), ours, clearers, still_open)) if ours else []


def _at_each(names: list[str], ours: set[str], clearers: set[str], still_open: QuerySet[Case]) -> Iterator[Strangers]:
    unregistered = still_open.filter(causes=[Cause.UNREGISTERED], venue__in=ours)
    with_strays = set(unregistered.exclude(firm_fill_ids=[]).values_list("venue", flat=True))
    if no_orders := {name for name in with_strays if not Book.objects.filter(venue=name, is_order=True).exists()}:
        yield Strangers("orders", _listed(no_orders))
        return
    for name in names:
        own = still_open.filter(venue=name)
        if name in clearers and own.filter(causes=[Cause.NO_FIRM_FILL]).exists():
            if not own.exclude(causes__in=[[Cause.NO_FIRM_FILL], [Cause.NO_EXCHANGE_FILL]]).exists():
                yield Strangers("trade", name)
        elif unregistered.filter(venue=name, firm_fill_ids=[]).exists():
            yield Strangers("order id", name)


def _listed(names: set[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(sorted(names)[:_NAMES_SHOWN]) + more
