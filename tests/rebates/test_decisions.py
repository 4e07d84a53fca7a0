from datetime import timedelta
from decimal import Decimal
from itertools import permutations

import pytest
from django.utils import timezone

from access.domain.roles import Actor, Role
from journal.errors import Conflict, Forbidden, Refused
from journal.models import Entry
from rebates.models import Deal, Hold, Statement
from rebates.operations import accrual, checking, closing, held
from rebates.queries import holds, periods
from tests.rebates.desk import DAY, SUPERVISOR, agree, amounts, cancel, deal, partner, programme, send, statement, store

pytestmark = pytest.mark.usefixtures("standard", "whole_and_rebuildable")


def close(period="2026-03"):
    return closing.close_period(SUPERVISOR, "standard", period)


def decide(amount, approve=True, partner="north"):
    seen = statement(partner=partner).id
    return closing.decide_change(SUPERVISOR, seen, Decimal(amount), "Checked.", approve=approve)


def test_a_repeated_deal_counts_once_however_it_is_written():
    assert send(deal("A", "10", symbol="EURUSD"), deal("A", "10.00", symbol="EURUSD")).repeats == 1
    assert send(deal("A", "10.0", time="2026-03-02T11:00:00+01:00"), deal("B", 1)).repeats == 1
    assert send(deal("A", "10.0", time="2026-03-02T11:00:00+01:00"), deal("B", 1)).loaded_before
    assert (amounts(), Hold.objects.count()) == ({"A": "50", "B": "5"}, 0)


@pytest.mark.parametrize("other", [{"lots": "1"}, {"partner": "south"}, {"seconds": 1}, {"symbol": "GBPUSD"}])
def test_the_same_id_with_other_content_is_held_and_the_first_stands(other):
    first = {"lots": "10", "symbol": "EURUSD"}
    send(deal("A", **first))
    assert send(deal("A", **first | other)).conflicts == 1
    assert (amounts(), Hold.objects.get().cause) == ({"A": "50"}, "conflicting-duplicate")


def test_a_supervisor_may_let_a_conflicting_row_replace_the_deal():
    send(deal("A", 1), deal("B", 1, 1), deal("A", 200), deal("A", 3))
    second, third = Hold.objects.order_by("id")
    held.accept(SUPERVISOR, second.id, "The platform amended it.")
    checking.catch_up()
    assert amounts() == {"A": "1000", "B": "7"}
    held.accept(SUPERVISOR, third.id, "And again.")
    checking.catch_up()
    assert amounts() == {"A": "15", "B": "5"}


def test_a_replacement_that_names_an_unknown_partner_is_held_in_its_turn():
    send(deal("A", 1), deal("A", 1, partner="south"))
    held.accept(SUPERVISOR, Hold.objects.get().id, "The client moved.")
    checking.catch_up()
    assert (amounts(), Hold.objects.get().cause) == ({}, "unknown-partner")
    held.dismiss(SUPERVISOR, [Hold.objects.get().id], "A direct client.")


def test_a_dismissed_row_stays_stored_and_never_earns():
    send(deal("A", 1, partner="south"), deal("B", 1, partner="south"), deal("C", 1, partner="west"))
    rows = list(Hold.objects.exclude(detail__contains="west").values_list("id", flat=True))
    with pytest.raises(Refused, match="Give a reason"):
        held.dismiss(SUPERVISOR, rows, " ")
    assert held.dismiss(SUPERVISOR, rows, "Direct clients.") == 2
    with pytest.raises(Conflict):
        held.dismiss(SUPERVISOR, rows, "Twice.")
    agree(partners=[partner("south")])
    checking.catch_up()
    assert (amounts(), Deal.objects.count(), Hold.objects.count()) == ({}, 3, 1)


def test_cancelling_a_held_deal_ends_the_hold():
    send(deal("A", 1, partner="south"))
    send(cancel("A"))
    assert not Hold.objects.exists()


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_a_deal_that_is_cancelled_and_booked_again_is_held_whatever_the_order_of_arrival(order):
    rows = [deal("A", 1), cancel("A", 60), deal("A", 2, 120)]
    for place in order:
        send(rows[place])
    assert amounts() == {}
    assert {hold.cause for hold in Hold.objects.all()} == {"re-booked"}


def test_a_rebooked_deal_earns_once_it_is_accepted_and_can_be_cancelled_in_its_turn():
    assert send(deal("A", 1), cancel("A", 60), deal("A", 2, 120)).held_by_cause == {"re-booked": 1}
    held.accept(SUPERVISOR, Hold.objects.get().id, "Booked again at the right size.")
    checking.catch_up()
    send(cancel("A", 60), deal("B", 1))
    assert amounts() == {"A": "10", "B": "5"}
    send(cancel("A", 180))
    assert (amounts(), Hold.objects.count()) == ({"B": "5"}, 0)


def test_a_cancellation_is_held_until_its_deal_comes():
    receipt = send({"deal_id": "A", "time": "2026-03-02T11:00:00Z", "action": "cancel"})
    assert (receipt.cancellations, receipt.held, Hold.objects.get().cause) == (1, 1, "unmatched-cancellation")
    send(deal("A", 1))
    assert (amounts(), Hold.objects.count()) == ({}, 0)


