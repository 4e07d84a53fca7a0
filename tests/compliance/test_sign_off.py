from datetime import date, time, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compliance.domain.days import span_us
from compliance.operations import signing_off
from compliance.queries import days
from escalation.domain.policy import Policy
from escalation.operations import policy, settling
from journal import queries, vault
from journal.domain.time import iso
from journal.errors import Conflict, Forbidden, Refused
from recon.domain.settings import VenueSettings
from recon.domain.sources import trading_day
from recon.operations import batch_status
from tests.books import VENUE, configure, fill, order, reconcile, states, store
from tests.compliance.desk import DAY, finding
from tests.escalation import stories

TWINS = [fill("E1", "A", 10, "5", 1)]
NEXT_WEEK = 7 * 86400
BUST = fill("B1", "A", 10, "5", NEXT_WEEK, action="bust", ref_exec_id="E1")


def clean_day():
    return reconcile(orders=[order("A", 100)], firm=TWINS, exchange=TWINS)


def put_forward(cast, reasons=None, day=DAY, **more):
    return signing_off.request(cast.supervisor.actor, VENUE, day, reasons or {}, **more)


def sign_off(cast, **more):
    return signing_off.approve(cast.second_supervisor.actor, VENUE, DAY, put_forward(cast, **more).version)


def status():
    return days.sign_off(VENUE, DAY).status


def test_a_day_is_closed_by_one_supervisor_approved_by_another_and_signed(cast):
    clean_day()
    with pytest.raises(Forbidden):
        signing_off.request(cast.operator.actor, VENUE, DAY, {})
    pending = put_forward(cast)
    with pytest.raises(Conflict, match="already awaiting"):
        put_forward(cast)
    for member in (cast.supervisor, cast.operator, cast.compliance):
        with pytest.raises(Forbidden):
            signing_off.approve(member.actor, VENUE, DAY, pending.version)
    done = signing_off.approve(cast.second_supervisor.actor, VENUE, DAY, pending.version)
    assert (done.status, done.requested_by, done.approved_by) == ("signed-off", "supervisor", "second-supervisor")
    assert vault.last_checkpoint().seq == done.version


def test_a_one_person_desk_signs_off_alone_and_the_log_says_so(cast):
    clean_day()
    policy.change(Policy(second_person=False), "system")
    assert put_forward(cast).status == "signed-off"
    assert queries.head().body["one_person_desk"]


def test_each_open_exception_needs_a_reason_and_none_is_carried_unseen(cast):
    first = stories.price_break("A")
    seen = queries.head().seq
    second = stories.price_break("B")
    with pytest.raises(Refused, match=f"Exception {second.id} is open"):
        put_forward(cast, {first.id: "Queried."}, other_reason=" ")
    with pytest.raises(Conflict, match="raised after"):
        put_forward(cast, other_reason="Queried.", seen=seen)
    carried = put_forward(cast, {first.id: "Queried."}, other_reason="Small.").request.carried
    assert [(each.id, each.reason) for each in carried] == [(first.id, "Queried."), (second.id, "Small.")]


def test_a_day_cannot_close_while_a_feed_is_missing_unless_it_is_declared_empty(cast):
    reconcile(orders=[order("A", 100)], firm=TWINS)
    with pytest.raises(Refused, match="nothing has come from exchange"):
        put_forward(cast, other_reason="Booked in error.")
    with pytest.raises(Refused, match="needs a note"):
        put_forward(cast, other_reason="Booked in error.", nothing_to_report=True)
    done = put_forward(cast, other_reason="Booked in error.", nothing_to_report=True, note="The venue confirms it.")
    assert done.request.nil_sources == ["exchange"]


def test_a_second_source_that_is_due_must_be_in_too(cast):
    configure(sources=[{"venue": VENUE, "name": "clearer", "due_from": "2026-06-01"}])
    clean_day()
    with pytest.raises(Refused, match=r"exchange \(clearer\)"):
        put_forward(cast, other_reason="Queried.")


def test_a_day_cannot_close_while_rows_are_unmatched_or_waiting(cast):
    store(orders=[order("A", 100)], firm=TWINS, complete=False)
    with pytest.raises(Refused, match="yet to be matched"):
        put_forward(cast)
    settling.settle()
    with pytest.raises(Refused, match="1 fill is waiting"):
        put_forward(cast)


def test_a_day_cannot_close_while_its_own_rows_are_quarantined(cast):
    clean_day()
    unreadable = fill("Q", "A", 1, "5", 2, time="noon")
    reconcile(firm=[fill("N", "A", 1, "5", NEXT_WEEK), unreadable])
    reconcile(firm=[fill("O", "A", 1, "5", 2, venue="XLON"), unreadable])
    assert days.readiness(VENUE, DAY).obstacles == []
    reconcile(firm=[*TWINS, unreadable])
    with pytest.raises(Refused, match="1 row is quarantined"):
        put_forward(cast)


