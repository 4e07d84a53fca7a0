"""Every kind of agent is held to one contract: the same answer has the same effect."""

import asyncio
import os
import sys

import pytest
from mcp import Client, StdioServerParameters

from agents.operations import tier
from escalation.models import Case
from tests.agents.stories import assert_with_a_person, damaged, said, set_policy, the_match
from tests.commands import MANAGE
from tests.escalation import stories as review


@pytest.fixture(params=["built-in", "model", "rest", "mcp"])
def agent(request, transactional_db, cast, tmp_path):
    """Sets one kind of agent up. It is called with the answer to give, which the built-in one finds by itself."""
    kind = request.param
    if kind == "model":
        provider = request.getfixturevalue("provider")
    api, secret = cast.agent.api, cast.agent.secret
    set_policy({"unilateral": 2000}, agents=(kind if kind in ("built-in", "model") else "outside",))

    async def over_mcp(url, proposal):
        environment = {**os.environ, "TIEOUT_TOKEN": secret, "TIEOUT_HOME": str(tmp_path)}
        server = StdioServerParameters(command=sys.executable, args=[str(MANAGE), "mcp", "--url", url], env=environment)
        async with Client(server) as client:
            assert {tool.name for tool in (await client.list_tools()).tools} == {
                "lease_case",
                "read_case",
                "look_up",
                "propose",
            }
            lease = {"lease_id": (await client.call_tool("lease_case")).structured_content["lease"]["id"]}
            assert proposal["action"] in (await client.call_tool("read_case", lease)).structured_content["actions"]
            assert (await client.call_tool("look_up", lease | {"what": "orders"})).structured_content["rows"]
            assert not (await client.call_tool("propose", lease | proposal)).is_error
            again = await client.call_tool("propose", lease | proposal)
            assert again.is_error
            assert "answered already" in again.content[0].text

    def answer(proposal):
        if kind == "rest":
            path = f"/api/v1/agents/leases/{api.post('/api/v1/agents/leases/').json()['lease']['id']}/"
            assert proposal["action"] in api.get(path).json()["actions"]
            assert api.post(f"{path}proposal/", proposal).status_code == 200
        elif kind == "mcp":
            asyncio.run(over_mcp(request.getfixturevalue("live_server").url, proposal))
        else:
            if kind == "model":
                provider.answers(proposal)
            tier.run()

    answer.last_verb = "proposal-refused" if kind == "mcp" else "suggested"
    return answer


def test_a_verified_match_under_the_limit_closes_both_exceptions(agent):
    agent(the_match(*damaged(qty=100)))
    assert sorted(Case.objects.values_list("resolution", flat=True)) == ["linked", "rule"]
    assert review.faults() == []


def test_a_match_over_the_limit_is_shown_on_both_exceptions(agent):
    cases = damaged(qty=300)
    agent(the_match(*cases))
    assert [said(case) for case in cases] == ["suggest-match ORD-1001"] * 2
    assert set(Case.objects.values_list("status", "tier")) == {("open", "human")}


def test_a_break_never_closes_anything(agent):
    case = review.price_break(qty=1)
    agent(the_match(case, action="suggest-break", position="0", cash="-0.05"))
    assert said(case) == "suggest-break"
    assert_with_a_person(case, agent.last_verb)
