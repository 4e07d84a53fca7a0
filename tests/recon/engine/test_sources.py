import io
import json
from datetime import UTC, date, datetime, time

import pytest

from escalation.models import Case
from escalation.operations import settling
from journal.domain.time import from_us, to_us
from journal.errors import Refused
from journal.models import Batch
from recon.domain.calendars import calendar_of
from recon.domain.settings import Settings, VenueSettings, parse
from recon.domain.sources import statement_deadline, trading_day
from recon.models import Book
from recon.operations import batch_status, ingest
from tests.books import VENUE, configure, exceptions, fill, order, reconcile, states, store
from tests.commands import eventually

ORDERS = [order("C1", 100)]
LEGS = [fill("F1", "C1", 10, "5.00", 1), fill("F2", "C1", 20, "5.01", 60)]


def test_a_second_source_is_tied_out_by_itself_and_never_added():
    reconcile(orders=[order("C1", 30)], firm=LEGS)
    reconcile(exchange=LEGS, source="drop")
    reconcile(exchange=[fill("S1", "C1", 30, "5.0067", 60)], source="statement")
    assert exceptions() == []


def test_a_break_that_two_sources_show_counts_once():
    extra = fill("X9", "C1", 7, 5, 300)
    reconcile(orders=ORDERS, firm=LEGS, exchange=[{**row, "source": name} for name in "ab" for row in (*LEGS, extra)])
    case = Case.objects.get()
    assert (case.position, case.value, len(case.exchange_fill_ids)) == (7, 35, 2)


def test_a_source_answers_only_for_the_days_it_has_reported_or_was_due():
    tomorrow = [fill("F3", "C1", 5, 5, 86_400)]
    reconcile(orders=ORDERS, firm=LEGS + tomorrow)
    reconcile(exchange=LEGS + tomorrow, source="drop")
    reconcile(exchange=LEGS[:1], source="statement")
    assert Case.objects.get(status="open").firm_exec_ids == ["F2"]
    configure(sources=[{"name": "statement", "venue": VENUE, "due_from": "2026-06-01"}])
    assert Case.objects.get(status="open").firm_exec_ids == ["F2", "F3"]


def test_a_new_format_for_a_covered_day_must_say_whose_it_is():
    reconcile(exchange=LEGS)

    def load(source):
        body = io.BytesIO(json.dumps([fill("S1", "C1", 30, 5, 60)]).encode())
        return ingest.store([ingest.open_input(body, "statement.json", "exchange", source=source)], "system")

    with pytest.raises(Refused, match="--source main if this continues it"):
        load(None)
    assert Batch.objects.count() == 1
    assert load("main").receipts[0].batch.details["fills"] == 1


def test_a_live_fill_waits_out_its_grace_and_then_is_an_exception():
    configure(sources=[{"live_allowance_s": 600}])
    store(orders=ORDERS, firm=LEGS, live=True)
    settling.settle()
    assert Book.objects.get().due_us == to_us(Batch.objects.latest("seq").at) + 600_250_000
    store(exchange=LEGS[:1], live=True)
    settling.settle()
    assert (states()["F2"], Case.objects.count()) == ("waiting", 0)
    configure(sources=[{"live_allowance_s": 0}])
    eventually(lambda: settling.settle() or exceptions())
    assert Case.objects.get().firm_exec_ids == ["F2"]


def test_the_wait_for_a_statement_ends_when_it_is_in():
    store(orders=ORDERS, firm=LEGS, complete=False)
    settling.settle()
    assert from_us(Book.objects.get().due_us).hour == 9
    store(exchange=[fill("S1", "C1", 10, "5.00", 1)], complete=False)
    assert eventually(lambda: settling.settle() or exceptions()) == ["missing-pair no-exchange-fill"]


def test_reconciling_a_file_that_was_ingested_ends_its_grace():
    store(orders=ORDERS, firm=LEGS, complete=False)
    settling.settle()
    reconcile(firm=LEGS)
    assert exceptions() == ["missing-pair no-exchange-fill"]


def test_fridays_statement_is_due_on_monday_in_the_venues_zone():
    chicago = VenueSettings(timezone="America/Chicago", end_of_day=time(17))
    thursday_evening = to_us(datetime(2026, 6, 4, 23, tzinfo=UTC))
    assert trading_day(thursday_evening, chicago) == date(2026, 6, 5)
    due_us = statement_deadline(date(2026, 6, 5), thursday_evening, chicago, calendar_of("XCME"), time(9))
    assert from_us(due_us) == datetime(2026, 6, 8, 14, tzinfo=UTC)


LOOSER = {
    "symbols": ({"symbols": {"ACME.N": "ACME"}}, {"symbol": "ACME.N"}),
    "contract size": ({"contract_sizes": {"ACME": "10"}}, {"qty": 3}),
    "price scale": ({"price_scales": {"*": "0.01"}}, {"price": "500.67"}),
    "unmarked cents": ({"currencies": {"CENTS": "USc"}}, {"price": "500.67", "currency": "CENTS"}),
    "rounded averages": ({"average_decimals": 2}, {"price": "5.01"}),
    "rounded quantities": ({"qty_decimals": 0}, {"qty": "30.4"}),
    "an id rule": ({"id_rules": [{"pattern": "^FIRM-"}]}, {"client_order_id": "FIRM-C1"}),
    "the order's time": ({"summary_time": "order"}, {"time": ORDERS[0]["time"]}),
    "only the day": ({"summary_time": "day"}, {"time": "2026-06-03T12:00:00Z"}),
}


@pytest.mark.parametrize("habit", LOOSER)
def test_a_sources_habit_is_a_break_until_a_setting_explains_it(habit):
    setting, spelling = LOOSER[habit]
    reconcile(orders=ORDERS, firm=LEGS, exchange=[fill("S1", "C1", 30, "5.0067", 60) | spelling])
    assert exceptions()
    configure(sources=[setting])
    assert set(states().values()) == {"matched"}


@pytest.mark.parametrize(
    "document",
    [
        {"sources": [{"price_decimal": 2}]},
        {"sources": [{"id_rules": [{"pattern": "("}]}]},
        {"sources": [{"contract_sizes": {"*": "0"}}]},
        {"venues": {"*": {"timezone": "Mars/Olympus"}}},
    ],
)
def test_a_mistaken_setting_is_refused(document):
    with pytest.raises(Refused, match=r"desk\.toml"):
        parse(document, Settings, "desk.toml")


def test_a_withdrawn_file_counts_for_nothing_and_may_be_loaded_again():
    wrong = reconcile(orders=ORDERS, exchange=LEGS).receipts[1].batch
    batch_status.withdraw(wrong, "system", "It is the firm's own file.")
    settling.settle()
    assert (states(), exceptions()) == ({}, [])
    reconcile(firm=LEGS, exchange=LEGS)
    assert set(states().values()) == {"matched"}