def test_a_quarantined_row_that_names_the_venue_and_day_holds_it_whatever_else_its_file_has(cast):
    clean_day()
    reconcile(firm=[fill("O", "A", 1, "5", NEXT_WEEK, venue="XLON"), fill("Q", "A", "many", "5", 2)])
    with pytest.raises(Refused, match="1 row is quarantined"):
        put_forward(cast)


def test_a_live_source_is_not_in_until_its_day_is_over(cast):
    tomorrow = queries.now() + timedelta(days=1)
    twins = [fill("E1", "A", 10, "5", 0, time=iso(tomorrow))]
    reconcile(orders=[order("A", 100)], firm=twins, exchange=twins, live=True)
    with pytest.raises(Refused, match="not over"):
        put_forward(cast, day=tomorrow.date())


def test_a_later_bust_is_accepted_and_marks_the_day_once_until_it_is_signed_again(cast):
    clean_day()
    sign_off(cast)
    reconcile(exchange=[BUST])
    reconcile(firm=[BUST])
    assert states() == {"E1": "void", "B1": "void"}
    assert status() == "changed"
    assert [entry.body.get("cause") for entry in days.history(VENUE, DAY)][2:] == ["A bust (E1) arrived."]
    assert sign_off(cast).status == "signed-off"
    assert finding() is None


@pytest.mark.parametrize("change", ["late fill", "withdrawal", "settings", "undo"])
def test_whatever_else_alters_the_day_marks_it(cast, change):
    load = reconcile(orders=[order("A", 100)], firm=TWINS, exchange=[fill("E1", "A", 10, "5", 1.1)])
    written_off = stories.decide(cast.operator, stories.price_break("B"), "write-off", reason="immaterial")
    sign_off(cast)
    {
        "late fill": lambda: reconcile(firm=[fill("E2", "A", 1, "5", 9)], exchange=[fill("E2", "A", 1, "5", 9)]),
        "withdrawal": lambda: [batch_status.withdraw(receipt.batch, "system", "Wrong.") for receipt in load.receipts],
        "settings": lambda: configure(venues={VENUE: {"window_multiple": 0}}),
        "undo": lambda: stories.undo(cast.operator, written_off),
    }[change]()
    settling.settle()
    assert status() == "changed"


def test_a_repeat_the_next_days_fills_and_closing_what_was_carried_leave_it_signed(cast):
    clean_day()
    carried = stories.price_break("B")
    sign_off(cast, other_reason="Queried.")
    reconcile(exchange=[*TWINS, fill("E2", "A", 1, "5", NEXT_WEEK)])
    stories.decide(cast.operator, carried, "write-off", reason="immaterial")
    settling.rebuild()
    assert status() == "signed-off"


def test_a_day_that_changes_before_its_approval_must_be_put_forward_again(cast):
    clean_day()
    pending = put_forward(cast)
    store(firm=[BUST], exchange=[BUST])
    with pytest.raises(Conflict):
        signing_off.approve(cast.second_supervisor.actor, VENUE, DAY, pending.version)
    settling.settle()
    assert status() == "open"


def test_the_api_puts_a_day_forward_sends_it_back_and_approves_it(cast):
    case, day = stories.price_break(), f"{DAY}/{VENUE}/"
    assert cast.compliance.api.get(f"/api/v1/sign-offs/{day}").json()["open_exceptions"] == [case.id]
    for answer, outcome in (({"approve": False, "reason": "Say more."}, "open"), ({"approve": True}, "signed-off")):
        asked = {"carried": [{"id": case.id, "reason": "Queried."}]}
        version = cast.supervisor.api.post(f"/api/v1/sign-offs/{day}", asked, format="json").json()["version"]
        cast.second_supervisor.api.post(
            f"/api/v1/sign-offs/answer/{day}", {**answer, "version": version}, format="json"
        )
        assert [row["status"] for row in cast.compliance.api.get("/api/v1/sign-offs/").json()] == [outcome]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.dates(date(2025, 1, 1), date(2027, 12, 31)),
    st.sampled_from(["UTC", "America/Chicago", "Asia/Kolkata", "Pacific/Auckland"]),
    st.sampled_from([time(0), time(6, 30), time(17)]),
)
def test_a_days_span_is_exactly_the_times_that_the_engine_gives_to_that_day(day, zone, end_of_day):
    venue = VenueSettings(timezone=zone, end_of_day=end_of_day)
    first_us, end_us = span_us(day, venue)
    offsets = [(trading_day(at_us, venue) - day).days for at_us in (first_us - 1, first_us, end_us - 1, end_us)]
    assert offsets == [-1, 0, 0, 1]
