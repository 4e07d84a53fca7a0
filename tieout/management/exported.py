"""The tables that `tieout export` writes, narrowed by its options."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import polars as pl
from django.db.models import F, Q, QuerySet

from escalation.models import Case
from escalation.queries import exports
from escalation.queries.fills import STATES
from journal.domain.time import DAY_US, day_start_us, from_us
from journal.errors import Refused
from journal.models import Entry
from journal.writers import Table
from rebates.models import Statement
from rebates.queries import exports as rebate_exports
from recon.queries import fills as stored_fills


@dataclass(frozen=True)
class Selection:
    statuses: Sequence[str]
    venues: Sequence[str]
    first_day: date = date(1000, 1, 1)
    last_day: date = date(9999, 12, 30)

    @property
    def span_us(self) -> tuple[int, int]:
        return day_start_us(self.first_day), day_start_us(self.last_day) + DAY_US - 1


def table(name: str, chosen: Selection) -> Table:
    if chosen.last_day < chosen.first_day:
        raise Refused("--to is before --from.")
    statuses = {"exceptions": tuple(Case.Status), "fills": STATES, "log": ()}.get(name, ("open", "closed"))
    if unknown := set(chosen.statuses) - set(statuses):
        known = f"It is one of: {', '.join(statuses)}." if statuses else "It has none."
        raise Refused(f"{min(unknown)!r} is not a status of {name}. {known}")
    return {"exceptions": _exceptions, "fills": _fills, "log": _log, "rebates": _rebates, "statements": _statements}[
        name
    ](chosen)


def _exceptions(chosen: Selection) -> Table:
    on_those_days = Q(trade_date__range=(chosen.first_day, chosen.last_day))
    found = Case.objects.filter(on_those_days | Q(trade_date=None, first_us__range=chosen.span_us))
    if chosen.venues:
        found = found.filter(Q(venue__in=chosen.venues) | Q(sources__overlap=list(chosen.venues)))
    return exports.exceptions((found.filter(status__in=chosen.statuses) if chosen.statuses else found).order_by("id"))


def _fills(chosen: Selection) -> Table:
    wanted = pl.col("state").is_in(list(chosen.statuses or STATES))
    frames = stored_fills.all_described(chosen.venues, chosen.span_us)
    return Table((frame.filter(wanted) for frame in frames), stored_fills.NUMBERS)


def _log(chosen: Selection) -> Table:
    found = Entry.objects.filter(at__range=tuple(map(from_us, chosen.span_us))).order_by("seq")
    tags = [f"venue:{venue}" for venue in chosen.venues]
    return exports.log(found.filter(tags__overlap=tags) if tags else found)


def _rebates(chosen: Selection) -> Table:
    return rebate_exports.rebates(_of_periods(chosen))


def _statements(chosen: Selection) -> Table:
    return rebate_exports.statements(_of_periods(chosen))


def _of_periods(chosen: Selection) -> QuerySet[Statement]:
    if chosen.venues:
        raise Refused("Rebates have no venue.")
    first_us, last_us = chosen.span_us
    # By its middle, since a period starts at midnight in its programme's zone and not in UTC.
    found = Statement.objects.alias(middle_us=(F("starts_us") + F("ends_us")) / 2).filter(
        middle_us__range=(first_us, last_us)
    )
    return found.filter(closed__in=[status == "closed" for status in chosen.statuses or ("open", "closed")])
