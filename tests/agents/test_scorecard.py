"""From an agent's answer, through the exception's page, to the scorecard."""

import pytest

from agents.operations import scorecard, tier
from agents.queries.scorecard import rows
from journal import queries
from tests.agents.stories import damaged, holding, set_policy, the_match
from tests.books import configure, exceptions, fill, reconcile
from tests.escalation import stories as review

REASON = "One <b>trade</b>, under a gateway's id."


def scores(cast):
    shown = cast.compliance.client.get("/agents/").context["rows"]
    return {
        (row["agent"], outcome): count
        for row in shown
        for outcome, count in row.items()
        if isinstance(count, int) and count
    }


@pytest.fixture(params=["model", "outside"])
def suggest(request, transactional_db, cast):
    """Has that kind of agent give an answer, and returns the agent's name."""
    provider = request.getfixturevalue("provider") if request.param == "model" else None
    api = cast.agent.api
    set_policy(agents=(request.param,))

    def answer(proposal):
        if provider:
            provider.answers(proposal)
            tier.run()
            return "model:local:small"
        lease = api.post("/api/v1/agents/leases/").json()["lease"]["id"]
        assert api.post(f"/api/v1/agents/leases/{lease}/proposal/", proposal).status_code == 200
        return cast.agent.actor.name

    return answer


@pytest.mark.parametrize(("key", "outcome", "left"), [("confirm", "confirmed", 0), ("reject", "rejected", 2)])
def test_a_suggestion_is_shown_as_its_agents_and_scored_by_what_a_person_does(suggest, cast, key, outcome, left):
    stray, pair = damaged()
    agent = suggest(the_match(stray, pair, reason=REASON))
    page = cast.operator.client.get(f"/exceptions/{pair.id}/").content.decode()
    assert "Suggested: a match with order ORD-1001" in page
    assert f"by {agent.removeprefix('agent:')}" in page
    assert "One &lt;b&gt;trade&lt;/b&gt;" in page
    assert "The gate found" in page
    assert scores(cast) == {(agent, "undecided"): 1}
    cast.operator.client.post(f"/exceptions/{pair.id}/suggestion/{key}/", {"version": queries.head_seq()})
    assert (scores(cast), len(exceptions())) == ({(agent, outcome): 1}, left)


def test_a_suggestion_that_a_rule_closes_is_no_longer_undecided(cast):
    damaged()
    tier.run()
    assert scores(cast) == {("agent:built-in", "undecided"): 1}
    configure(sources=[{"id_rules": [{"pattern": "^GW-"}]}])
    assert scores(cast) == {("agent:built-in", "closed_by_rule"): 1}


def test_a_suggestion_that_new_facts_void_is_overtaken(cast):
    review.unbooked()
    tier.run()
    reconcile(exchange=[fill("X-2", "U", 5, "10.00", 2)])
    tier.run()
    assert scores(cast) == {("agent:built-in", "overtaken"): 1, ("agent:built-in", "undecided"): 1}


@pytest.mark.parametrize("few_cases", [0, 200])
def test_the_scorecard_is_the_same_however_the_log_is_read(cast, monkeypatch, few_cases):
    for n in range(1, 4):
        damaged(f"ORD-{n}", at=100 * n)
    tier.run()
    review.decide(cast.operator, holding("X-ORD-1"), "link", key=holding("F-ORD-1").key)
    review.decide(cast.operator, holding("X-ORD-2"), "write-off", reason="test-trade")
    scorecard.catch_up()
    at_once = rows()
    assert [(row["confirmed"], row["rejected"], row["undecided"]) for row in at_once] == [(1, 1, 1)]
    scorecard.rebuild()
    assert rows() == []
    monkeypatch.setattr(scorecard, "_ENTRIES_AT_ONCE", 1)
    monkeypatch.setattr(scorecard, "_FEW_CASES", few_cases)
    scorecard.catch_up()
    assert rows() == at_once
