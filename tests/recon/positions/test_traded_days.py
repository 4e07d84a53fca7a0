"""Each venue's day of trades is added up once, and again only after something that bears on it."""

import pytest

from escalation.operations import settling
from recon.models import TradedDay
from recon.operations import batch_status
from tests.books import configure, fill, reconcile
from tests.recon.positions.desk import differences, load

pytestmark = pytest.mark.django_db


@pytest.fixture
def trades():
    load(positions="2026-12-11,P1,ACME,1000,250,USD")
    batch = load(firm="2026-12-14T15:00:00Z,P1,A,F1,ACME,buy,50,252,USD")
    load(positions="2026-12-14,P1,ACME,1050,250,USD")
    assert differences() == {}
    return batch


def signature():
    return TradedDay.objects.get(venue="XNYS").signature


def test_another_venues_settings_and_withdrawals_leave_it_alone(trades):
    before = signature()
    elsewhere = reconcile(firm=[fill("F", "B", 1, "1", 1, venue="XLON")], infer_orders=True).receipts[0].batch
    configure(venues={"XLON": {"timezone": "Europe/London"}})
    batch_status.withdraw(elsewhere, "system", "The wrong file.")
    settling.settle()
    assert (signature(), differences()) == (before, {})


def test_its_own_settings_count_at_once(trades):
    configure(sources=[{"side": "trading-system", "venue": "XNYS", "contract_sizes": {"*": 2}}])
    assert differences() == {"P1 ACME": "-50"}


def test_a_file_withdrawn_for_another_with_as_many_fills_counts_at_once(trades):
    before = signature()
    batch_status.withdraw(trades, "system", "The wrong file.")
    load(firm="2026-12-14T15:00:00Z,P1,A,F1,ACME,buy,40,252,USD")
    assert differences() == {"P1 ACME": "10"}
    assert signature() != before
