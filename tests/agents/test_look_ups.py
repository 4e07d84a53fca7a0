"""An agent may look beyond its case file, and the gate checks what it finds like anything else."""

import io
import json
import os
import subprocess
import sys

import pytest

from agents.domain import look_ups
from agents.operations import suggestions, tier
from escalation.models import Case
from escalation.operations import settling
from recon.operations import ingest
from tests import books
from tests.agents.stories import damaged, holding, said, set_policy, the_match
from tests.books import fill, order, reconcile
from tests.commands import MANAGE
from tests.escalation import stories as review

pytestmark = pytest.mark.django_db


def under_another_name(price="10.00", at=1):
    """The venue's fill has lost its order id, and has a code for its symbol, so Tieout finds no candidate."""
    exchange = [fill("X", "9915", 100, price, at, symbol="0263494")]
    reconcile(orders=[order("A", 500)], firm=[fill("F", "A", 100, "10.00", 1)], exchange=exchange)
    return holding("X"), holding("F")


@pytest.fixture
def lease_of(cast):
    api = cast.agent.api
    set_policy({"unilateral": 20_000}, agents=("outside",))

    def lease(case):
        while (granted := api.post("/api/v1/agents/leases/").json()["lease"])["exception_id"] != case.id:
            pass
        return f"/api/v1/agents/leases/{granted['id']}/"

    return lease


def look(cast, lease, what, **asked):
    return cast.agent.api.get(f"{lease}look-up/", {"what": what, **asked})


def test_fills_and_orders_near_a_case_come_nearest_first(cast, lease_of):
    pair = [fill("M", "B", 5, "9.00", 200)]
    reconcile(orders=[order("B", 1, 190)], firm=pair, exchange=pair)
    stray, missing = under_another_name()
    lease = lease_of(missing)

    def fills(**asked):
        return [(row["exec_id"], row["exception_id"]) for row in look(cast, lease, "fills", **asked).json()["rows"]]

    assert fills(minutes=1) == [("F", missing.id)]
    assert fills(minutes=1, symbol="*") == [("F", missing.id), ("X", stray.id)]
    # Order B is over-filled, which no agent may see.
    assert fills() == [("F", missing.id), ("M", None), ("M", None)]
    orders = look(cast, lease, "orders").json()["rows"]
    assert [(row["client_order_id"], row["exception_id"]) for row in orders] == [("A", missing.id), ("B", None)]


def test_an_instrument_a_position_and_precedents_can_be_looked_up(cast, lease_of):
    books.configure(instruments={"ACME": {"multiplier": "50", "aliases": ["ACME CORP"]}})
    review.decide(cast.operator, review.price_break("P", qty=1), "write-off", reason="immaterial")
    lease = lease_of(review.price_break("Q", qty=3))
    found = look(cast, lease, "instrument", symbol="ACME CORP").json()
    assert (found["symbol"], found["multiplier"]) == ("ACME", "50")
    assert look(cast, lease, "position").json()["bought"] == "4"
    assert [row["decision"] for row in look(cast, lease, "precedents").json()["rows"]] == ["written-off"]


def test_a_position_has_the_clearers_figure_where_that_is_loaded(cast, lease_of):
    for kind in ("firm-positions", "positions"):
        held = io.BytesIO(b"date,account,symbol,qty\n2026-06-02,P1,ACME,70\n")
        settling.settle(ingest.store([ingest.open_input(held, "held.csv", kind)], "system", complete=True).at_hand)
    [row] = look(cast, lease_of(review.price_break()), "position").json()["held"]
    assert (row["account"], row["ours"], row["theirs"]) == ("P1", "70", "70")


def test_look_ups_are_bounded_and_end_with_the_lease(cast, lease_of, monkeypatch):
    many = [fill(f"M{n}", "B", 1, "9.00", n) for n in range(look_ups.MOST_ROWS)]
    reconcile(orders=[order("B", 500)], firm=many, exchange=many)
    _, missing = under_another_name()
    lease = lease_of(missing)
    found = look(cast, lease, "fills").json()
    assert (len(found["rows"]), found["more"]) == (look_ups.MOST_ROWS, True)
    assert look(cast, lease, "fills", minutes=10**6).status_code == look(cast, lease, "accounts").status_code == 400
    with monkeypatch.context() as patch:
        patch.setattr(look_ups, "MOST_PER_LEASE", 2)
        assert [look(cast, lease, "orders").status_code for _ in range(2)] == [200, 409]
    cast.agent.api.post(f"{lease}proposal/", {"action": "escalate", "reason": "I cannot tell."})
    assert look(cast, lease, "orders").status_code == 409


def test_a_match_that_an_agent_found_goes_to_a_person_who_can_confirm_it(cast, lease_of):
    stray, missing = under_another_name()
    answer = cast.agent.api.post(f"{lease_of(stray)}proposal/", the_match(stray, missing)).json()
    assert (answer["status"], answer["suggestion"]["client_order_id"]) == ("open", "A")
    assert "symbol" in answer["suggestion"]["held"]
    suggestions.confirm(cast.operator.actor, stray.id, answer["version"])
    assert (books.exceptions(), review.faults()) == ([], [])


@pytest.mark.parametrize("difference", [{"price": "10.01"}, {"at": 30}])
def test_a_found_match_that_does_not_tie_out_is_refused(cast, lease_of, difference):
    stray, missing = under_another_name(**difference)
    refused = cast.agent.api.post(f"{lease_of(stray)}proposal/", the_match(stray, missing))
    assert (refused.status_code, said(missing)) == (400, None)


def test_a_language_model_has_the_same_look_ups(provider):
    set_policy(agents=("model",))
    damaged()
    provider.replies.append(("look_up", {"what": "fills", "symbol": "*"}))
    provider.answers({"action": "escalate", "reason": "I cannot tell."})
    tier.run()
    [seen] = [message["content"] for message in provider.requests[1]["messages"] if message["role"] == "tool"]
    assert [row["exec_id"] for row in json.loads(seen)["rows"]] == ["F-ORD-1001", "X-ORD-1001"]


def test_the_example_worker_finds_a_match_that_tieout_did_not(transactional_db, live_server, cast, lease_of):
    under_another_name()
    environment = {**os.environ, "TIEOUT_TOKEN": cast.agent.secret}
    example = MANAGE.parent / "examples" / "agent_worker.py"
    subprocess.run([sys.executable, example, live_server.url], env=environment, check=True, timeout=120)
    assert [said(case) for case in Case.objects.all()] == ["suggest-match A"] * 2
