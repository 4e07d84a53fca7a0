import pytest

from escalation.models import Case
from tests.books import fill, order, reconcile

A, B, C = (fill(name, "C1", qty, 5, at) for name, qty, at in (("A", 1, 10), ("B", 20, 20), ("C", 300, 30)))
SUMMARY = fill("S", "C1", 321, 5, 25)

# The firm's fills, those of the exchange's two sources, and the change in position if the exchange is right.
STORIES = {
    "each lacks other fills": ([A, B, C], [B], [A, C], -321),
    "both lack one, and each another": ([A, B, C], [B], [C], -321),
    "each has other extras": ([], [A, C], [B], 321),
    "one summarises the other's extras": ([], [A, B, C], [SUMMARY], 321),
    "one summarises those and more": ([], [A, B], [SUMMARY | {"time": A["time"]}], 321),
    "one lacks a leg that the other's summary lacks": ([A, B, C], [A, C], [SUMMARY | {"qty": 301}], -20),
}


@pytest.mark.parametrize("story", STORIES)
def test_every_break_counts_and_counts_once(story):
    firm, first, second, position = STORIES[story]
    exchange = [row | {"source": name} for name, rows in (("drop", first), ("statement", second)) for row in rows]
    reconcile(orders=[order("C1", 1000)], firm=firm, exchange=exchange)
    assert Case.objects.get().position == position


def test_a_fill_with_no_order_id_that_two_sources_show_is_one_exception():
    for source in ("drop", "statement"):
        reconcile(exchange=[fill("", "", 7, 5, 10)] * 2, source=source)
    assert [(case.status, case.position, len(case.fill_ids)) for case in Case.objects.all()] == [("open", 7, 2)] * 2
