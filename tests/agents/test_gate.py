"""Tries to get past the gate. The limit is generous throughout, so that only the guard in question is in the way."""

from datetime import timedelta
from functools import partial

import pytest
from msgspec.structs import replace

from access.operations.tokens import issue_token
from agents.domain.builtin import BuiltIn
from agents.models import Lease
from agents.operations import builtin, leases, tier
from escalation.domain.policy import Route
from escalation.models import Case
from escalation.operations import gate, handling, policy
from escalation.queries import policy as stored_policy
from journal import queries
from journal.errors import Forbidden
from tests.agents.stories import assert_with_a_person, damaged, holding, last_entry, said, set_policy, the_match, verbs
from tests.books import configure, fill, order, reconcile, states, store
from tests.escalation import stories as review
from tests.racing import at_once

pytestmark = pytest.mark.django_db

GENEROUS = {"unilateral": 20_000}


class Outside:
    """An agent with a token, which is the only agent there is."""

    def __init__(self, cast):
        self.api = cast.agent.api
        set_policy(GENEROUS, agents=("outside",))

    def lease(self, case):
        while (lease := self.api.post("/api/v1/agents/leases/").json()["lease"])["exception_id"] != case.id:
            pass
        return lease["id"]

    def propose(self, lease_id, proposal):
        return self.api.post(f"/api/v1/agents/leases/{lease_id}/proposal/", proposal)


@pytest.fixture
def outside(cast):
    return Outside(cast)


@pytest.fixture
def time_passes(monkeypatch):
    def advance(**span):
        later = queries.now() + timedelta(**span)
        monkeypatch.setattr(queries, "now", lambda: later)

    return advance


def held(case):
    assert_with_a_person(case, "suggested")
    return case.suggestion["held"]


def test_under_the_default_policy_nothing_closes_alone():
    stray, pair = damaged(qty=1)
    tier.run()
    assert held(stray) == held(pair) == "the policy lets no agent act alone in USD"


def test_a_verified_match_under_the_limit_closes_alone_and_is_on_the_log():
    set_policy({"unilateral": "1000.01"})
    stray, _ = damaged(qty=100)
    tier.run()
    assert not Case.objects.filter(status="open").exists()
    assert set(states().values()) == {"matched"}
    entry = last_entry(stray)
    assert (entry.actor, holding("X-ORD-1001").tier) == ("gate", "agent")
    assert entry.body["decision"]["basis"] == {"agent": "agent:built-in", "rules": ["alias"], "value": {"USD": "1000"}}
    assert review.faults() == []


def test_a_value_just_at_the_limit_is_left_to_a_person():
    set_policy({"unilateral": 1000})
    stray, _ = damaged(qty=100)
    tier.run()
    assert held(stray) == "its value is not under the limit of 1,000 USD"


@pytest.mark.parametrize("currency", ["EUR", "MXN", ""])
def test_a_currency_with_no_limit_is_left_to_a_person(currency):
    set_policy(GENEROUS)
    stray, _ = damaged(qty=1, currency=currency)
    tier.run()
    assert held(stray).startswith("the policy lets no agent act alone in")


def test_a_high_risk_delta_is_left_to_a_person():
    set_policy({**GENEROUS, "risk": 999})
    stray, _ = damaged(qty=100)
    tier.run()
    assert held(stray) == "its risk delta is not low"


def test_a_match_that_only_likeness_supports_is_left_to_a_person():
    set_policy(GENEROUS)
    stray, _ = damaged("ORD-1001")
    damaged("ORD-1002")
    tier.run()
    assert held(stray) == "another order would tie out too"


def test_a_rule_that_the_policy_does_not_trust_cannot_close_alone():
    set_policy(GENEROUS)
    firm, exchange = ([fill(side + n, n, qty, 10, 1) for n in "AB"] for side, qty in (("F", 100), ("X", 1)))
    reconcile(orders=[order(name, 500) for name in "AB"], firm=firm, exchange=exchange)
    tier.run()
    assert held(holding("FA")) == "the policy does not let the contract-size rule act alone"


