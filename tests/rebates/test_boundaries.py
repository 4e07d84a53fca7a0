"""The boundary check alone, over many more histories than a database could take."""

import random
from decimal import Decimal

import pytest

from journal.errors import Refused
from rebates.domain import boundaries
from rebates.domain.boundaries import PostedDeal
from rebates.domain.programmes import from_mapping
from rebates.domain.tallies import Tally
from rebates.domain.terms import Version
from tests.rebates.desk import programme

CHANGE_US = 10**13


def version(number, thresholds):
    rates = [(str(lots), str(place)) for place, lots in enumerate([0, *thresholds])]
    return Version(number, number * CHANGE_US, from_mapping(programme(rates))[0])


def tally(deal, sign):
    return Tally(deal.valid_us // CHANGE_US, deal.tier, sign, sign * deal.lots, deal.valid_us, deal.valid_us)


def play(chance):
    thresholds = [sorted(chance.sample(range(1, 30), 3)) for _ in range(2)]
    versions = {number: version(number, own) for number, own in enumerate(thresholds)}
    deals, settled, fresh = {}, [], []

    def read(version_id, from_us, to_us):
        return [d for d in deals.values() if from_us <= d.valid_us <= to_us and d.valid_us // CHANGE_US == version_id]

    for row in range(40):
        if deals and chance.random() < 0.25:
            fresh.append(tally(deals.pop(chance.choice(list(deals))), -1))
        else:
            at_us = chance.randrange(2) * CHANGE_US + chance.randrange(12) * 10 ** chance.choice([0, 8, 11])
            # Any tier at all: the check must not depend on what a worker saw.
            deals[row] = PostedDeal(
                at_us, str(row), row, Decimal(chance.choice([1, 1, 2, 3, 12])), chance.randrange(4), 0
            )
            fresh.append(tally(deals[row], 1))
        if chance.random() < 0.6:
            checks, settled = boundaries.check(settled, fresh, versions, read)
            fresh = []
            for deal, tier, _ in (correction for check in checks for correction in check.corrections):
                assert deal == deals[deal.deal_row]
                deals[deal.deal_row] = deal._replace(tier=tier, revision=deal.revision + 1)
            volume = 0
            for deal in sorted(deals.values()):
                assert deal.tier == sum(lots <= volume for lots in thresholds[deal.valid_us // CHANGE_US])
                volume += deal.lots
            assert sum(each.lots for each in settled) == volume


def test_every_settlement_leaves_each_deal_at_its_true_tier():
    for seed in range(600):
        play(random.Random(seed))


def test_a_search_ends_even_if_the_tallies_count_deals_that_are_not_there():
    phantom = [Tally(0, 0, 5, Decimal(500), 0, 1)]
    with pytest.raises(Refused, match="rebuild"):
        boundaries.check([], phantom, {0: version(0, [100])}, lambda *span: [])
