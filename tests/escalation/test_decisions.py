from decimal import Decimal

import pytest

from escalation.domain.decisions import Decision, NewOrder
from escalation.models import Case
from escalation.operations import decisions, settling
from escalation.queries import history, risk
from journal.errors import Refused
from tests.books import exceptions, fill, order, reconcile, states
from tests.escalation import stories
from tests.escalation.stories import approve, decide, open_case, undo


@pytest.fixture(autouse=True)
def _caches_equal_a_replay(db):
    yield
    assert stories.faults() == []
    before = states(), exceptions()
    settling.rebuild()
    assert (states(), exceptions()) == before


def test_a_match_by_hand_closes_the_fills_and_records_the_difference(cast):
    case = decide(cast.operator, stories.price_break(), "match", reason="rounding")
    assert (case.status, case.resolution) == ("resolved", "matched")
    assert states() == {"F-A": "closed", "X-A": "closed"}
    assert history.of_case(case.id).last().body["difference"] == {"position": "0", "cash": "-5"}


def test_a_match_that_leaves_a_difference_needs_a_reason_code(cast):
    with pytest.raises(Refused, match="needs a reason code"):
        decide(cast.operator, stories.price_break(), "match")


def test_a_match_needs_both_sides_and_only_the_fills_in_question(cast):
    lone, other = stories.unbooked(), stories.price_break()
    with pytest.raises(Refused, match="both sides"):
        decide(cast.operator, lone, "match", reason="rounding")
    with pytest.raises(Refused, match="not one of the fills"):
        decide(cast.operator, lone, "match", reason="rounding", fill_ids=(*lone.fill_ids, *other.firm_fill_ids))


def test_matching_some_fills_leaves_the_exception_open_with_the_rest(cast):
    stories.price_break()
    reconcile(exchange=[fill("X-2", "A", 7, "10.00", 60)])
    case = open_case()
    pair = (*case.firm_fill_ids, case.exchange_fill_ids[0])
    case = decide(cast.operator, case, "match", reason="rounding", fill_ids=pair)
    assert (case.status, case.exchange_exec_ids, case.firm_exec_ids) == ("open", ["X-2"], [])
    assert undo(cast.operator, case).exchange_exec_ids == ["X-A", "X-2"]


@pytest.mark.parametrize("from_the_order", [False, True])
def test_a_match_across_an_unknown_key_is_one_decision_on_both_exceptions(cast, from_the_order):
    stray, lost = stories.damaged_id(price="10.01")
    own, other = (lost, stray) if from_the_order else (stray, lost)
    made = Decision("match", reason="wrong-identifier", with_ids=(other.id,))
    decisions.decide(cast.operator.actor, own.id, max(stray.version, lost.version), made)
    assert list(Case.objects.values_list("resolution", flat=True)) == ["matched", "matched"]
    assert set(states().values()) == {"closed"}

    undo(cast.operator, Case.objects.get(id=other.id))
    assert set(Case.objects.values_list("id", "status")) == {(stray.id, "open"), (lost.id, "open")}


@pytest.mark.parametrize(("alias", "later"), [(True, []), (False, ["missing-pair", "unknown-key"])])
def test_attached_fills_tie_out_by_rule_and_an_alias_covers_later_ones(cast, alias, later):
    stray, lost = stories.damaged_id()
    decide(cast.operator, stray, "link", key=lost.key, alias=alias)
    assert (exceptions(), set(states().values())) == ([], {"matched"})
    reconcile(firm=[fill("F-78", "ORD-77", 5, "10.00", 9)], exchange=[fill("X-78", "D-77", 5, "10.00", 9)])
    assert [found.split()[0] for found in exceptions()] == later


def test_fills_cannot_be_attached_to_an_order_that_does_not_exist(cast):
    with pytest.raises(Refused, match="no order with the key"):
        decide(cast.operator, stories.damaged_id()[0], "link", key="nothing")


def test_registering_the_missing_order_ties_out_both_sides_and_can_be_undone(cast):
    case = decide(cast.operator, stories.unregistered(), "register-order", order=NewOrder("N", Decimal(100)))
    assert (case.resolution, exceptions(), set(states().values())) == ("order-registered", [], {"matched"})
    assert undo(cast.operator, case).status == "open"
    assert exceptions() == ["unknown-key unregistered"] * 2


def test_an_order_registered_too_small_is_over_filled(cast):
    decide(cast.operator, stories.unregistered(), "register-order", order=NewOrder("N", Decimal(60)))
    assert exceptions() == ["over-fill trading-system exchange"]