def test_a_time_zone_that_only_one_fill_of_an_order_shows_proves_nothing():
    set_policy(GENEROUS)
    firm = [fill("F1", "A", 100, 10, 1), fill("F2", "A", 100, 10, 9)]
    reconcile(orders=[order("A", 500)], firm=firm, exchange=[firm[0], fill("X2", "A", 100, 10, 3609)])
    tier.run()
    assert held(holding("F2")) == "the order's other fills tie out as they are written"


def test_a_fill_that_is_still_waiting_may_be_a_rival():
    set_policy(GENEROUS)
    stray, _ = damaged()
    configure(sources=[{"delivery": "live", "live_allowance_s": 3600}])
    reconcile(orders=[order("B", 100)], firm=[fill("F-B", "B", 100, "10.00", 1)], live=True)
    tier.run()
    assert held(stray) == "fills beside it are still waiting, and one may be a rival"


def test_a_fill_that_is_stored_but_not_folded_may_be_a_rival():
    set_policy(GENEROUS)
    stray, _ = damaged()
    store(exchange=[fill("X9", "", 100, "10.00", 1)])
    tier.run()
    assert held(stray) == "fills beside it are still waiting, and one may be a rival"


def test_the_daily_cap_bounds_the_total_and_starts_again_tomorrow(time_passes):
    set_policy({**GENEROUS, "unilateral_daily": 2000})
    strays = [damaged(f"ORD-{n}", at=n)[0] for n in (100, 200, 300)]
    tier.run()
    assert held(strays[2]) == "it would pass today's cap of 2,000 USD"
    assert Case.objects.filter(resolution="linked").count() == 2
    later, _ = damaged("ORD-400", qty=1, at=400)
    tier.run()
    assert held(later) == "it would pass today's cap of 2,000 USD"
    time_passes(days=1)
    damaged("ORD-500", at=500)
    tier.run()
    assert holding("X-ORD-500").resolution == "linked"


def test_workers_on_different_venues_share_one_cap(transactional_db):
    set_policy({**GENEROUS, "unilateral_daily": 1500})
    batches = [[case.id for case in damaged(f"ORD-{venue}", venue=venue)] for venue in ("V1", "V2", "V3")]

    at_once(*(partial(builtin.answer, case_ids) for case_ids in batches))
    assert Case.objects.filter(resolution="linked").count() == 1


def test_the_supervisors_switch_stops_all_unilateral_action(cast):
    set_policy(GENEROUS)
    with pytest.raises(Forbidden):
        gate.switch(cast.operator.actor, stopped=True)
    assert cast.supervisor.api.put("/api/v1/agents/autonomy/", {"stopped": True}).json()["stopped"]
    stray, _ = damaged()
    tier.run()
    assert held(stray) == "a supervisor has stopped all unilateral action"
    gate.switch(cast.supervisor.actor, stopped=False)
    damaged("ORD-2002", at=500)
    tier.run()
    assert holding("X-ORD-2002").status == "resolved"


def test_what_a_person_has_claimed_is_not_closed_under_them(cast):
    set_policy(GENEROUS)
    stray, pair = damaged()
    handling.claim(cast.operator.actor, [pair.id])
    tier.run()
    assert held(stray) == "it is already with a person"


def test_what_a_person_has_undone_is_not_closed_again(cast):
    set_policy(GENEROUS)
    damaged()
    tier.run()
    review.undo(cast.operator, holding("X-ORD-1001"))
    tier.run()
    assert set(Case.objects.values_list("status", "tier")) == {("open", "human")}
    # New facts give the agent another turn.
    firm, exchange = (
        [fill(exec_id, name, 5, "10.00", 2)] for exec_id, name in (("F2", "ORD-1001"), ("X2", "GW-ORD-1001"))
    )
    reconcile(firm=firm, exchange=exchange)
    tier.run()
    assert held(holding("X-ORD-1001")) == "it is already with a person"


