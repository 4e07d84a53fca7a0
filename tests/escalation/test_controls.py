from functools import partial
from threading import Barrier

import pytest

from access.domain.roles import SYSTEM
from escalation.domain.decisions import Decision
from escalation.domain.policy import Policy
from escalation.models import Case
from escalation.operations import decisions, handling, policy
from escalation.operations.deciding.acting import Stale
from escalation.queries import history
from journal import queries
from journal.errors import Conflict, Forbidden, Refused
from tests.books import fill, reconcile, states, store
from tests.escalation import stories
from tests.escalation.stories import approve, decide, open_case, undo
from tests.racing import at_once

WRITE_OFF = Decision("write-off", reason="immaterial")


def write_off(member, case):
    return decisions.decide(member.actor, case.id, case.version, WRITE_OFF)


@pytest.mark.parametrize("role", ["compliance", "agent", "feed"])
def test_only_the_desk_works_on_exceptions(cast, role):
    case, actor = stories.price_break(), cast[role].actor
    for attempt in (
        lambda: write_off(cast[role], case),
        lambda: handling.claim(actor, [case.id]),
        lambda: handling.comment(actor, [case.id], "Seen."),
        lambda: handling.assign(actor, [case.id], cast.operator.name),
        lambda: approve(cast[role], case),
        lambda: undo(cast[role], case),
    ):
        with pytest.raises(Forbidden):
            attempt()


def test_a_large_decision_changes_nothing_until_a_different_person_approves(cast):
    case = write_off(cast.operator, stories.large_break())
    assert (case.status, set(states().values())) == ("open", {"exception"})
    with pytest.raises(Forbidden, match="second, different person"):
        approve(cast.operator, case)
    with pytest.raises(Conflict, match="awaits approval"):
        write_off(cast.supervisor, case)
    case = approve(cast.supervisor, case)
    told = history.of_case(case.id).last().body
    assert (case.status, told["proposed_by"], told["approved_by"]) == ("resolved", "operator", "supervisor")


def test_a_value_just_at_the_threshold_needs_no_second_person(cast):
    reconcile(exchange=[fill("1", "AT", 25_000, "10", 1), fill("2", "ABOVE", 25_000, "10.0001", 1)])
    assert write_off(cast.operator, open_case("unknown-key", unknown_id="AT")).status == "resolved"
    assert write_off(cast.operator, open_case("unknown-key", unknown_id="ABOVE")).status == "open"


def test_a_currency_with_no_threshold_always_needs_a_second_person(cast):
    assert "no threshold for XAU" in write_off(cast.operator, stories.price_break(currency="XAU")).proposal["why"]


def test_a_one_person_desk_decides_alone_and_the_log_says_so(cast):
    policy.change(Policy(second_person=False), "supervisor")
    case = decide(cast.operator, stories.over_fill(), "close-over-fill", reason="accepted")
    assert case.status == "resolved"
    assert history.of_case(case.id).last().body["one_person_desk"]


def test_a_program_cannot_be_one_of_the_two_people(cast):
    case = stories.large_break()
    with pytest.raises(Forbidden, match="two people"):
        decisions.decide(SYSTEM, case.id, case.version, WRITE_OFF)
    case = write_off(cast.operator, case)
    with pytest.raises(Forbidden):
        decisions.approve(SYSTEM, [case.id], case.version).single()


def test_a_rejection_needs_a_note_and_returns_the_exception_to_its_queue(cast):
    case = write_off(cast.operator, stories.large_break())
    with pytest.raises(Refused, match="needs a note"):
        decisions.reject(cast.supervisor.actor, [case.id], case.version).single()
    case = decisions.reject(cast.supervisor.actor, [case.id], case.version, "Ask the venue.").single()
    assert (case.status, case.proposal) == ("open", None)


def test_a_late_fill_cancels_a_proposal(cast):
    write_off(cast.operator, stories.large_break())
    reconcile(exchange=[fill("X-2", "L", 5, "10.00", 60)])
    with pytest.raises(Conflict, match="No decision"):
        approve(cast.supervisor, open_case())


