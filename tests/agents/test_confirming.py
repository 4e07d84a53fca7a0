import pytest

from agents.operations import tier
from escalation.domain.decisions import Decision
from escalation.operations import decisions
from journal import queries
from tests.agents.stories import damaged
from tests.books import exceptions, fill, order, reconcile
from tests.escalation import stories as review


def in_bulk(member, **asked):
    asked = {"action": "confirm-suggestion", "matching": "suggested=match", **asked}
    return member.api.post("/api/v1/exceptions/bulk/", asked, format="json").json()


def test_many_damaged_ids_are_confirmed_at_once_each_under_its_own_controls(cast):
    names = [f"ORD-{n:03}" for n in range(20)]
    qty = {name: 30_000 if name == names[0] else 100 + n for n, name in enumerate(names)}
    reconcile(
        orders=[order(name, qty[name]) for name in names],
        firm=[fill(f"F{name}", name, qty[name], "10", 1) for name in names],
        exchange=[fill(f"X{name}", f"GW-{name}", qty[name], "10", 1) for name in names],
    )
    review.unbooked()
    tier.run()
    previewed = in_bulk(cast.operator, preview=True)
    assert [len(previewed[name]) for name in ("done", "awaiting_approval", "refused")] == [38, 2, 0]
    assert len(exceptions()) == 41
    assert in_bulk(cast.operator, version=previewed["version"]) == previewed
    assert len(exceptions()) == 3


def test_a_suggestion_made_after_the_list_was_seen_is_not_confirmed_with_it(cast):
    damaged()
    seen = queries.head_seq()
    tier.run()
    assert len(in_bulk(cast.operator, version=seen)["refused"]) == 2
    assert len(exceptions()) == 2


def test_a_new_suggestion_alone_refuses_no_other_decision(cast):
    stray, _ = damaged()
    seen = queries.head_seq()
    tier.run()
    written_off = decisions.decide(cast.operator.actor, stray.id, seen, Decision("write-off", "test-trade"))
    assert written_off.resolution == "written-off"


@pytest.mark.parametrize("key", ["confirm", "reject"])
@pytest.mark.parametrize("late_for", ["ORD-1001", "GW-ORD-1001"])
def test_after_a_late_fill_the_page_shows_what_changed_and_blames_no_agent(cast, key, late_for):
    _, pair = damaged()
    tier.run()
    seen = queries.head_seq()
    reconcile(exchange=[fill("LATE", late_for, 5, "10.00", 2)])
    tier.run()
    path = f"/exceptions/{pair.id}/suggestion/{key}/"
    sent = cast.operator.client.post(path, {"version": seen}, headers={"HX-Request": "true"})
    page = cast.operator.client.get(sent["HX-Redirect"])
    assert "revised by system" in " ".join(map(str, page.context["messages"]))
    assert page.context["missed"][0].title == "Changed by new events"
    assert len(exceptions()) == 2