def test_the_routing_table_can_keep_a_class_from_the_agents():
    routes = (Route(name="strays", classes=("unknown-key",), tier="human"), Route(name="the rest", tier="agent"))
    set_policy(GENEROUS, routes=routes)
    stray, pair = damaged()
    assert [(case.tier, case.route) for case in (stray, pair)] == [("human", "strays"), ("agent", "the rest")]
    tier.run()
    assert held(pair) == "it is already with a person"


def test_no_table_sends_an_over_fill_to_an_agent(outside):
    routes = (Route(name="all", classes=("over-fill",), tier="agent"),)
    policy.change(replace(stored_policy.in_force(), routes=routes), "system")
    case = review.over_fill()
    assert outside.api.post("/api/v1/agents/leases/").json() == {"lease": None}
    assert_with_a_person(case, "raised")


def test_an_over_filled_order_is_never_tied_out_alone():
    set_policy(GENEROUS)
    firm, exchange = [fill("F", "ORD-1", 120, 10, 1)], [fill("X", "ORD_1", 120, 10, 1)]
    reconcile(orders=[order("ORD-1", 100)], firm=firm, exchange=exchange)
    tier.run()
    assert held(holding("X")) == "something else is wrong with the order"


def test_an_over_fill_beside_an_encoding_keeps_it_from_closing_alone():
    set_policy(GENEROUS)
    reconcile(orders=[order("A", 100)], firm=[fill("F", "A", 120, 10, 1)], exchange=[fill("X", "A", 120, 10, 3601)])
    tier.run()
    assert held(holding("X")) == "the order is also over-filled"


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"action": "resolve"}, "Invalid enum value"),
        ({"verified": True}, "unknown field"),
        ({"fill_ids": [10**30]}, "not in question here"),
        ({"fill_ids": []}, "cites none"),
        ({"position": "100"}, "arithmetic is wrong"),
        ({"cash": "NaN"}, "must be numbers"),
        ({"alternatives": [999]}, "not in the case file"),
        ({"reason": "x" * 2001}, "length"),
    ],
)
def test_a_malformed_or_false_proposal_is_refused(outside, change, why):
    stray, pair = damaged()
    response = outside.propose(outside.lease(stray), the_match(stray, pair) | change)
    assert (response.status_code, why in response.json()["detail"]) == (400, True)
    assert_with_a_person(stray, "proposal-refused")
    assert stray.suggestion is None


def test_fills_from_another_case_are_refused(outside):
    stray, _ = damaged("ORD-1")
    _, elsewhere = damaged("ORD-2", at=500, symbol="BOLT")
    assert "do not tie out" in outside.propose(outside.lease(stray), the_match(stray, elsewhere)).json()["detail"]
    assert_with_a_person(stray, "proposal-refused")


def test_fills_that_only_an_over_fill_names_are_refused(outside):
    stray, _ = damaged("ORD-1")
    answer = the_match(stray, review.over_fill())
    assert "not in question here" in outside.propose(outside.lease(stray), answer).json()["detail"]


def test_a_stray_that_does_not_tie_out_is_refused(outside):
    stray, pair = review.damaged_id(price="10.01")
    assert "do not tie out" in outside.propose(outside.lease(stray), the_match(stray, pair)).json()["detail"]
    assert_with_a_person(stray, "proposal-refused")


def test_sides_that_do_not_add_up_are_no_match(outside):
    case = review.price_break()
    assert "do not add up" in outside.propose(outside.lease(case), the_match(case)).json()["detail"]
    assert_with_a_person(case, "proposal-refused")


def test_a_match_is_not_open_to_a_fill_with_nothing_to_pair(outside):
    case = review.unbooked()
    assert "not open to this exception" in outside.propose(outside.lease(case), the_match(case)).json()["detail"]


def test_a_match_that_no_rule_explains_is_shown_as_unproved(outside):
    reconcile(orders=[order("A", 500)], firm=[fill("F", "A", 100, 10, 1)], exchange=[fill("X", "A", 100, 10, 95)])
    assert outside.propose(outside.lease(holding("F")), the_match(holding("F"))).status_code == 200
    assert held(holding("F")) == "no named rule explains the difference"


