from datetime import date, time, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from access.queries import proposals
from compliance.domain.log_events import SignOffRequested
from compliance.operations import signing_off
from compliance.queries import days
from escalation.domain.policy import Policy
from escalation.models import Case
from escalation.operations import policy, settling
from journal import queries, vault
from journal.domain.time import iso
from journal.errors import Conflict, Forbidden, Refused
from recon.domain.settings import VenueSettings
from recon.domain.sources import day_span_us, trading_day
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
    return signing_off.approve(cast.second_supervisor.actor, put_forward(cast, **more).version)


def status():
    return days.sign_off(VENUE, DAY).status


def withdraw(*loads):
    for load in loads:
        for receipt in load.receipts:
            batch_status.withdraw(receipt.batch, "system", "Wrong.")
    settling.settle()


def changes():
    return [each.sentence for each in days.sign_off(VENUE, DAY).differences]


def test_a_day_is_closed_by_one_supervisor_approved_by_another_and_signed(cast):
    clean_day()
    with pytest.raises(Forbidden):
        signing_off.request(cast.operator.actor, VENUE, DAY, {})
    pending = put_forward(cast)
    with pytest.raises(Conflict, match="already awaiting"):
        put_forward(cast)
    for member in (cast.supervisor, cast.operator, cast.compliance):
        with pytest.raises(Forbidden):
            signing_off.approve(member.actor, pending.version)
    done = signing_off.approve(cast.second_supervisor.actor, pending.version)
    assert (done.status, done.requested_by, done.approved_by) == ("signed-off", "supervisor", "second-supervisor")
    assert vault.last_checkpoint().seq == queries.head_seq()


def test_a_one_person_desk_signs_off_alone_and_the_log_says_so(cast):
    clean_day()
    policy.change(Policy(second_person=False), "system")
    assert put_forward(cast).status == "signed-off"
    assert queries.head().body["alone"]


def test_each_open_exception_needs_a_reason_and_none_is_carried_unseen(cast):
    first = stories.price_break("A")
    seen = queries.head().seq
    second = stories.price_break("B")
    with pytest.raises(Refused, match=f"Exception {second.id} is open"):
        put_forward(cast, {first.id: "Queried."}, other_reason=" ")
    with pytest.raises(Conflict, match="raised after"):
        put_forward(cast, other_reason="Queried.", seen=seen)
    carried = put_forward(cast, {first.id: "Queried."}, other_reason="Small.").carried
    assert [(each.id, each.reason) for each in carried] == [(first.id, "Queried."), (second.id, "Small.")]


def test_a_day_cannot_close_while_a_feed_is_missing_unless_it_is_declared_empty(cast):
    reconcile(orders=[order("A", 100)], firm=TWINS)
    with pytest.raises(Refused, match="nothing has come from exchange"):
        put_forward(cast, other_reason="Booked in error.")
    with pytest.raises(Refused, match="needs a note"):
        put_forward(cast, other_reason="Booked in error.", nothing_to_report=True)
    done = put_forward(cast, other_reason="Booked in error.", nothing_to_report=True, note="The venue confirms it.")
    assert done.request.content.nil_sources == ["exchange"]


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
    reconcile(firm=[fill("O", "A", 1, "5", 2, venue="XLON"), {**unreadable, "venue": "XLON"}])
    reconcile(firm=[fill("P", "A", "many", "5", 2, venue="XLON")])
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


def test_a_later_bust_is_accepted_and_shows_as_a_change_until_it_is_signed_again(cast):
    clean_day()
    sign_off(cast)
    reconcile(exchange=[BUST])
    reconcile(firm=[BUST])
    assert states() == {"E1": "void", "B1": "void"}
    assert status() == "changed"
    assert changes() == ["Arrived: 2 busts (E1)."]
    assert sign_off(cast).status == "signed-off"
    assert finding() is None


@pytest.mark.parametrize("change", ["late fill", "withdrawal", "settings", "undo"])
def test_whatever_else_alters_the_day_shows_as_a_change(cast, change):
    load = reconcile(orders=[order("A", 100)], firm=TWINS, exchange=[fill("E1", "A", 10, "5", 1.1)])
    written_off = stories.decide(cast.operator, stories.price_break("B"), "write-off", reason="immaterial")
    sign_off(cast)
    {
        "late fill": lambda: reconcile(firm=[fill("E2", "A", 1, "5", 9)], exchange=[fill("E2", "A", 1, "5", 9)]),
        "withdrawal": lambda: withdraw(load),
        "settings": lambda: configure(venues={VENUE: {"window_multiple": 0}}),
        "undo": lambda: stories.undo(cast.operator, written_off),
    }[change]()
    settling.settle()
    assert status() == "changed"


def test_every_late_change_is_told_until_it_is_taken_back(cast):
    clean_day()
    sign_off(cast)
    late = [fill("E2", "A", 1, "5", 9)]
    loads = [reconcile(firm=late, exchange=late), reconcile(firm=[BUST], exchange=[BUST])]
    assert changes() == ["Arrived: 2 fills (E2).", "Arrived: 2 busts (E1)."]
    withdraw(*loads)
    assert status() == "signed-off"


def test_withdrawing_a_later_days_bust_changes_the_day_of_its_fill(cast):
    clean_day()
    busts = reconcile(firm=[BUST], exchange=[BUST])
    sign_off(cast)
    withdraw(busts)
    assert changes() == ["Withdrawn: 2 busts (E1)."]


def test_a_correction_of_a_correction_changes_the_day_of_the_first_fill(cast):
    clean_day()
    first = [fill("C1", "A", 10, "6", NEXT_WEEK, action="correct", ref_exec_id="E1")]
    second = [fill("C2", "A", 10, "7", NEXT_WEEK + 1, action="correct", ref_exec_id="C1")]
    reconcile(firm=first, exchange=first)
    sign_off(cast)
    reconcile(firm=second, exchange=second)
    assert changes() == ["Arrived: 2 corrections (C1)."]


