"""What people do with suggestions, and what Tieout learns from that."""

import pytest

from agents.operations import drafts, suggestions, tier
from agents.queries import drafts as stored_drafts
from escalation.models import Case
from escalation.operations import changes, settling
from journal.errors import Conflict
from tests.agents.stories import damaged, holding, said, set_policy
from tests.books import exceptions, fill, order, reconcile, states
from tests.escalation import stories as review

pytestmark = pytest.mark.django_db


def confirm(member, exec_id):
    tier.run()
    case = holding(exec_id)
    return suggestions.confirm(member.actor, case.id, case.version)


def differing(name, at, firm=None, exchange=None, **terms):
    """An order of one fill a side, or of two on the firm's."""
    plain = {"qty": 100, "price": "10.00", "at": at, **terms}
    ours = [fill(f"F{'+' * n}-{name}", name, **plain | change) for n, change in enumerate(firm or [{}])]
    reconcile(orders=[order(name, 10**6, **terms)], firm=ours, exchange=[fill(f"X-{name}", name, **plain | exchange)])


@pytest.mark.parametrize("exec_id", ["X-ORD-1001", "F-ORD-1001"])
def test_confirming_on_either_exception_settles_both(cast, exec_id):
    damaged()
    confirm(cast.operator, exec_id)
    assert (exceptions(), set(states().values()), review.faults()) == ([], {"matched"}, [])


def test_several_strays_of_one_order_are_confirmed_in_one_decision(cast):
    legs = [fill(f"X{n}", "", 100, "10.00", n) for n in (1, 2)]
    reconcile(orders=[order("A", 200)], firm=[fill("F", "A", 200, "10.00", 2)], exchange=legs)
    confirm(cast.operator, "X2")
    assert (exceptions(), review.faults()) == ([], [])


def test_confirming_a_large_match_still_needs_a_second_person(cast):
    damaged(qty=30_000)
    proposed = confirm(cast.operator, "F-ORD-1001")
    assert len(exceptions()) == 2
    review.approve(cast.supervisor, proposed)
    assert exceptions() == []


def test_a_confirmed_break_stays_open(cast):
    review.unbooked()
    case = confirm(cast.operator, "X-U")
    assert (case.status, case.break_reason) == ("open", "not-booked")


def test_a_suggestion_falls_when_the_other_exception_moves_on(cast):
    damaged()
    tier.run()
    review.decide(cast.operator, holding("X-ORD-1001"), "write-off", reason="test-trade")
    with pytest.raises(Conflict, match="has changed since you saw it: written off by operator"):
        confirm(cast.operator, "F-ORD-1001")


def test_nobody_confirms_a_suggestion_that_they_have_not_seen(cast):
    _, unseen = damaged()
    tier.run()
    response = cast.operator.api.post(
        f"/api/v1/exceptions/{unseen.id}/suggestion/confirm/", {"version": unseen.version}
    )
    assert (response.status_code, len(exceptions())) == (409, 2)


def test_the_scorecard_counts_what_became_of_each_answer(cast):
    set_policy({"unilateral": 50})
    for n, qty in enumerate([1, 100, 100, 100, 100], 1):
        damaged(f"ORD-{n}", qty=qty, at=100 * n)
    review.unregistered()
    confirm(cast.operator, "X-ORD-2")
    rejected = holding("F-ORD-3")
    cast.operator.api.post(f"/api/v1/exceptions/{rejected.id}/suggestion/reject/", {"version": rejected.version})
    assert [said(holding(f"{side}-ORD-3")) for side in "FX"] == [None, None]
    review.decide(cast.operator, holding("X-ORD-4"), "write-off", reason="test-trade")

    rows = cast.compliance.api.get("/api/v1/agents/scorecard/").json()
    names = ("closed_alone", "confirmed", "rejected", "undecided", "escalated")
    assert [sum(row[name] for row in rows) for name in names] == [1, 1, 2, 1, 2]
    assert {row["agent"] for row in rows} == {"agent:built-in"}
    assert any(row["seconds_to_decision"] for row in rows)


