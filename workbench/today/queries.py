"""The state of the books at a glance. Fills are counted for one UTC day, and open exceptions for all days."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from django.db.models import BigIntegerField, Count, F, Func, Max, Min, Q, Sum

from escalation.models import Case
from escalation.queries import risk
from escalation.queries.fills import LIVE_STATES, STATES, tallied
from journal.domain.time import DAY_US, HOUR_US, day_start_us, from_us, to_us
from recon.domain import states
from recon.domain.findings import FindingClass
from recon.models import Tally
from recon.queries import clocks, settings
from workbench.today.figures import AGES, by_currency, running_total

STEP_US = HOUR_US // 6


@dataclass(frozen=True)
class Fills:
    by_state: dict[str, int]

    @property
    def live(self) -> int:
        return sum(self.by_state[state] for state in LIVE_STATES)


@dataclass(frozen=True)
class Venue:
    name: str
    fills: Fills
    open_exceptions: int
    window: clocks.Window


@dataclass(frozen=True)
class Age:
    name: str
    from_minutes: int
    to_minutes: int | None
    count: int


@dataclass(frozen=True)
class Today:
    day: date
    previous_day: date | None
    next_day: date | None
    fills: Fills
    hours: dict[int, Fills]
    venues: list[Venue]
    open_exceptions: int
    by_class: dict[str, int]
    overdue: int
    ages: list[Age]
    risk: list[dict[str, Any]]

    @property
    def over_fills(self) -> int:
        return self.by_class[FindingClass.OVER_FILL]


def today(now: datetime, day: date | None = None) -> Today:
    """By default, the latest day up to now that has fills."""
    day = day or _day(Max, Q(hour_us__lte=to_us(now))) or now.date()
    start_us, end_us = day_start_us(day), day_start_us(day) + DAY_US
    by_venue: dict[str, Counter[str]] = defaultdict(Counter)
    by_hour: dict[int, Counter[str]] = defaultdict(Counter)
    for tally in tallied(day=day).order_by("hour_us"):
        by_venue[tally.venue][states.NAMES[tally.state]] += tally.count
        by_hour[tally.hour_us][states.NAMES[tally.state]] += tally.count

    older = {
        f"older_{band}": Count("id", filter=Q(raised_at__lte=now - age)) for band, (_, age) in enumerate(AGES) if band
    }
    late = Count("id", filter=Q(due_at__lt=now))
    # Reading the open exceptions is most of this page's cost, so every figure about them comes from one pass.
    lines = risk.state("venue", "kind", among=None, overdue=late, **older)
    open_by_venue: Counter[str] = Counter()
    by_class: Counter[str] = Counter(dict.fromkeys(map(str, FindingClass), 0))
    totals: Counter[str] = Counter()
    for line in lines:
        open_by_venue[line["venue"]] += line["count"]
        by_class[line["kind"]] += line["count"]
        totals.update({name: line[name] for name in ("overdue", *older)}, older_0=line["count"])

    in_force = settings.in_force()
    names = sorted({*by_venue, *open_by_venue})
    samples = clocks.latest_samples(names, end_us)
    return Today(
        day=day,
        previous_day=_day(Max, Q(hour_us__lt=start_us)),
        next_day=_day(Min, Q(hour_us__gte=end_us)),
        fills=_fills(sum(by_venue.values(), Counter())),
        hours={hour_us: _fills(counts) for hour_us, counts in by_hour.items()},
        venues=[
            Venue(
                name,
                _fills(by_venue[name]),
                open_by_venue[name],
                clocks.window(samples.get(name), in_force.venue(name)),
            )
            for name in names
        ],
        open_exceptions=totals["older_0"],
        by_class=dict(by_class),
        overdue=totals["overdue"],
        ages=_ages(totals),
        risk=by_currency(lines),
    )


def exposure(currency: str | None, start_us: int, end_us: int) -> list[tuple[int, Decimal]]:
    """Gross value over time. An exception counts at its last value, from its first fill until it is resolved."""
    relevant = Case.objects.filter(Q(resolved_at=None) | Q(resolved_at__gte=from_us(start_us)), currency=currency)
    resolved_us = Func(
        "resolved_at", template="(date_part('epoch', %(expressions)s) * 1e6)::bigint", output_field=BigIntegerField()
    )
    steps = relevant.values_list(F("first_us") / STEP_US, resolved_us / STEP_US).annotate(Sum("value"))
    moves = []
    for first, last, value in steps:
        moves.append((first * STEP_US, value))
        if last is not None:
            moves.append((max(first, last) * STEP_US, value.copy_negate()))
    return running_total(moves, start_us, end_us)


def _day(pick: type[Max | Min], condition: Q) -> date | None:
    hour_us = Tally.objects.filter(condition).aggregate(hour_us=pick("hour_us"))["hour_us"]
    return None if hour_us is None else from_us(hour_us).date()


def _fills(counts: Counter[str]) -> Fills:
    return Fills({state: counts[state] for state in STATES})


def _ages(totals: Counter[str]) -> list[Age]:
    starts = [age // timedelta(minutes=1) for _, age in AGES]
    return [
        Age(name, start, end, totals[f"older_{band}"] - totals[f"older_{band + 1}"])
        for band, ((name, _), start, end) in enumerate(zip(AGES, starts, [*starts[1:], None], strict=True))
    ]