def test_a_break_with_the_wrong_cash_is_refused(outside):
    case = review.price_break()
    proposal = the_match(case, action="suggest-break", position="0", cash="5")
    assert "the cash -5" in outside.propose(outside.lease(case), proposal).json()["detail"]
    assert_with_a_person(case, "proposal-refused")


def test_a_replayed_proposal_is_refused_and_logged_once(outside):
    stray, pair = damaged(qty=5000)
    lease = outside.lease(stray)
    assert [outside.propose(lease, the_match(stray, pair)).status_code for _ in range(3)] == [200, 409, 409]
    assert verbs(stray) == ["raised", "suggested", "proposal-refused"]
    assert_with_a_person(stray, "proposal-refused")


def test_a_late_proposal_is_refused(outside, time_passes):
    stray, pair = damaged()
    lease = outside.lease(stray)
    time_passes(minutes=3)
    assert outside.api.get(f"/api/v1/agents/leases/{lease}/").status_code == 409
    assert "expired" in outside.propose(lease, the_match(stray, pair)).json()["detail"]
    assert_with_a_person(stray, "proposal-refused")


def test_a_proposal_on_facts_that_have_changed_is_refused(outside):
    stray, pair = damaged()
    lease = outside.lease(stray)
    reconcile(exchange=[fill("X9", "GW-ORD-1001", 5, "10.00", 2)])
    assert outside.propose(lease, the_match(stray, pair)).status_code == 409
    assert_with_a_person(stray, "proposal-refused")


def test_a_lease_is_one_agents_alone(outside, cast):
    case = review.unbooked()
    lease = outside.lease(case)
    headers = {"Authorization": f"Bearer {issue_token(cast.supervisor.actor, 'other', 'agent')[1]}"}
    client = type(outside.api)(headers=headers)
    assert client.post("/api/v1/agents/leases/").json() == {"lease": None}
    assert client.get(f"/api/v1/agents/leases/{lease}/").status_code == 404
    assert client.post(f"/api/v1/agents/leases/{lease}/proposal/", the_match(case)).status_code == 404


def test_an_agent_that_never_answers_its_lease_loses_the_exception(outside, time_passes):
    case = review.unbooked()
    outside.lease(case)
    time_passes(minutes=3)
    leases.hand_over_overdue()
    assert_with_a_person(case, "agent-timed-out")
    assert Lease.objects.get().state == "expired"


def test_an_exception_that_no_agent_takes_goes_to_a_person_at_its_deadline(outside, time_passes):
    case = review.unbooked()
    leases.hand_over_overdue()
    assert verbs(case) == ["raised"]
    time_passes(minutes=6)
    leases.hand_over_overdue()
    assert_with_a_person(case, "agent-timed-out")


def test_new_facts_buy_the_agents_no_more_time(outside):
    case = review.unbooked()
    reconcile(exchange=[fill("X9", "U", 5, "10.00", 2)])
    assert (verbs(case)[-1], holding("X9").agent_due_at) == ("revised", case.agent_due_at)


def test_an_agent_that_crashes_on_one_exception_still_answers_the_others(monkeypatch):
    broken, sound = review.unbooked(), review.price_break()
    answer = BuiltIn.__call__
    monkeypatch.setattr(BuiltIn, "__call__", lambda self, file: 1 / 0 if file.id == broken.id else answer(self, file))
    tier.run()
    assert_with_a_person(broken, "agent-failed")
    assert said(sound) == "suggest-break"


def test_what_the_built_in_agent_escalates_goes_on_to_an_outside_one(cast):
    api = cast.agent.api
    stray, pair = review.damaged_id(price="10.01")
    plain = review.unbooked()
    tier.run()
    assert [Case.objects.get(id=case.id).awaits for case in (stray, pair, plain)] == ["outside", "outside", None]
    lease = api.post("/api/v1/agents/leases/").json()["lease"]
    assert "resembles" in api.get(f"/api/v1/agents/leases/{lease['id']}/").json()["earlier_answer"]