def test_a_file_of_deals_with_no_lots_is_still_refused():
    with pytest.raises(Refused, match="no column for lots"):
        send({"deal_id": "A", "partner": "north", "time": "2026-03-02T11:00:00Z", "action": "new"})


def test_a_deal_dated_far_ahead_is_held_until_somebody_vouches_for_it():
    receipt = send(deal("A", 1, time="2096-03-02T10:00:00Z"), deal("B", 1, partner="south"))
    assert (receipt.held_by_cause, amounts()) == ({"far-future": 1, "unknown-partner": 1}, {})
    held.accept(SUPERVISOR, Hold.objects.get(cause="far-future").id, "A forward deal.")
    checking.catch_up()
    assert amounts() == {"A": "5"}


def test_a_dismissed_row_is_listed_is_named_when_sent_again_and_can_be_restored():
    send(deal("A", 1, partner="south"), deal("B", 1), deal("B", 2))
    rows = list(Hold.objects.values_list("id", flat=True))
    held.dismiss(SUPERVISOR, rows, "By mistake.")
    agree(partners=[partner("south")])
    assert (send(deal("A", 1, partner="south")).dismissed, holds.dismissals().count()) == (1, 2)
    held.restore(SUPERVISOR, rows, "They are ours.")
    checking.catch_up()
    assert (amounts(), Hold.objects.get().cause) == ({"A": "5", "B": "5"}, "conflicting-duplicate")
    with pytest.raises(Conflict, match="not dismissed"):
        held.restore(SUPERVISOR, rows, "Twice.")


def test_a_period_closes_only_once_it_is_up_to_date():
    send(deal("A", 1))
    _, [run] = store(deal("B", 1))
    for step in (lambda: accrual.accrue(run), checking.check):
        with pytest.raises(Conflict, match="still being accrued or checked"):
            close()
        step()
    assert close() == 1
    assert Entry.objects.get(kind="rebates.period-closed").body["totals"] == {"north": "10.00"}
    with pytest.raises(Conflict, match="already closed"):
        close()


def test_a_period_that_has_not_ended_cannot_be_closed():
    agree([programme(name="ever", period="lifetime")], [partner("south", "ever")])
    soon = timezone.now() + timedelta(days=1)
    send(deal("A", 1, time=soon.isoformat()), deal("B", 1, partner="south"))
    with pytest.raises(Refused, match="does not end until"):
        close(f"{soon:%Y-%m}")
    with pytest.raises(Refused, match="never ends"):
        closing.close_period(SUPERVISOR, "ever", "lifetime")


def test_only_a_supervisor_closes_a_period():
    send(deal("A", 1))
    with pytest.raises(Forbidden):
        closing.close_period(Actor("operator", Role.OPERATOR), "standard", "2026-03")


def test_a_correction_to_a_closed_period_waits_for_approval_and_is_paid_in_the_next():
    send(deal("earlier", 98, -DAY), deal("B", 4, 1), deal("april", 1, 40 * DAY))
    close()
    send(deal("A", 3))
    assert (statement().total, statement().unapproved, statement("2026-04").total) == (510, 15 + 8, 5)
    assert decide(23) == "2026-04"
    assert (statement().total, statement().unapproved, statement("2026-04").total) == (510, 0, 28)
    assert statement("2026-04").lots == 1


def test_an_approval_is_of_the_amount_that_was_seen():
    send(deal("A", 1))
    close()
    send(deal("B", 1))
    send(deal("C", 1))
    with pytest.raises(Conflict, match="now 10 USD"):
        decide(5)
    decide(10)
    with pytest.raises(Conflict, match="no change"):
        decide(10)


def test_a_clawback_skips_periods_that_are_closed_too():
    send(deal("A", 1), deal("april", 1, 40 * DAY))
    close()
    close("2026-04")
    send(cancel("A"))
    assert decide(-5) == "2026-05"
    assert [statement(period).total for period in ("2026-03", "2026-04", "2026-05")] == [5, 5, 0]
    assert statement("2026-05").carried_forward == -5


def test_what_a_partner_falls_short_is_carried_forward_and_not_set_against_others():
    agree(partners=[partner("south")])
    send(deal("A", 10), deal("B", 1, 40 * DAY), deal("C", 20, 40 * DAY, "south"), deal("D", 4, 70 * DAY))
    close()
    send(cancel("A"))
    decide(-50)
    assert periods.periods().get(period="2026-04")["payable"] == 100
    close("2026-04")
    close("2026-05")
    send(deal("E", 6, 100 * DAY))
    shown = [statement(f"2026-0{month}") for month in (4, 5, 6)]
    assert [(s.brought_forward, s.carried_forward, s.total) for s in shown] == [(0, -45, 0), (-45, -25, 0), (-25, 0, 5)]


def test_a_partners_first_deal_in_a_closed_period_waits_too_and_may_be_declined():
    agree(partners=[partner("south")])
    send(deal("A", 1))
    close()
    send(deal("B", 2, partner="south"))
    assert decide(10, approve=False, partner="south") is None
    assert list(Statement.objects.filter(partner="south").values_list("total", "unapproved")) == [(0, 0)]
