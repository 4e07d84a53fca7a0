"""Whatever the order of arrival, the settled ledger is the one that a serial clerk would have written."""

import random
from datetime import UTC, datetime, timedelta
from fractions import Fraction

import pytest

from journal import verification as journal
from journal.models import Entry
from rebates.models import Posting, Statement
from rebates.operations import accrual, checking, rebuild
from rebates.queries import postings, verification
from tests.rebates import serial
from tests.rebates.desk import agree, exported, partner, programme, store

# Month ends beside a change of the clocks. In Havana the clocks go back over that midnight itself.
MONTH_ENDS = {
    "Europe/London": datetime(2026, 3, 31, 23, tzinfo=UTC),
    "America/New_York": datetime(2026, 11, 1, 4, tzinfo=UTC),
    "America/Havana": datetime(2026, 11, 1, 4, tzinfo=UTC),
    "Australia/Sydney": datetime(2026, 3, 31, 13, tzinfo=UTC),
}
SIZES = ["0.01", "0.1", "0.333333333333333333", "1", "1", "2", "2.50", "5", "40"]


def story(chance, count):
    zone, end = chance.choice(list(MONTH_ENDS.items()))

    def moment():
        spread = chance.choice([0, 2, 1200, 5 * 86_400])
        return (end + timedelta(seconds=chance.randint(-spread, spread))).isoformat()

    def tiers():
        thresholds = sorted(chance.sample(range(1, 70), chance.randint(1, 4)))
        return [(str(lots), f"{chance.randint(0, 9999) / 1000}") for lots in [0, *thresholds]]

    programmes = []
    for name, attribute_to in (("own", "direct"), ("chain", "master")):
        fixed = {"name": name, "timezone": zone, "period": chance.choice(["month", "month", "quarter", "lifetime"])}
        programmes.append(programme(tiers(), attribute_to=attribute_to, **fixed))
        programmes += [
            programme(tiers(), attribute_to=attribute_to, effective_from=start, **fixed)
            for start in sorted({moment() for _ in range(chance.randint(0, 2))})
        ]
    partners = [
        partner("top", "own"),
        partner("middle", "chain", master="top"),
        partner("leaf", "chain", master="middle"),
        partner("mover", "own"),
        partner("mover", "chain", master="leaf", effective_from=moment()),
        partner("middle", "chain", effective_from=moment()),
    ]
    names = ["top", "top", "middle", "leaf", "mover"]
    deals = [
        {"deal_id": f"{n}", "partner": chance.choice(names), "lots": chance.choice(SIZES), "time": moment()}
        for n in range(count)
    ]
    rows = deals + chance.sample(deals, count // 10)
    rows += [{**each, "action": "cancel"} for each in chance.sample(deals, count // 6)]
    chance.shuffle(rows)
    if chance.random() < 0.5:
        rows.sort(key=lambda row: datetime.fromisoformat(row["time"]) + timedelta(seconds=chance.expovariate(0.01)))
    return programmes, partners, rows


def assert_is_serial(programmes, partners, rows):
    expected = serial.ledger(programmes, partners, rows)
    assert serial.of_export(exported()) == expected
    net = dict.fromkeys(expected, 0)
    for deal_id, amount in Posting.objects.values_list("deal_id", "amount"):
        net[deal_id] = net.get(deal_id, 0) + Fraction(amount)
    assert net == dict.fromkeys(net, 0) | {deal_id: line[-1] for deal_id, line in expected.items()}
    assert sum(map(Fraction, Statement.objects.values_list("earned", flat=True))) == sum(net.values())
    assert [*verification.faults(), *journal.batch_faults()] == []


@pytest.mark.parametrize("seed", range(12))
def test_the_settled_ledger_equals_the_serial_one(db, monkeypatch, seed):
    chance = random.Random(seed)
    programmes, partners, rows = story(chance, 90)
    agree(programmes, partners)
    # As in a race, a worker may see the volume as it was before other workers' runs.
    views, really_visible, runs, left = [{}], postings.visible_tallies, [], list(rows)

    def visible(statements):
        views.append(really_visible(statements))
        return chance.choice(views[-3:])

    monkeypatch.setattr(postings, "visible_tallies", visible)
    while left:
        size = chance.choice([1, 1, 3, 10, 25])
        runs += store(*left[:size])[1]
        del left[:size]
        chance.shuffle(runs)
        while runs and chance.random() < 0.7:
            accrual.accrue(runs.pop())
        if chance.random() < 0.5:
            checking.check()
    checking.catch_up()
    assert_is_serial(programmes, partners, rows)

    statements, entries = list(Statement.objects.order_by("id").values()), Entry.objects.count()
    rebuild.rebuild()
    assert (list(Statement.objects.order_by("id").values()), Entry.objects.count()) == (statements, entries)
