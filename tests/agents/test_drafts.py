import re
from html import unescape

import pytest

from agents.operations import drafts, tier
from agents.queries import drafts as stored_drafts
from escalation.domain.decisions import Decision
from escalation.operations import changes, decisions, settling
from journal import queries
from tests.agents.stories import damaged, holding
from tests.books import exceptions, fill, order, reconcile


def match(member, case, **particulars):
    decisions.decide(member.actor, case.id, queries.head_seq(), Decision("match", "other", "Same.", **particulars))


def adopt(cast, proposal_id):
    changes.approve(cast.supervisor.actor, proposal_id)
    settling.settle()


def in_unmarked_pence(symbol, at):
    london = {"symbol": symbol, "currency": "GBP"}
    reconcile(
        orders=[order(symbol, 10, **london)],
        firm=[fill(f"F-{symbol}", symbol, 10, "1.25", at, **london)],
        exchange=[fill(f"X-{symbol}", symbol, 10, "125", at, **london)],
    )
    return holding(f"F-{symbol}")


def test_matches_made_from_the_missing_pairs_page_draft_a_rule(cast):
    for n in range(1, 4):
        stray, pair = damaged(f"ORD-{n}", at=100 * n)
        match(cast.operator, pair, with_ids=(stray.id,))
    assert [draft.habit.text for draft in stored_drafts.drafts()] == ["adds the prefix GW- to order ids"]


def test_unmarked_pence_in_several_symbols_draft_one_rule_for_them_all(cast):
    for n, symbol in enumerate(("VOD", "BP", "TSCO")):
        match(cast.operator, in_unmarked_pence(symbol, 100 * n))
    [draft] = stored_drafts.drafts()
    adopt(cast, drafts.propose(cast.operator.actor, draft.habit.id).id)
    reconcile(orders=[order("AZN", 10, symbol="AZN", currency="GBP")])
    reconcile(
        firm=[fill("F", "AZN", 10, "99.50", 900, symbol="AZN", currency="GBP")],
        exchange=[fill("X", "AZN", 10, "9950", 900, symbol="AZN", currency="GBP")],
    )
    assert exceptions() == []


@pytest.mark.parametrize("trouble", [lambda n: damaged(f"ORD-{n}", at=10 * n), lambda n: in_unmarked_pence(f"S{n}", n)])
def test_each_incident_points_to_the_rule_that_settles_it_before_anybody_has_decided(cast, trouble):
    for n in range(1, 5):
        trouble(n)
    tier.run()
    client = cast.operator.client
    hints = re.findall(r'hx-get="(/agents/rule-for-list/[^"]+)"', client.get("/incidents/").content.decode())
    links = [re.search(r'<a href="([^"]+)"', client.get(unescape(hint)).content.decode())[1] for hint in hints]
    assert len({link.partition("?")[0] for link in links}) == 1
    assert len(client.get(links[0]).context["rehearsal"].closes) == len(exceptions())
    adopt(cast, int(re.search(r"\d+", client.post(links[-1]).url)[0]))
    assert exceptions() == []


def test_an_incident_of_real_breaks_points_to_no_rule(cast):
    names = [f"ORD-{n}" for n in range(4)]
    reconcile(orders=[order(name, 10) for name in names], exchange=[fill(name, name, 10, "1", 1) for name in names])
    tier.run()
    assert stored_drafts.that_settle(holding("ORD-0").id) == []
