from decimal import Decimal

import pytest
from django.db import connection
from django.db.models import Sum

from journal.domain.time import SECOND_US, to_us
from rebates.models import BoundaryCheck, Posting
from rebates.operations import accrual, checking
from tests.rebates.desk import (
    DAY,
    START,
    agree,
    amounts,
    cancel,
    deal,
    exported,
    partner,
    programme,
    send,
    statement,
    store,
)


def accrue(*rows):
    for run in store(*rows)[1]:
        accrual.accrue(run)


def posted(*deal_ids):
    return Posting.objects.filter(deal_id__in=deal_ids).aggregate(sum=Sum("amount"))["sum"]


def test_a_whole_deal_earns_the_tier_reached_before_it(standard):
    send(deal("earlier", 98, -DAY), deal("A", 3, 0), deal("B", 4, 1))
    assert amounts() == {"earlier": "490", "A": "15", "B": "28"}
    assert not Posting.objects.exclude(kind="accrual").exists()


def test_deals_handled_the_other_way_round_earn_41_until_the_check_appends_2(standard):
    send(deal("earlier", 98, -DAY))
    accrue(deal("B", 4, 1))
    accrue(deal("A", 3, 0))
    assert posted("A", "B") == 41
    checking.check()
    assert posted("A", "B") == 43
    check = BoundaryCheck.objects.get()
    assert (check.crossing_deal_id, check.from_lots, check.deals_read, check.amount) == ("A", 100, 2, 2)
    assert (check.from_us, check.to_us) == (to_us(START) - 600 * SECOND_US, to_us(START) + 601 * SECOND_US)
    assert dict(Posting.objects.filter(check_id=check.id).values_list("deal_id", "amount")) == {"A": -6, "B": 8}


def test_reaching_a_threshold_exactly_raises_the_next_deal(standard):
    send(*(deal(f"d{n:04}", "0.1", n) for n in range(1001)))
    assert [line["rate"] for line in exported()][-2:] == ["5", "7"]


def test_deals_at_one_time_are_in_the_order_of_their_ids_as_text(standard):
    send(deal("9", 100))
    send(deal("10", 100))
    assert amounts() == {"10": "500", "9": "700"}


def test_one_deal_may_cross_several_tiers(db):
    agree([programme([("0", "1"), ("10", "2"), ("20", "3"), ("30", "4")])], [partner()])
    send(deal("after", 1, 5))
    send(deal("large", 35, 0))
    assert amounts() == {"large": "35", "after": "4"}


def test_deals_far_from_a_boundary_cause_no_check_and_no_reading(standard):
    send(deal("first", 150))
    checks = BoundaryCheck.objects.count()
    store(*(deal(f"d{n}", 1, 10 + n) for n in range(50)))
    queries = []
    with connection.execute_wrapper(lambda execute, sql, *rest: queries.append(sql) or execute(sql, *rest)):
        checking.catch_up()
    assert BoundaryCheck.objects.count() == checks
    assert not [query for query in queries if "FROM rebates_posting" in query]
    assert statement().earned == 750 + 350


def test_a_deal_days_late_moves_the_boundary_as_far_as_it_must(standard):
    send(*(deal(f"d{n:03}", 1, 3600 * n) for n in range(200)))
    send(deal("late", 30, -DAY))
    assert [line["deal_id"] for line in exported() if line["rate"] == "7"] == [f"d{n:03}" for n in range(70, 200)]
    check = BoundaryCheck.objects.latest("id")
    assert (check.crossing_deal_id, check.corrections) == ("d069", 30)
    assert check.deals_read < 70


def test_a_cancellation_reverses_its_deal_and_moves_the_boundary_on(standard):
    send(deal("large", 99, 0), deal("crossing", 2, DAY), deal("after", 1, 9 * DAY))
    send(cancel("large", 10 * DAY))
    assert amounts() == {"crossing": "10", "after": "5"}
    assert (posted("large"), statement().earned, statement().deals) == (0, 15, 2)


def test_a_cancellation_may_come_before_its_deal(standard):
    send(cancel("A"))
    send(deal("A", 200), deal("B", 1, 1))
    assert amounts() == {"B": "5"}


def test_a_deal_that_is_cancelled_while_it_waits_for_a_worker_earns_nothing(standard):
    _, runs = store(deal("A", 1))
    store(cancel("A"))
    checking.check()
    accrual.accrue(*runs)
    checking.check()
    assert (amounts(), posted("A")) == ({}, 0)


def test_a_message_that_comes_twice_accrues_once(standard):
    _, [run] = store(deal("A", 1))
    assert (accrual.accrue(run), accrual.accrue(run), Posting.objects.count()) == (1, 0, 1)


def test_a_worker_that_is_behind_takes_the_short_runs_together(standard):
    runs = [run for n in (2, 0, 1) for run in store(deal(f'd"{n}', 60, n))[1]]
    assert [accrual.accrue(run, with_others=True) for run in runs] == [3, 0, 0]
    checking.check()
    assert (statement().earned, Posting.objects.count()) == (300 + 300 + 420, 3)


def test_amounts_keep_every_digit_and_only_the_total_is_rounded(db):
    agree([programme([("0", "0.123456789012345678")])], [partner()])
    send(deal("A", "99999999999999999999.999999999999999999"), deal("B", "0.000000000000000001", 1))
    assert amounts() == {
        "A": "12345678901234567799.999999999999999999876543210987654322",
        "B": "0.000000000000000000123456789012345678",
    }
    assert str(statement().total) == "12345678901234567800.00"


@pytest.mark.parametrize(("currency", "total"), [("USD", "1.51"), ("JPY", "2"), ("KWD", "1.505")])
def test_a_total_is_rounded_half_up_to_its_currency(db, currency, total):
    agree([programme([("0", "0.301")], currency=currency)], [partner()])
    send(*(deal(f"d{n}", 1, n) for n in range(5)))
    assert (statement().earned, str(statement().total)) == (Decimal("1.505"), total)


def test_a_month_ends_at_midnight_in_the_programmes_zone_in_summer_and_in_winter(db):
    agree([programme(timezone="Europe/London")], [partner()])
    times = ["2026-03-31T22:59:59.999999Z", "2026-03-31T23:00:00Z", "2026-10-31T23:59:59Z", "2026-11-01T00:00:00Z"]
    send(*(deal(f"d{n}", 100, time=time) for n, time in enumerate(times)))
    assert [(line["period"], line["rate"]) for line in exported()] == [
        ("2026-03", "5"),
        ("2026-04", "5"),
        ("2026-10", "5"),
        ("2026-11", "5"),
    ]


def test_a_long_file_is_accrued_in_true_order_while_a_live_deal_goes_at_once(standard, monkeypatch):
    monkeypatch.setattr(accrual, "RUN_DEALS", 50)
    _, runs = store(*(deal(f"d{n:03}", 1, n) for n in reversed(range(160))))
    _, live = store(deal("live", 1, 40 * DAY))
    assert (len(runs), accrual.runs_to_send(100)) == (4, [runs[0], *live])
    checking.catch_up()
    assert (statement().earned, Posting.objects.filter(kind="correction").count()) == (500 + 420, 0)
