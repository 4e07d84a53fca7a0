"""No missed breaks and no false exceptions."""

import datetime as dt
from random import Random

import pytest

from escalation.queries import verification
from recon.operations import folding
from tests.recon.model.engines import InMemory, Stored
from tieout.simulation.day import Day
from tieout.simulation.scenario import Scenario
from tieout.simulation.scoring import score

MONDAY = dt.date(2026, 3, 2)


def eventful(seed, **options):
    return Day(Scenario(seed=seed, break_rate=0.06, recoverable_rate=0.03, decoy_rate=0.01, **options))


def rows_of(day):
    return [(row.kind, row.record()) for row in day.rows()]


def assert_exactly_the_planted_breaks(truth, exceptions):
    result = score(truth, exceptions)
    assert result.found
    assert result.missed == []
    assert result.false == []
    assert result.misdescribed == []


@pytest.mark.parametrize("summarising", [False, True])
def test_a_day_shows_every_planted_break_and_nothing_else(seed, summarising):
    engine = InMemory()
    day = eventful(seed, fills=20_000, summarising=summarising)
    engine.load(rows_of(day))
    assert_exactly_the_planted_breaks(day.truth, engine.export("exceptions"))


@pytest.mark.django_db
def test_ids_that_start_again_each_day_do_not_mix_the_days(seed):
    engine = Stored()
    days = [eventful(seed, fills=4_000, date=MONDAY + dt.timedelta(days=n), restart_ids=True) for n in (1, 0, 2)]
    for day in days:
        engine.load(rows_of(day))
    assert_exactly_the_planted_breaks([case for day in days for case in day.truth], engine.export("exceptions"))


@pytest.mark.django_db
def test_ids_that_start_again_each_day_do_not_bring_earlier_days_into_the_fold(seed, monkeypatch):
    engine, sizes, refold = Stored(), [], folding.refold
    days = [eventful(seed, fills=3_000, date=MONDAY + dt.timedelta(days=n), restart_ids=True) for n in range(6)]
    for day in days[:-1]:
        engine.load(rows_of(day))
    monkeypatch.setattr(
        folding, "refold", lambda around, grace: sizes.append(around.events.fills.height) or refold(around, grace)
    )
    engine.load(rows_of(days[-1]))
    assert 3_000 <= max(sizes) < 4_500
    assert list(verification.book_faults()) == []


@pytest.mark.django_db
def test_a_day_whose_fills_come_in_any_order_ends_the_same(seed):
    engine = Stored()
    day = eventful(seed, fills=4_000)
    rows = rows_of(day)
    # Over-fills do depend on arrival, so the orders come first.
    engine.load([row for row in rows if row[0] in ("orders", "clock")])
    fills = [row for row in rows if row[0] in ("firm", "exchange")]
    Random(seed).shuffle(fills)
    for part in range(3):
        engine.load(fills[part::3])
    assert_exactly_the_planted_breaks(day.truth, engine.export("exceptions"))