def test_a_bust_of_a_later_fill_with_the_same_exec_id_leaves_it_signed(cast):
    clean_day()
    sign_off(cast)
    rows = [fill("E1", "Z", 10, "5", NEXT_WEEK - 5), {**BUST, "client_order_id": "Z"}]
    reconcile(orders=[order("Z", 100, NEXT_WEEK - 9)], firm=rows, exchange=rows)
    assert status() == "signed-off"


def test_files_that_are_withdrawn_and_loaded_again_leave_it_signed(cast):
    load = clean_day()
    sign_off(cast)
    withdraw(load)
    assert changes() == ["Withdrawn: 2 fills (E1)."]
    clean_day()
    assert status() == "signed-off"


def test_a_carried_exception_that_grows_changes_the_day(cast):
    reconcile(orders=[order("A", 100_000)], firm=TWINS, exchange=[*TWINS, fill("E2", "A", 20, "5", 60)])
    sign_off(cast, other_reason="Queried.")
    reconcile(exchange=[fill("E3", "A", 19_980, "5", 86400)])
    assert changes() == [f"Exception {Case.objects.get().id} has grown from 100.00 USD to 100,000.00 USD."]


def test_a_carried_exception_whose_multiplier_is_learnt_changes_the_day(cast):
    stories.price_break(qty=10)
    sign_off(cast, other_reason="Small.")
    configure(instruments={"ACME": {"type": "future", "multiplier": "1000"}})
    assert changes() == [f"Exception {Case.objects.get().id} has grown from 100.50 USD to 100,500.00 USD."]


def test_an_exception_that_grew_while_the_page_was_open_is_not_carried_unseen(cast):
    reconcile(orders=[order("A", 100_000)], firm=TWINS, exchange=[*TWINS, fill("E2", "A", 20, "5", 60)])
    seen = queries.head_seq()
    reconcile(exchange=[fill("E3", "A", 19_980, "5", 86400)])
    with pytest.raises(Conflict, match="has grown after"):
        put_forward(cast, {Case.objects.get().id: "Small."}, seen=seen)


def test_an_earlier_days_new_exception_changes_the_day(cast):
    clean_day()
    sign_off(cast)
    reconcile(orders=[order("Y", 100, -NEXT_WEEK)], exchange=[fill("Y1", "Y", 3, "5", 1 - NEXT_WEEK)])
    assert changes() == [
        f"Exception {Case.objects.get().id}, of an earlier day, is open at 15.00 USD, and was not carried forward."
    ]


def test_a_break_that_is_raised_and_written_off_since_changes_the_day(cast):
    reconcile(orders=[order("A", 100)], firm=TWINS, exchange=[fill("E1", "A", 10, "5", 1.1)])
    sign_off(cast)
    configure(venues={VENUE: {"window_multiple": 0}})
    stories.decide(cast.operator, Case.objects.get(), "write-off", reason="immaterial")
    assert changes() == [f"Exception {Case.objects.get().id} was raised, and then written off."]


def test_a_late_row_that_is_quarantined_changes_the_day(cast):
    clean_day()
    sign_off(cast)
    reconcile(exchange=[fill("Q", "A", "many", "5", NEXT_WEEK)])
    assert status() == "signed-off"
    reconcile(exchange=[fill("Q", "A", "many", "5", 2)])
    assert changes() == ["Quarantined: 1 row that may be of this day."]


def test_a_signed_day_keeps_its_page_when_a_change_of_zone_moves_its_fills(cast):
    clean_day()
    sign_off(cast)
    configure(venues={VENUE: {"timezone": "Pacific/Auckland"}})
    assert cast.compliance.client.get(f"/sign-off/{DAY}/{VENUE}/").status_code == 200
    assert [(day.day, day.status) for day in days.recent()[0]] == [(DAY + timedelta(1), "open"), (DAY, "signed-off")]


def test_a_day_that_moves_onto_unsigned_fills_has_changed(cast):
    rows = [*TWINS, fill("E2", "A", 10, "5", 11 * 3600)]
    reconcile(orders=[order("A", 100)], firm=rows, exchange=rows)
    sign_off(cast)
    configure(venues={VENUE: {"timezone": "America/New_York"}})
    assert status() == "changed"


def test_the_approver_sees_what_is_carried_and_signing_again_starts_from_the_same_reasons(cast):
    case, page = stories.price_break(), f"/sign-off/{DAY}/{VENUE}/"
    pending = put_forward(cast, {case.id: "The venue is checking."})
    shown = cast.second_supervisor.client.get(page)
    assert [(then.kind, then.value) for then, _ in shown.context["as_carried"]] == [(case.kind, case.value)]
    assert '<td class="num">1</td>' in cast.compliance.client.get("/sign-off/").text
    signing_off.approve(cast.second_supervisor.actor, pending.version)
    late = [fill("L1", "L", 1, "5", 9)]
    reconcile(orders=[order("L", 100)], firm=late, exchange=late)
    assert 'value="The venue is checking."' in cast.supervisor.client.get(page).text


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
        signing_off.approve(cast.second_supervisor.actor, pending.version)
    assert status() == "open"
    assert "Arrived: 2 busts (E1)." in proposals.one(pending.version, SignOffRequested).decision_note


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
    first_us, end_us = day_span_us(day, venue)
    offsets = [(trading_day(at_us, venue) - day).days for at_us in (first_us - 1, first_us, end_us - 1, end_us)]
    assert offsets == [-1, 0, 0, 1]
