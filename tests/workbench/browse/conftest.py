import pytest

from tests.books import fill, order, reconcile, sample


@pytest.fixture
def day(db):
    """Three orders: one matched one to many, one with a wrong price, one over-filled. And a stranger's fill."""
    over = [fill("over", "C-3", 15, "30", 3700, venue="XLON", currency="GBP")]
    reconcile(
        orders=[
            order("A-1", 100, venue_order_id="V-77", key="key/one"),
            order("B-2", 50),
            order("C-3", 10, venue="XLON", currency="GBP"),
        ],
        firm=[fill("sum", "A-1", 100, "10.5", 2), fill("f-2", "B-2", 50, "20", 5), *over],
        exchange=[
            fill("leg-1", "A-1", 50, "10", 1),
            fill("leg-2", "A-1", 50, "11", 2),
            fill("x-2", "B-2", 50, "21", 5),
            fill("<i>stray</i>", "NOBODY", 7, "1", 9),
            *over,
        ],
        clock=[sample("0.002", -60)],
    )