def test_a_proposed_match_holds_its_other_exception_and_notices_when_that_changes(cast):
    stray, lost = stories.damaged_id(qty=30_000)
    stray = decisions.decide(cast.operator.actor, stray.id, queries.head().seq, Decision("match", with_ids=(lost.id,)))
    with pytest.raises(Conflict, match="awaits approval"):
        write_off(cast.operator, lost)
    reconcile(firm=[fill("F-78", "ORD-77", 5, "10.00", 60)])
    with pytest.raises(Stale, match=f"Exception {lost.id} has changed"):
        approve(cast.supervisor, stray)


def test_a_fill_that_is_stored_but_not_yet_folded_makes_a_decision_stale(cast):
    seen = stories.price_break()
    store(exchange=[fill("X-2", "A", 5, "10.00", 60)])
    with pytest.raises(Stale, match="revised by system"):
        write_off(cast.operator, seen)
    assert open_case().exchange_exec_ids == ["X-A", "X-2"]


def test_a_comment_does_not_make_a_decision_stale(cast):
    seen = stories.price_break()
    handling.comment(cast.second_operator.actor, [seen.id], "The venue has been asked.").single()
    assert write_off(cast.operator, seen).status == "resolved"


def test_a_version_from_the_future_is_refused(cast):
    with pytest.raises(Refused, match="no version"):
        decisions.decide(cast.operator.actor, stories.price_break().id, 10**9, WRITE_OFF)


def test_two_people_racing_yield_one_decision(transactional_db, cast):
    case, members, start = stories.price_break(), [cast.operator, cast.second_operator], Barrier(2)

    def race(member):
        start.wait()
        try:
            return write_off(member, case).resolution
        except Stale:
            return "stale"

    assert sorted(at_once(*(partial(race, member) for member in members))) == ["stale", "written-off"]
    assert history.of_case(case.id).count() == 2


def test_a_claim_keeps_others_off_until_it_is_taken_over(cast):
    case = handling.claim(cast.operator.actor, [stories.price_break().id]).single()
    with pytest.raises(Conflict, match="operator holds"):
        handling.claim(cast.second_operator.actor, [case.id]).single()
    with pytest.raises(Conflict, match="operator holds"):
        write_off(cast.second_operator, case)
    handling.assign(cast.second_operator.actor, [case.id], "second-operator").single()
    assert write_off(cast.second_operator, case).status == "resolved"


def test_a_claim_expires(cast):
    policy.change(Policy(claim_minutes=1e-7), "supervisor")
    case = handling.claim(cast.operator.actor, [stories.price_break().id]).single()
    assert handling.claim(cast.second_operator.actor, [case.id]).single().owner == "second-operator"


def test_work_is_only_assigned_to_those_who_may_do_it(cast):
    with pytest.raises(Refused, match="No operator or supervisor"):
        handling.assign(cast.operator.actor, [stories.price_break().id], cast.compliance.name)


def test_only_a_supervisor_decides_what_was_escalated(cast):
    case = decide(cast.operator, stories.price_break(), "escalate", note="The venue disputes it.")
    with pytest.raises(Forbidden):
        write_off(cast.second_operator, case)
    with pytest.raises(Forbidden):
        undo(cast.second_operator, case)
    assert write_off(cast.supervisor, case).status == "resolved"


def test_a_bulk_decision_checks_the_policy_item_by_item_and_its_preview_changes_nothing(cast):
    small, large, held = stories.price_break("S"), stories.large_break(), stories.price_break("H")
    excess = stories.over_fill()
    handling.claim(cast.second_operator.actor, [held.id])
    wanted = dict.fromkeys([small.id, large.id, held.id, excess.id, 10**6], WRITE_OFF)
    actor, version = cast.operator.actor, queries.head().seq
    for preview in (True, False):
        assert queries.head().seq == version
        report = decisions.decide_each(actor, wanted, version, preview=preview)
        assert [case.id for case in report.done] == [small.id]
        assert [case.id for case, _ in report.proposed] == [large.id]
        assert list(report.refused) == [held.id, excess.id, 10**6]
    assert Case.objects.get(status="resolved").id == small.id
    assert stories.faults() == []
