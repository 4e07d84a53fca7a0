from decimal import Decimal

import pytest

from access.domain.roles import Actor, Role
from journal.errors import Conflict, Forbidden, Refused
from journal.models import Entry
from journal.verification import batch_faults
from rebates.models import Deal, Hold, Statement
from rebates.operations import accrual, checking, decisions, rebuild
from rebates.queries import verification
from tests.rebates.desk import DAY, SUPERVISOR, agree, amounts, cancel, deal, partner, programme, send, statement, store


@pytest.fixture(autouse=True)
def whole_and_rebuildable(standard):
    """Each story here must leave books that verify, and that a rebuild makes again."""

    def caches():
        return [list(model.objects.order_by("id").values()) for model in (Hold, Statement)], Entry.objects.count()

    yield
    checking.catch_up()
    assert [*verification.faults(), *batch_faults()] == []
    before = caches()
    rebuild.rebuild()
    assert caches() == before


def close(period="2026-03"):
    return decisions.close_period(SUPERVISOR, "standard", period)


def decide(amount, approve=True, partner="north"):
    seen = statement(partner=partner).id
    return decisions.decide_change(SUPERVISOR, seen, Decimal(amount), "Checked.", approve=approve)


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
    decisions.accept(SUPERVISOR, second.id, "The platform amended it.")
    checking.catch_up()
    assert amounts() == {"A": "1000", "B": "7"}
    decisions.accept(SUPERVISOR, third.id, "And again.")
    checking.catch_up()
    assert amounts() == {"A": "15", "B": "5"}


def test_a_replacement_that_names_an_unknown_partner_is_held_in_its_turn():
    send(deal("A", 1), deal("A", 1, partner="south"))
    decisions.accept(SUPERVISOR, Hold.objects.get().id, "The client moved.")
    checking.catch_up()
    assert (amounts(), Hold.objects.get().cause) == ({}, "unknown-partner")
    decisions.dismiss(SUPERVISOR, [Hold.objects.get().id], "A direct client.")


def test_a_dismissed_row_stays_stored_and_never_earns():
    send(deal("A", 1, partner="south"), deal("B", 1, partner="south"), deal("C", 1, partner="west"))
    rows = list(Hold.objects.exclude(detail__contains="west").values_list("id", flat=True))
    with pytest.raises(Refused, match="Give a reason"):
        decisions.dismiss(SUPERVISOR, rows, " ")
    assert decisions.dismiss(SUPERVISOR, rows, "Direct clients.") == 2
    with pytest.raises(Conflict):
        decisions.dismiss(SUPERVISOR, rows, "Twice.")
    agree(partners=[partner("south")])
    checking.catch_up()
    assert (amounts(), Deal.objects.count(), Hold.objects.count()) == ({}, 3, 1)


def test_cancelling_a_held_deal_ends_the_hold():
    send(deal("A", 1, partner="south"), deal("A", 2, partner="south"))
    send(cancel("A"))
    assert not Hold.objects.exists()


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
    send(deal("A", 1, time="2098-01-05T00:00:00Z"), deal("B", 1, partner="south"))
    with pytest.raises(Refused, match="does not end until 2098-02-01"):
        close("2098-01")
    with pytest.raises(Refused, match="never ends"):
        decisions.close_period(SUPERVISOR, "ever", "lifetime")


def test_only_a_supervisor_closes_a_period():
    send(deal("A", 1))
    with pytest.raises(Forbidden):
        decisions.close_period(Actor("operator", Role.OPERATOR), "standard", "2026-03")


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
    assert [statement(period).total for period in ("2026-03", "2026-04", "2026-05")] == [5, 5, -5]


def test_a_partners_first_deal_in_a_closed_period_waits_too_and_may_be_declined():
    agree(partners=[partner("south")])
    send(deal("A", 1))
    close()
    send(deal("B", 2, partner="south"))
    assert decide(10, approve=False, partner="south") is None
    assert list(Statement.objects.filter(partner="south").values_list("total", "unapproved")) == [(0, 0)]
