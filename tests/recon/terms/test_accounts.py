import pytest

from journal.models import Entry
from recon.domain.log_events import AccountsPaired, AccountsTied
from tests.books import configure, fill, reconcile
from tests.escalation.stories import faults
from tests.recon.terms.desk import causes, figures, load, trade

pytestmark = pytest.mark.django_db


def booked(*accounts, start=0, **both):
    """An order for each "ours theirs", named by its place."""
    return [
        trade(f"O{n}", *({"account": name} for name in each.split(" ")), at=10 * n, **both)
        for n, each in enumerate(accounts, start)
    ]


def pairs():
    entries = Entry.objects.filter(kind=AccountsPaired.KIND).order_by("seq")
    return [entry.read(AccountsPaired).pairs for entry in entries]


def test_a_fill_in_another_account_is_worth_its_gross_value_and_moves_nothing():
    load(*booked("P1 P1", "P1 P2", "P1 "))
    assert (causes(), figures("O1"), pairs()) == ({"O1": "account"}, ("1000", "0", "0"), [])


def test_accounts_with_other_names_are_paired_by_most_of_their_fills():
    load(*booked("ARB U1", "ARB U1", "VOL U2", "VOL U2", "VOL U1"))
    assert (causes(), pairs(), faults()) == ({"O4": "account"}, [{"U1": "ARB", "U2": "VOL"}], [])


def test_a_pairing_holds_on_later_days_and_a_new_account_is_paired_only_with_a_new_one():
    load(*booked("ARB U1", "VOL U2"))
    load(*booked("VOL U1", "ARB U9", "NEW U3", start=2))
    assert (causes(), pairs()[1:], faults()) == ({"O2": "account", "O3": "account"}, [{"U3": "NEW"}], [])


def test_a_strangers_account_is_not_paired_beside_the_true_one():
    load(*booked("ARB U1", "ARB U1", "ARB U9"))
    assert causes() == {"O2": "account"}


def test_a_source_that_has_ever_used_the_firms_names_is_never_paired():
    load(*booked("P1 P1"), *booked("P1 P9", start=1, venue="ARCX"))
    load(*booked("P1 P8", start=2))
    assert (causes(), pairs()) == ({"O1": "account", "O2": "account"}, [])


def test_the_sides_may_come_in_different_loads():
    (each,) = booked("ARB U1")
    reconcile(exchange=each["exchange"])
    reconcile(firm=each["firm"], infer_orders=True)
    assert (causes(), faults()) == ({}, [])


def test_a_tie_is_asked_about_and_a_map_answers_it():
    load(*booked("ARB U1", "VOL U1"))
    question = Entry.objects.get(kind=AccountsTied.KIND).read(AccountsTied).sentence()
    assert "account U1 of source main is the firm's ARB or VOL" in question
    assert causes() == {"O0": "account", "O1": "account"}
    configure(sources=[{"accounts": {"U1": "ARB"}}])
    assert causes() == {"O1": "account"}
    configure(sources=[{"accounts": {"U1": "ARB"}}, {"side": "trading-system", "accounts": {"VOL": "ARB"}}])
    assert causes() == {}


def test_equal_fills_at_one_moment_may_be_listed_in_any_order():
    a, b = {"account": "P1"}, {"account": "P2"}
    load(trade("crossed", [a, b], [b, a]), trade("wrong", [a, a, b], [b, a, b]))
    assert (causes(), figures("wrong")[0]) == ({"wrong": "account"}, "1000")


def test_a_summary_must_be_in_the_account_of_all_its_legs():
    legs = [{"account": "P1"}, {"account": "P2", "at": 2}]
    assert load(trade("A", legs, {"account": "P1", "qty": 200, "at": 2})) == ["missing-pair account"]


def test_the_account_is_part_of_what_makes_a_repeat():
    for number, account in enumerate(("U1", "U2", "U1", "")):
        reconcile(exchange=[fill("", "A", 100, 10, 1, account=account, note=f"file {number}")])
    assert figures("A")[0] == "2000"


def test_settlement_dates_are_compared_and_each_term_can_be_loosened():
    load(
        trade("day", {"settle_date": "2026-06-04"}, {"settle_date": "2026-06-05"}),
        trade("month", {"settle_date": "2026-06-04"}, {"settle_date": "2026-07-06"}),
        trade("unstated", {"settle_date": "2026-06-04"}),
        *booked("P1 P1", "P1 P2"),
    )
    assert causes() == {"day": "settle-date", "month": "settle-date", "O1": "account"}
    assert figures("month") == ("1000", "0", "0")
    configure(sources=[{"settle_date_tolerance_days": 1, "unchecked": ["account"]}])
    assert causes() == {"month": "settle-date"}
