"""The built-in agent's advice does not change with the number of exceptions, and it keeps nobody waiting."""

from collections import Counter
from random import Random

import pytest
from django.db import transaction

from agents.domain import likeness
from agents.domain.builtin import BuiltIn
from agents.operations import builtin, tier
from escalation.domain.gate import candidates
from escalation.domain.gate.id_index import IdIndex
from escalation.models import Case
from escalation.queries import cases
from escalation.queries.case_files import Dossier
from recon.operations import folding
from tests.agents.stories import answers, damaged, holding, said, set_policy
from tests.books import VENUE, fill, order, reconcile
from tests.racing import at_once

pytestmark = pytest.mark.django_db

CROWD = 4 * candidates.MOST_KEPT


def crowd(venue_id, *, price=lambda n: "10.00", **venue_fill):
    """Orders of one size, a second apart. The venue writes each id in its own way."""
    ids = [f"ORD-{1000 + n}" for n in range(CROWD)]
    return {
        "orders": [order(name, 100) for name in ids],
        "firm": [fill(f"F{n}", name, 100, price(n), n) for n, name in enumerate(ids)],
        "exchange": [
            fill(f"X{n}", "", 100, price(n), n) | venue_id(n, name) | venue_fill for n, name in enumerate(ids)
        ],
    }


def unknown_id(n, _):
    return {"venue_order_id": f"V{n * 7919 % 10007}x"}


def each_to_its_own():
    return {f"{side}{n}": f"suggest-match ORD-{1000 + n}" for n in range(CROWD) for side in "FX"}


def test_unknown_ids_are_placed_by_their_figures():
    assert answers(**crowd(unknown_id)) == each_to_its_own()


@pytest.mark.parametrize("at_once", [1, builtin.CASES_AT_ONCE])
def test_prefixed_ids_on_a_statement_of_dates_are_placed_by_their_ids(monkeypatch, at_once):
    monkeypatch.setattr(builtin, "CASES_AT_ONCE", at_once)
    rows = crowd(lambda _, name: {"client_order_id": f"GW/{name}"}, time="2026-06-03")
    assert answers(**rows, answered=["exchange.dates_only=true"], timezone="UTC") == each_to_its_own()


def test_one_case_reaches_as_far_as_a_date_alone_allows():
    exchange = [fill("X", "GW/A-100", 100, 10, 1, time="2026-06-03")]
    rows = {"orders": [order("A-100", 100)], "firm": [fill("F", "A-100", 100, 10, 1)], "exchange": exchange}
    reconcile(**rows, answered=["exchange.dates_only=true"], timezone="UTC")
    builtin.answer([holding("F").id])
    assert said(holding("F")) == "suggest-match A-100"


def test_a_search_that_was_cut_short_never_concludes_that_there_is_a_break():
    rows = crowd(unknown_id, price=lambda n: f"{10 + n}.00")
    rows["exchange"][7]["price"] = "3.00"
    found = answers(**rows)
    assert (found["F7"], found["X7"], found["X8"]) == ("escalate", "escalate", "suggest-match ORD-1008")


def test_orders_that_nothing_tells_apart_are_not_guessed():
    rows = crowd(unknown_id, time="2026-06-03")
    found = answers(**rows, answered=["exchange.dates_only=true"], timezone="UTC")
    assert Counter(found.values()) == {"escalate": 2 * CROWD}


def test_the_index_finds_every_order_whose_id_is_evidence():
    random = Random(1)
    names = list({"".join(random.choices("AB012-", k=random.randint(4, 7))).strip("-") + "Z" for _ in range(60)})

    def harmed(name):
        at = random.randrange(len(name) - 1)
        swapped = name[:at] + name[at + 1] + name[at] + name[at + 2 :]
        return random.choice([name.lower(), f"GW.{name}", f"{name}9", name[1:], name[:-1], f"00{name}", swapped])

    reconcile(
        orders=[order(name, 100) for name in names],
        firm=[fill(f"F{name}", name, 100, 10, 1) for name in names],
        exchange=[fill(f"X{name}", harmed(name), 100, 10, 1) for name in sorted(names)],
    )
    files = Dossier.of([case.as_state for case in cases.still_open()]).files.values()
    orders = [file for file in files if file.kind == "missing-pair"]
    index, checked = IdIndex(orders), 0
    for stray in (file for file in files if file.is_stray):
        alike = {each for each in orders if likeness.between(stray, each).is_evidence}
        assert alike <= set(index.alike(stray))
        checked += len(alike)
    assert checked > 40


def thinking_while(monkeypatch, meanwhile):
    think, waiting = BuiltIn.__call__, [meanwhile]

    def slowly(agent, file):
        while waiting:
            waiting.pop()()
        return think(agent, file)

    monkeypatch.setattr(BuiltIn, "__call__", slowly)


def test_matching_can_have_the_venue_while_the_agent_thinks(transactional_db, monkeypatch):
    taken = []
    thinking_while(
        monkeypatch, lambda: taken.extend(at_once(transaction.atomic(lambda: folding.lock_apart([VENUE], wait=False))))
    )
    damaged()
    tier.run()
    assert taken == [[VENUE]]


def test_an_answer_to_facts_that_changed_meanwhile_is_dropped(monkeypatch):
    stray, missing = damaged()
    thinking_while(monkeypatch, lambda: reconcile(firm=[fill("F2", "ORD-1001", 7, "10.00", 500)]))
    tier.run()
    assert (said(stray), said(missing)) == (None, None)
    tier.run()
    assert said(stray) == "suggest-match ORD-1001"


def test_a_rival_that_came_meanwhile_keeps_a_match_from_closing_alone(monkeypatch):
    set_policy({"unilateral": 20_000})
    stray, _ = damaged(written="")
    rival = {"orders": [order("ORD-2002", 100)], "firm": [fill("F2", "ORD-2002", 100, "10.00", 1)]}
    thinking_while(monkeypatch, lambda: reconcile(**rival))
    tier.run()
    stray = Case.objects.get(id=stray.id)
    assert (stray.status, stray.suggestion["held"]) == ("open", "another order would tie out too")
