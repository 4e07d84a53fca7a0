import re
from html import unescape

import pytest

from agents.operations import drafts, tier
from agents.queries import drafts as stored_drafts
from escalation.domain.decisions import Decision
from escalation.models import Case
from escalation.operations import changes, decisions, settling
from journal import queries
from recon.queries.settings import in_force
from tests.agents.stories import damaged, holding
from tests.books import exceptions, fill, order, reconcile
from tests.escalation import stories as review
from tests.recon.positions import desk as positions
from tests.recon.terms.desk import causes, load, trade

AT = {"A": 1, "B": 9}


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


def test_one_match_of_a_description_drafts_an_alias_for_the_table(cast):
    load(
        *(
            trade(name, theirs={"symbol": "MAR 27 EMINI S&P 500"}, symbol="ESH7", at=at, multiplier=50)
            for name, at in AT.items()
        )
    )
    match(cast.operator, holding("F-A"))
    (draft,) = stored_drafts.drafts()
    adopt(cast, drafts.propose(cast.operator.actor, draft.habit.id).id)
    assert (exceptions(), in_force().instruments["ESH7"].aliases) == ([], ("MAR 27 EMINI S&P 500",))


def test_two_contracts_that_were_matched_by_hand_draft_no_alias(cast):
    load(trade("A", theirs={"symbol": "ESM7"}, symbol="ESH7", multiplier=50))
    match(cast.operator, holding("F-A"))
    assert stored_drafts.drafts() == []


def test_fees_that_differ_at_one_rate_draft_a_tolerance_of_that_rate(cast):
    sizes = {"A": (300, "10", "1.90"), "B": (1150, "20", "4.45"), "C": (7001, "35", "22.00"), "D": (50, "9", "1.15")}
    load(*(trade(name, {"fee": 1}, {"fee": fee}, qty=qty, price=price) for name, (qty, price, fee) in sizes.items()))
    load(trade("E", {"fee": 1}, {"fee": 9}))
    match(cast.operator, holding("F-A"))
    for name in "BC":
        written_off = Decision("write-off", "immaterial")
        decisions.decide(cast.operator.actor, holding(f"F-{name}").id, queries.head_seq(), written_off)
    (draft,) = stored_drafts.drafts()
    assert draft.habit.text == "has fees that differ from the firm's by 0.003 a unit"
    assert stored_drafts.rehearse(draft.habit.id).contradicts == []
    adopt(cast, drafts.propose(cast.operator.actor, draft.habit.id).id)
    assert causes() == {"E": "fee"}


def test_positions_draft_no_rule_whether_decided_or_open(cast):
    held = "2026-06-03,P1,ACME,{0},10,USD; 2026-06-03,P1,BETA,{0},10,USD; 2026-06-03,P1,GAMMA,{0},10,USD"
    positions.load(positions=held.format(100), firm_positions=held.format(90))
    decided, still_open, _ = Case.objects.order_by("id")
    review.decide(cast.operator, decided, "confirm-break", reason="venue-error")
    assert (stored_drafts.drafts(), stored_drafts.that_settle(still_open.id)) == ([], [])
