"""A large load is folded in bounded rounds, and ends as if it had been folded at once."""

from random import Random

import pytest

from escalation.models import Case
from escalation.operations import backlog, settling
from escalation.queries import verification
from recon.operations import folding, rounds, work
from tests import books
from tests.racing import at_once
from tests.recon.model.engines import by_kind
from tieout.simulation.day import Day
from tieout.simulation.scenario import Scenario
from tieout.simulation.scoring import score


@pytest.fixture
def arrivals_by_round(monkeypatch):
    sizes, read = [], rounds.read

    def counted(*arguments):
        events = read(*arguments)
        sizes.append(events.fills.height + events.orders.height)
        return events

    monkeypatch.setattr(rounds, "read", counted)
    return sizes


def shuffled_day(venue=None):
    day = Day(Scenario(fills=6_000, break_rate=0.05, summarising=True))
    rows = [(row.kind, row.record()) for row in day.rows() if venue in (None, row.values[0])]
    Random(1).shuffle(rows)
    truth = [case for case in day.truth if venue in (None, case.exceptions[0].venue)]
    return books.store(**by_kind(rows)), truth


def assert_exactly(truth):
    result = score(truth, books.exported("exceptions"))
    assert (bool(result.found), result.missed, result.false) == (True, [], [])
    assert not Case.objects.filter(status="resolved").exists()
    assert list(verification.book_faults()) == []


@pytest.mark.parametrize("from_spool", [True, False])
def test_a_venue_in_random_order_is_divided_by_time(monkeypatch, arrivals_by_round, from_spool):
    monkeypatch.setattr(rounds, "ROWS_PER_ROUND", 600)
    monkeypatch.setattr(work, "SAMPLED_ONE_IN", 5)
    load, truth = shuffled_day("CRYPTO")
    settling.settle(load.at_hand if from_spool else None)
    assert len(arrivals_by_round) > 2
    assert max(arrivals_by_round) < 700
    assert_exactly(truth)


def test_venues_are_folded_side_by_side(transactional_db, monkeypatch):
    monkeypatch.setattr(rounds, "_WORTH_SHARING", 1)
    load, truth = shuffled_day()
    venues = folding.all_venues()
    shares = at_once(*[lambda: list(backlog.share(load.at_hand))] * 2)
    assert all(shares)
    assert sorted(venue for share in shares for each in share if each.fills for venue in each.venues) == venues
    settling.settle()
    assert_exactly(truth)
