import pytest

from tests.books import configure, fill, order, reconcile
from tests.rebates import desk as rebates


@pytest.fixture
def rewritten(db):
    configure(sources=[{"id_rules": [{"pattern": "^GW-"}]}])
    vod = {"symbol": "VOD"}
    reconcile(
        orders=[order("Ord-1", 100, **vod), order("ORD-2", 100)],
        firm=[fill("F1", "Ord-1", 100, "10", 1, **vod)],
        exchange=[fill("X1", "GW-Ord-1", 100, "11", 1, **vod)],
    )


@pytest.mark.parametrize("text", ["GW-Ord-1", "Ord-1", "vod", "VOD"])
def test_an_order_and_its_exception_are_found_by_the_venues_own_id_or_by_symbol(rewritten, cast, text):
    found = cast.operator.api.get("/api/v1/search/", {"q": text}).json()
    assert [order["client_order_id"] for order in found["orders"]] == ["Ord-1"]
    listed = cast.operator.client.get("/exceptions/", {"q": text}).context["page"].rows
    assert [case.client_order_id for case in listed] == ["Ord-1"]


def test_an_id_in_the_wrong_case_is_found_only_where_none_is_in_the_right_one(rewritten, cast):
    reconcile(orders=[order("ord-3", 1), order("ORD-3", 1)])
    for text, expected in (("ord-2", "ORD-2"), ("ord-3", "ord-3")):
        found = cast.operator.api.get("/api/v1/search/", {"q": text}).json()
        assert [order["client_order_id"] for order in found["orders"]] == [expected]


def test_a_deal_is_found_by_its_id(cast):
    rebates.agree([rebates.programme()], [rebates.partner()])
    rebates.send(rebates.deal("D/1", 2))
    assert cast.operator.client.get("/search/", {"q": "D/1"}, follow=True).context["deal_id"] == "D/1"
