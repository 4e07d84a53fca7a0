from itertools import permutations

import pytest

from escalation.operations import settling
from recon.queries import verification
from tests.books import exceptions, exported, fill, order, reconcile
from tests.recon.model.engines import story


def at(venue, qty, seconds, size=1000, key="K", **more):
    fills = [fill(f"E{venue}", "P", qty, 300, seconds, venue=venue, **more)]
    return {"orders": [order("P", size, key=key, venue=venue, **more)], "firm": fills, "exchange": fills}


def together(*venues):
    return story(**{kind: [row for venue in venues for row in venue[kind]] for kind in venues[0]})


def test_the_fill_that_passes_the_keys_size_is_the_over_fill_wherever_it_is():
    assert together(at("A", 600, 9), at("B", 600, 5)) == ["over-fill trading-system exchange EA EA"]


def test_an_order_that_is_routed_on_may_fill_to_its_largest_size():
    assert together(at("A", 600, 5), at("B", 400, 9, size=400)) == []


def test_other_keys_and_other_instruments_are_authorised_apart():
    assert together(at("A", 600, 5), at("B", 600, 9, key="L"), at("C", 600, 9, symbol="BOLT")) == []


@pytest.mark.django_db
@pytest.mark.parametrize("venues", list(permutations("ABC"))[::2])
def test_the_order_in_which_venues_report_changes_nothing(venues):
    for venue in venues:
        reconcile(**at(venue, 400, "ABC".index(venue) + 1))
    assert [(row["venue"], row["value"]) for row in exported("exceptions")] == [("C", "60000")]
    settling.rebuild()
    settling.settle()
    assert exceptions() == ["over-fill trading-system exchange"]
    assert not [fault for fault in verification.cache_faults(set()) if isinstance(fault, str)]


@pytest.mark.django_db
def test_a_late_fill_at_one_venue_over_fills_another():
    early = at("A", 600, 5)
    reconcile(orders=early["orders"])
    reconcile(**at("B", 600, 9))
    assert exceptions() == []
    reconcile(firm=early["firm"], exchange=early["exchange"])
    assert [(row["class"], row["venue"]) for row in exported("exceptions")] == [("over-fill", "B")]