def test_an_order_that_exists_is_not_registered_again(cast):
    with pytest.raises(Refused, match="already has an order"):
        decide(cast.operator, stories.damaged_id()[0], "register-order", order=NewOrder("ORD-77", Decimal(100)))


def test_a_confirmed_break_keeps_its_risk_until_the_booking_comes(cast):
    case = decide(cast.operator, stories.unbooked(), "confirm-break", reason="not-booked")
    assert (case.status, case.break_reason) == ("open", "not-booked")
    assert risk.state()[0]["gross_value"] == 1000
    reconcile(firm=[fill("F-U", "U", 100, "10.00", 1)])
    assert risk.state() == []


def test_a_late_booking_remedies_a_confirmed_break_without_a_second_person(cast):
    confirmed = decide(cast.operator, stories.unbooked(), "confirm-break", reason="not-booked")
    reconcile(firm=[fill("F-U", "U", 100, "10.00", 7200)])
    case = open_case(break_reason="not-booked", causes=["time"], due_at=confirmed.due_at)
    assert decide(cast.operator, case, "match", reason="late-booking").status == "resolved"


def test_a_confirmed_break_does_not_hide_a_further_one(cast):
    decide(cast.operator, stories.unbooked(), "confirm-break", reason="not-booked")
    reconcile(exchange=[fill("X-2", "U", 500, "10.00", 60)])
    assert open_case().break_reason is None


def test_writing_off_a_confirmed_break_needs_approval_however_small(cast):
    case = decide(cast.operator, stories.unbooked(), "confirm-break", reason="not-booked")
    case = decide(cast.operator, case, "write-off", reason="immaterial")
    assert case.status == "open"
    assert approve(cast.supervisor, case).resolution == "written-off"


def test_a_bust_after_a_match_by_hand_raises_an_exception_that_points_back(cast):
    case = decide(cast.operator, stories.price_break(), "match", reason="rounding")
    reconcile(exchange=[fill("B", "A", 100, "10.05", 90, action="bust", ref_exec_id="X-A")])
    assert open_case().previous_id == case.id


def test_writing_off_what_one_source_lacks_does_not_strand_the_other_source(cast):
    reconcile(orders=[order("A", 500)], firm=[fill("F1", "A", 100, "10", 1), fill("F2", "A", 50, "10", 9)])
    reconcile(source="copy", exchange=[fill("C1", "A", 100, "10", 1), fill("C2", "A", 50, "10", 9)])
    reconcile(source="statement", exchange=[fill("S1", "A", 100, "10", 1)])
    decide(cast.operator, open_case(), "write-off", reason="corrected-elsewhere")
    assert exceptions() == []


def test_undoing_reopens_the_same_exception_once(cast):
    raised = stories.price_break()
    case = undo(cast.operator, decide(cast.operator, raised, "write-off", reason="immaterial"))
    assert (case.id, case.status, case.resolution, case.resolved_at) == (raised.id, "open", None, None)
    assert set(states().values()) == {"exception"}
    with pytest.raises(Refused, match="no decision to undo"):
        undo(cast.operator, case)


def test_undone_fills_join_the_exception_that_took_their_place(cast):
    case = decide(cast.operator, stories.unbooked(), "write-off", reason="immaterial")
    reconcile(exchange=[fill("X-2", "U", 5, "10.00", 60)])
    assert undo(cast.operator, case).resolution == "undone"
    assert open_case().exchange_exec_ids == ["X-U", "X-2"]


def test_undoing_a_write_off_whose_order_has_since_come_leaves_no_unknown_key(cast):
    reconcile(exchange=[fill("X", "N", 100, "10.00", 1)])
    case = decide(cast.operator, open_case("unknown-key"), "write-off", reason="test-trade")
    reconcile(orders=[order("N", 100)])
    undo(cast.operator, case)
    assert exceptions() == ["missing-pair no-firm-fill"]


def test_an_over_fill_is_only_closed_as_one_and_undoing_brings_it_back(cast):
    case = stories.over_fill()
    with pytest.raises(Refused, match="only be closed or escalated"):
        decide(cast.operator, case, "write-off", reason="immaterial")
    case = approve(cast.second_operator, decide(cast.operator, case, "close-over-fill", reason="unwound"))
    assert exceptions() == []
    assert undo(cast.operator, case).status == "open"
