"""An undo puts back what was there, on the exceptions around the decision too."""

from decimal import Decimal

import pytest

from agents.operations import suggestions, tier
from escalation.domain.decisions import Decision, NewOrder
from escalation.models import Case
from escalation.operations import decisions
from escalation.queries import evidence
from journal import queries
from tests.books import exceptions, fill, order, reconcile
from tests.escalation import stories


def open_now():
    return list(Case.objects.filter(status="open").order_by("id").values_list("id", "kind", "causes", "value"))


def summary_and_its_earlier_legs():
    legs = [fill("F1", "N", 40, "10.00", 1), fill("F2", "N", 60, "10.00", 30)]
    reconcile(firm=legs, exchange=[fill("X", "N", 100, "10.00", 30)])
    return stories.open_case("unknown-key", firm_fill_ids=[])


def too_much_for(name):
    """An unknown key, and an order that is already full."""
    both = [fill("E", name, 100, "10.00", 1)]
    reconcile(orders=[order(name, 100)], firm=both, exchange=[*both, fill("X", "GHOST", 50, "10.00", 2)])
    return stories.open_case("unknown-key")


def attach(member, stray, order_id):
    return stories.decide(member, stray, "link", key=evidence.key_of_order(stray, order_id))


def test_undoing_an_attachment_opens_its_partner_again_under_its_own_number(cast):
    stray, pair = stories.damaged_id()
    before = open_now()
    stories.undo(cast.operator, stories.decide(cast.operator, stray, "link", key=pair.key))
    assert (open_now(), Case.objects.count(), stories.faults()) == (before, 2, [])


def test_the_next_decision_after_an_undo_is_not_refused_for_what_an_agent_says_meanwhile(cast):
    stray, pair = stories.damaged_id()
    tier.run()
    stories.undo(cast.operator, suggestions.confirm(cast.operator.actor, pair.id, queries.head_seq()))
    seen = queries.head_seq()
    tier.run()
    decisions.decide(cast.operator.actor, stray.id, seen, Decision("link", key=pair.key))
    assert exceptions() == []


def test_an_undo_brings_back_the_suggestion_that_was_confirmed(cast):
    _, pair = stories.damaged_id()
    tier.run()
    stories.undo(cast.operator, suggestions.confirm(cast.operator.actor, pair.id, queries.head_seq()))
    suggestions.confirm(cast.operator.actor, pair.id, queries.head_seq())
    assert (exceptions(), stories.faults()) == ([], [])


def test_an_order_registered_on_a_summary_covers_the_legs_before_it(cast):
    stories.decide(cast.operator, summary_and_its_earlier_legs(), "register-order", order=NewOrder("N", Decimal(100)))
    assert exceptions() == []


def test_it_covers_legs_that_are_loaded_afterwards_too(cast):
    reconcile(exchange=[fill("X", "N", 100, "10.00", 30)])
    stories.decide(cast.operator, stories.open_case("unknown-key"), "register-order", order=NewOrder("N", Decimal(100)))
    reconcile(firm=[fill("F1", "N", 40, "10.00", 1), fill("F2", "N", 60, "10.00", 30)])
    assert exceptions() == []


@pytest.mark.parametrize("qty", [100, 70])
def test_undoing_a_registration_leaves_both_unknown_keys_and_no_over_fill(cast, qty):
    summary = summary_and_its_earlier_legs()
    before = open_now()
    registered = stories.decide(cast.operator, summary, "register-order", order=NewOrder("N", Decimal(qty)))
    assert Case.objects.filter(kind="over-fill").exists() == (qty == 70)
    stories.undo(cast.operator, registered)
    assert (open_now(), stories.faults()) == (before, [])
    for case in Case.objects.all():
        assert (
            b'href="/orders/' + str(case.key).encode()
            not in cast.operator.client.get(f"/exceptions/{case.id}/").content
        )


def test_undoing_a_wrong_attachment_ends_the_over_fill_that_it_caused(cast):
    stray = too_much_for("A")
    before = open_now()
    attached = attach(cast.operator, stray, "A")
    over_fill = stories.open_case("over-fill")
    stories.undo(cast.operator, attached)
    assert (open_now(), stories.fresh(over_fill).resolution, stories.faults()) == (before, "undone", [])


def test_an_undo_never_ends_an_over_fill_that_later_fills_have_a_part_in(cast):
    attached = attach(cast.operator, too_much_for("A"), "A")
    late = [fill("LATE", "A", 10, "10.00", 3)]
    reconcile(firm=late, exchange=late)
    over_fill = stories.open_case("over-fill")
    stories.undo(cast.operator, attached)
    assert stories.fresh(over_fill).status == "open"


def test_an_undo_never_ends_an_over_fill_that_was_there_before(cast):
    over_fill = stories.over_fill("A")
    reconcile(exchange=[fill("X", "GHOST", 50, "10.00", 2)])
    stories.undo(cast.operator, attach(cast.operator, stories.open_case("unknown-key"), "A"))
    assert stories.fresh(over_fill).status == "open"


def test_a_partner_that_has_been_explained_since_stays_closed(cast):
    stray, pair = stories.damaged_id()
    attached = stories.decide(cast.operator, stray, "link", key=pair.key)
    reconcile(firm=[fill("B", "ORD-77", 100, "10.00", 5, action="bust", ref_exec_id="F-77")])
    stories.undo(cast.operator, attached)
    assert (exceptions(), stories.faults()) == (["unknown-key unregistered"], [])
