"""The built-in agent reads no fills for an exception that nothing could pair, and advises as it would with them."""

from random import Random

import pytest

from agents.domain.builtin import BuiltIn
from agents.operations import builtin, tier
from escalation.domain.gate import candidates, checks
from escalation.domain.gate.case_file import LoneFile
from escalation.models import Case
from escalation.operations import settling
from escalation.queries import history, verification
from escalation.queries.case_files import Dossier
from tests.agents.stories import answers, holding, said, verbs
from tests.books import VENUE, fill, order, reconcile, store

pytestmark = pytest.mark.django_db


def files(sparing):
    return Dossier.of(list(history.stored_states().values()), sparing=sparing).files


def advice(files):
    agent = BuiltIn()
    return {case_id: checks.check(file, agent(file)).proposal for case_id, file in files.items()}


def a_round(**rows):
    return settling.settle_round([VENUE], wait=True, at_hand=store(**rows).at_hand).changed


@pytest.mark.parametrize("seed", range(3))
def test_the_advice_is_the_same_with_and_without_the_fills(seed):
    random, rows = Random(seed), {"orders": [], "firm": [], "exchange": []}
    for n in range(80):
        name, at, qty = f"ORD-{1000 + n}", random.randrange(20_000), 100 * random.randint(1, 3)
        shown, other = random.sample(["firm", "exchange"], 2)
        rows["orders"].append(order(name, qty))
        rows[shown].append(fill(f"A{n}", name, qty, 10, at))
        if random.random() < 0.15:
            late = random.choice([0, 0, 590, 610])
            rows[other].append(fill(f"B{n}", random.choice(["", f"GW-{name}"]), qty, 10, at + late))
    reconcile(**rows)
    spared, whole = files(sparing=True), files(sparing=False)
    assert 20 < sum(isinstance(file, LoneFile) for file in spared.values()) < 80
    assert advice(spared) == advice(whole)
    assert {"suggest-match", "suggest-break"} <= {proposal.action for proposal in advice(whole).values()}


def test_a_spreads_legs_and_an_earlier_releases_exceptions_are_read_in_full():
    reconcile(
        orders=[order(name, 100) for name in "ABC"],
        exchange=[fill("A", "A", 100, 10, 1), fill("B", "B", 100, 10, 2, leg="true"), fill("C", "C", 100, 10, 3)],
    )
    Case.objects.filter(client_order_id="C").update(all_legs=None)
    assert [each.id for each in files(sparing=True).values() if isinstance(each, LoneFile)] == [holding("A").id]


def test_fills_of_its_own_side_are_no_crowd_for_an_unknown_key():
    names = [f"ORD-{n}" for n in range(2 * candidates.MOST_KEPT)]
    firm = [*(fill(name, name, 100, 10, 1) for name in names), fill("stray", "", 100, 10, 1)]
    assert set(answers(orders=[order(name, 100) for name in names], firm=firm).values()) == {"suggest-break"}


def test_a_repeat_is_noticed_with_no_other_exception_beside_it():
    exchange = [fill("X", "A", 100, 10, 1), fill("X", "ZZZZ", 100, 10, 1)]
    found = answers(orders=[order("A", 100)], firm=[fill("F", "A", 100, 10, 1)], exchange=exchange)
    assert found == {"X": "escalate"}


def test_a_rounds_exceptions_are_advised_on_as_they_now_stand():
    raised = a_round(
        orders=[order("A", 300), order("B", 100)], firm=[fill("A", "A", 100, 10, 1), fill("B", "B", 100, 10, 9)]
    )
    reconcile(firm=[fill("A2", "A", 200, 10, 2)], exchange=[fill("X", "B", 100, 10, 9)])
    builtin.answer_after_round(raised)
    assert "position changes by -300" in holding("A").suggestion["reason"]
    assert verbs(holding("B")) == ["raised", "resolved"]


def test_advice_waits_while_the_venue_has_more_to_fold():
    raised = a_round(orders=[order("ORD-1001", 100)], firm=[fill("F", "ORD-1001", 100, 10, 1)])
    store(exchange=[fill("X", "GW-ORD-1001", 100, 10, 1)])
    builtin.answer_after_round(raised)
    assert said(holding("F")) is None
    settling.settle()
    tier.run()
    assert said(holding("F")) == "suggest-match ORD-1001"


def test_answers_in_several_batches_leave_the_table_equal_to_the_log(monkeypatch):
    monkeypatch.setattr(builtin, "CASES_AT_ONCE", 2)
    names = ['a"b', "c\\d", "é,{}", "e f", "plain"]
    raised = a_round(
        orders=[order(name, 100, symbol=f"S{n}") for n, name in enumerate(names)],
        firm=[fill(name, name, 100, 10, 1, symbol=f"S{n}") for n, name in enumerate(names)],
    )
    builtin.answer_after_round(raised)
    assert [verbs(holding(name)) for name in names] == [["raised", "suggested"]] * len(names)
    assert list(verification.case_faults()) == []