HABITS = {
    "adds the prefix GW.1- to order ids": lambda name, at: damaged(name, f"GW.1-{name}", at=at),
    "drops the prefix ORD- from order ids": lambda name, at: damaged(name, name[4:], at=at),
    "writes _ for - in order ids": lambda name, at: damaged(name, name.replace("-", "_"), at=at),
    "writes ACME.N for ACME": lambda name, at: differing(name, at, exchange={"symbol": "ACME.N"}),
    "counts ACME in units of 100": lambda name, at: differing(name, at, exchange={"qty": 1}),
    "quotes ACME in hundredths": lambda name, at: differing(name, at, exchange={"price": "1000"}, currency="GBP"),
    "rounds its averages to 2 decimals": lambda name, at: differing(
        name, at, [{"price": "10.01"}, {"price": "10.02", "qty": 200}], {"qty": 300, "price": "10.02"}
    ),
}


@pytest.mark.parametrize("habit", HABITS)
def test_a_pattern_that_people_keep_confirming_becomes_a_rule_and_stops_coming(cast, habit):
    for n in range(1, 5):
        HABITS[habit](f"ORD-{n}00", 100 * n)
    for n in (1, 2):
        confirm(cast.operator, f"X-ORD-{n}00")
    assert stored_drafts.drafts() == []
    confirm(cast.operator, "X-ORD-300")
    (draft,) = stored_drafts.drafts()
    assert draft.habit.text == habit

    rehearsal = stored_drafts.rehearse(draft.habit.id)
    assert {case.id for case in rehearsal.closes} == set(
        Case.objects.filter(status="open").values_list("id", flat=True)
    )
    assert (len(rehearsal.repeats), rehearsal.contradicts) == (3, [])
    proposal = drafts.propose(cast.operator.actor, draft.habit.id)
    assert exceptions()
    changes.approve(cast.supervisor.actor, proposal.id)
    settling.settle()
    assert (exceptions(), stored_drafts.drafts(), review.faults()) == ([], [], [])


def test_a_learned_id_rule_leaves_right_ids_alone(cast):
    for n in range(1, 4):
        damaged(f"ORD-{n}00", f"{n}00", at=100 * n)
        confirm(cast.operator, f"X-ORD-{n}00")
    proposal = drafts.propose(cast.operator.actor, stored_drafts.drafts()[0].habit.id)
    changes.approve(cast.supervisor.actor, proposal.id)
    raised = Case.objects.count()
    firm = [fill("F8", "ORD-8", 1, 10, 800), fill("F9", "ORD-9", 1, 10, 900)]
    exchange = [fill("X8", "8", 1, 10, 800), fill("X9", "ORD-9", 1, 10, 900)]
    reconcile(orders=[order("ORD-8", 1), order("ORD-9", 1)], firm=firm, exchange=exchange)
    assert Case.objects.count() == raised


def test_a_draft_shows_the_past_decisions_that_it_would_contradict(cast):
    for n in range(1, 6):
        damaged(f"ORD-{n}00", at=100 * n)
    for n in range(1, 4):
        confirm(cast.operator, f"X-ORD-{n}00")
    called_a_break = review.decide(cast.operator, holding("X-ORD-400"), "confirm-break", reason="not-ours")
    sent_elsewhere = review.decide(cast.operator, holding("X-ORD-500"), "link", key=holding("F-ORD-100").key)

    (listed,) = cast.operator.api.get("/api/v1/agents/rules/").json()
    contradicts = cast.operator.api.get(f"/api/v1/agents/rules/{listed['id']}/").json()["contradicts"]
    assert sorted(map(int, contradicts)) == [called_a_break.id, sent_elsewhere.id]
    assert cast.operator.api.post(f"/api/v1/agents/rules/{listed['id']}/").status_code == 201
    assert cast.operator.api.post(f"/api/v1/agents/rules/{listed['id']}/").status_code == 409
