"""The compliance reports. Each is one table, shown on screen and exported alike."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from itertools import groupby, islice, pairwise
from typing import Any

import polars as pl
from django.db import connection
from django.db.models import Aggregate, Count, F, FloatField, Max, Min, Q, QuerySet, Sum

from access.domain.roles import GATE
from compliance.domain import overrides as departures
from escalation.domain.case_events import Affected, Decided, SuggestionRejected, Undone
from escalation.models import Case
from escalation.queries import cases, history
from journal import queries
from journal.domain.time import SECOND_US, from_us, iso, to_us
from journal.errors import Missing
from journal.models import Batch, Entry
from journal.writers import Table, frames_of
from recon.domain.numbers import plain
from recon.models import ClockSample
from recon.queries import settings
from recon.queries.stored import is_withdrawn

_TIMES_THE_USUAL = 3
_AGES = {"under_1_hour": 0, "1_to_24_hours": 1, "1_to_7_days": 24, "over_7_days": 7 * 24}

# A run ends at the venue's next sample that is within the limit.
_EXCURSIONS = """
SELECT min(valid_us), max(next_us), count(*), max(dispersion_us) FROM (
    SELECT valid_us, dispersion_us, lead(valid_us) OVER by_time AS next_us,
           count(*) FILTER (WHERE dispersion_us <= %(limit)s) OVER by_time AS run
    FROM recon_clocksample WHERE venue = %(venue)s AND valid_us >= %(first)s AND valid_us < %(end)s
      AND batch_id NOT IN (SELECT batch_id FROM recon_mark WHERE kind = 'withdrawn')
    WINDOW by_time AS (ORDER BY valid_us, id)
) AS samples WHERE dispersion_us > %(limit)s GROUP BY run ORDER BY run
"""


@dataclass(frozen=True)
class Scope:
    """Days are UTC, and both ends count."""

    venue: str | None = None
    first_day: date | None = None
    last_day: date | None = None

    @property
    def times(self) -> tuple[datetime, datetime]:
        return (
            datetime.combine(self.first_day or date(1900, 1, 1), time.min, UTC),
            datetime.combine(self.last_day or date(9000, 1, 1), time.max, UTC),
        )

    def of(self, found: QuerySet[Case], moment: str) -> QuerySet[Case]:
        return found.filter(Q(venue=self.venue) if self.venue else Q(), **{f"{moment}__range": self.times})

    def entries(self) -> QuerySet[Entry]:
        tagged = Q(tags__contains=[f"venue:{self.venue}"]) if self.venue else Q()
        return Entry.objects.filter(tagged, at__range=self.times).order_by("-seq")


@dataclass(frozen=True)
class Report:
    title: str
    about: str
    # Each column's name and kind: text, count, amount, seconds, time, exception or entry.
    columns: dict[str, str]
    rows: Callable[[Scope], Iterable[tuple[Any, ...]]]

    def table(self, scope: Scope) -> Table:
        kinds = self.columns
        schema = {name: pl.Int64 if kinds[name] in ("count", "exception", "entry") else pl.String for name in kinds}
        numbers = [name for name in kinds if kinds[name] in ("amount", "seconds")]
        times = [name for name in kinds if kinds[name] == "time"]
        return Table(frames_of((tuple(map(_cell, row)) for row in self.rows(scope)), schema), numbers, times)


def _cell(value: Any) -> Any:
    if isinstance(value, timedelta):
        return plain(Decimal(value // timedelta(microseconds=1)).scaleb(-6))
    if isinstance(value, datetime):
        return iso(value)
    return plain(value) if isinstance(value, Decimal) else value


def _ageing(scope: Scope) -> Iterable[tuple[Any, ...]]:
    now = queries.now()
    edges = [*(now - timedelta(hours=hours) for hours in _AGES.values()), scope.times[0] - timedelta.resolution]
    buckets = [Count("id", filter=Q(raised_at__lte=newest, raised_at__gt=oldest)) for newest, oldest in pairwise(edges)]
    figures = [*buckets, Count("id", filter=Q(due_at__lt=now)), Min("raised_at"), Sum("value")]
    return _grouped(scope.of(cases.still_open(), "raised_at"), ("venue", "kind", "currency"), figures)


def _resolution_times(scope: Scope) -> Iterable[tuple[Any, ...]]:
    taken = F("resolved_at") - F("raised_at")
    shares = [_Percentile(taken, share=share) for share in (0.5, 0.95)]
    late = Count("id", filter=Q(resolved_at__gt=F("due_at")))
    resolved = scope.of(Case.objects.all(), "resolved_at")
    return _grouped(resolved, ("kind", "resolution"), [Count("id"), *shares, Max(taken), late])


class _Percentile(Aggregate):
    name = "percentile"
    template = "percentile_cont(%(share)s) WITHIN GROUP (ORDER BY %(expressions)s)"


def _causes(scope: Scope) -> Iterable[tuple[Any, ...]]:
    figures = [Count("id"), Count("id", filter=Q(status=Case.Status.OPEN)), Sum("value")]
    raised = scope.of(Case.objects.annotate(why=cases.CAUSES), "raised_at")
    return _grouped(raised, ("venue", "kind", "why", "currency"), figures)


def _grouped(found: QuerySet[Any], by: tuple[str, ...], figures: list[Any]) -> Iterable[tuple[Any, ...]]:
    named = {f"figure_{position}": figure for position, figure in enumerate(figures)}
    return found.values(*by).annotate(**named).order_by(*by).values_list(*by, *named)


def _with_histories(entries: QuerySet[Entry]) -> Iterator[tuple[history.Step, list[history.Step]]]:
    """Each entry as a step of its exception, with all the steps of that exception."""
    remaining = entries.iterator(250)
    while some := list(islice(remaining, 250)):
        histories: dict[str, dict[int, history.Step]] = {entry.subject: {} for entry in some}
        for step in history.steps(Entry.objects.filter(subject__in=list(histories)).order_by("seq")):
            histories[step.entry.subject][step.entry.seq] = step
        yield from ((histories[entry.subject][entry.seq], list(histories[entry.subject].values())) for entry in some)


def _acts(entries: QuerySet[Entry]) -> Iterator[tuple[history.Step, list[history.Step], tuple[Any, ...]]]:
    """One act may touch several exceptions, which share their fills' value. It is one row.

    Yields the step of its first exception, all the steps of that exception, and the columns of `_ACT`.
    """

    def act(found: tuple[history.Step, list[history.Step]]) -> tuple[Any, ...]:
        step, steps = found
        return step.entry.at, step.entry.actor, step.entry.kind, _first_exception(step, steps)

    for (*_, first_id), members in groupby(_with_histories(entries), act):
        found = sorted(members, key=lambda member: (member[0].event.id != first_id, member[0].event.id))
        (step, steps), case = found[0], found[0][0].after
        largest = max((each.event.at_stake for each, _ in found), key=lambda stake: stake.value)
        others = " ".join(str(each.event.id) for each, _ in found[1:]) or None
        about = (case.id, others, case.venue, case.kind, case.symbol)
        yield step, steps, (step.entry.seq, step.entry.at, *about, largest.value, largest.currency)


def _first_exception(step: history.Step, steps: list[history.Step]) -> int:
    event = step.event
    if isinstance(event, Undone):
        event = {each.entry.seq: each.event for each in steps}[event.undoes]
    if isinstance(event, SuggestionRejected) and step.before and step.before.suggestion:
        return int(step.before.suggestion["case_ids"][0])
    return (event.part_of if isinstance(event, Decided) else None) or event.id


def _closed_alone(scope: Scope) -> Iterator[tuple[Any, ...]]:
    for step, steps, act in _acts(scope.entries().filter(actor=GATE.name, kind__in=history.DECIDED)):
        suggestion = (step.before.suggestion if step.before else None) or {}
        undone = (e.actor for e, event, *_ in steps if isinstance(event, Undone) and event.undoes == step.entry.seq)
        told = (suggestion.get(name) for name in ("agent", "client_order_id", "reason"))
        yield *act, *told, next(undone, None)


def _overrides(scope: Scope) -> Iterator[tuple[Any, ...]]:
    decisions = (
        scope.entries().filter(kind__in=[*history.DECIDED, *departures.ALWAYS, Affected.KIND]).exclude(actor=GATE.name)
    )
    for step, _, act in _acts(decisions):
        if how := departures.of(step.event, step.before.suggestion if step.before else None):
            order = step.after.client_order_id or step.after.unknown_id
            who = departures.people(step.event, step.entry.actor)
            yield *act[: len(_WHEN)], *who, how, *act[len(_WHEN) :], order, step.event.in_words()


def _excursions(scope: Scope) -> Iterator[tuple[Any, ...]]:
    in_force, (first, last) = settings.in_force(), scope.times
    sampled = ClockSample.objects.filter(
        Q(venue=scope.venue) if scope.venue else Q(), valid_us__range=(to_us(first), to_us(last))
    ).exclude(batch_id__in=Batch.objects.filter(is_withdrawn()).values("id"))
    for name, usual_us in _grouped(
        sampled, ("venue",), [_Percentile("dispersion_us", share=0.5, output_field=FloatField())]
    ):
        venue = in_force.venue(name)
        limit_us = round(min(_TIMES_THE_USUAL * usual_us, venue.assumed_dispersion_s * SECOND_US))
        with connection.cursor() as cursor:
            cursor.execute(_EXCURSIONS, {"venue": name, "limit": limit_us, "first": to_us(first), "end": to_us(last)})
            runs = cursor.fetchall()
        for first_us, until_us, samples, peak_us in runs:
            spans = (timedelta(microseconds=us) for us in (peak_us, limit_us))
            capped = "yes" if peak_us > venue.dispersion_ceiling_s * SECOND_US else "no"
            yield name, from_us(first_us), from_us(until_us) if until_us else None, samples, *spans, capped


def _kinds(kind: str, *names: str) -> dict[str, str]:
    return dict.fromkeys(names, kind)


_WHEN = {"entry": "entry", "at": "time"}
_ACT = _WHEN | {"exception": "exception"}
_ACT |= _kinds("text", "together_with", "venue", "class", "symbol") | {"value": "amount", "currency": "text"}

REPORTS = {
    "ageing": Report(
        "Ageing",
        "Open exceptions, by how long ago they were raised.",
        _kinds("text", "venue", "class", "currency")
        | _kinds("count", *_AGES, "overdue")
        | {"oldest": "time", "gross_value": "amount"},
        _ageing,
    ),
    "time-to-resolve": Report(
        "Time to resolve",
        "From raising to closing, by what closed it, for exceptions closed on these days.",
        _kinds("text", "class", "resolution")
        | {"closed": "count"}
        | _kinds("seconds", "median_seconds", "p95_seconds", "longest_seconds")
        | {"past_deadline": "count"},
        _resolution_times,
    ),
    "causes": Report(
        "Causes by venue",
        "Exceptions raised on these days. Each counts once, under the causes that it last had.",
        _kinds("text", "venue", "class", "causes", "currency")
        | _kinds("count", "raised", "still_open")
        | {"gross_value": "amount"},
        _causes,
    ),
    "closed-alone": Report(
        "Closed by agents alone",
        "Every suggestion that the gate put through with no person.",
        _ACT | _kinds("text", "agent", "order", "reason", "undone_by"),
        _closed_alone,
    ),
    "overrides": Report(
        "Overrides",
        "Where a person went against the matcher, an agent or another person.",
        _WHEN | _kinds("text", "by", "approved_by", "override") | _ACT | _kinds("text", "order", "what"),
        _overrides,
    ),
    "clock-excursions": Report(
        "Clock excursions",
        "Runs of samples above three times the venue's median on these days, or above its assumed dispersion.",
        _kinds("text", "venue")
        | _kinds("time", "from", "until")
        | {"samples": "count"}
        | _kinds("seconds", "peak_seconds", "limit_seconds")
        | {"above_ceiling": "text"},
        _excursions,
    ),
}


def named(name: str) -> Report:
    if name not in REPORTS:
        raise Missing(f"There is no such report. There are: {', '.join(REPORTS)}.")
    return REPORTS[name]
