import html
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from escalation.models import Case
from journal.models import Batch
from recon.operations import batch_status
from tests.books import fill, order, reconcile
from tests.escalation import stories

OURS = "We booked a buy of 100 ACME at 10.00"
STORIES = {
    "quantity": ({"qty": 90}, f"{OURS}, but XNYS reports 90: 10 fewer, or 100.00 USD in all."),
    "time": ({"at": 3601}, f"{OURS}, but XNYS reports it 1 h later, and the window is 150 ms."),
    "side": ({"side": "sell"}, f"{OURS}, but XNYS reports it as a sell."),
    "instrument": ({"symbol": "<i>"}, f"{OURS}, but XNYS reports it in <i>."),
    "currency": ({"currency": "CAD"}, f"{OURS}, but XNYS reports it in CAD, not USD."),
}


def sentence(member, case):
    page = member.client.get(f"/exceptions/{case.id}/").content.decode()
    assert "<i>" not in page
    return html.unescape(re.search(r'class="sentence">(.*)</p>', page)[1]).replace("\N{NO-BREAK SPACE}", " ")


def test_one_sentence_says_what_disagrees_and_by_how_much(cast):
    usual = {"qty": 100, "price": "10.00", "at": 1}
    reconcile(
        orders=[order(name, 1000) for name in STORIES],
        firm=[fill(f"F-{name}", name, **usual) for name in STORIES],
        exchange=[fill(f"X-{name}", name, **usual | change) for name, (change, _) in STORIES.items()],
    )
    told = {case.client_order_id: sentence(cast.operator, case) for case in Case.objects.all()}
    assert told == {name: expected for name, (_, expected) in STORIES.items()}


def test_one_wrong_fill_in_a_long_order_is_shown_with_only_its_neighbours(cast):
    ours = [fill(f"F{n}", "A", 1, "10.00", n) for n in range(400)]
    theirs = [fill(f"X{n}", "A", 1, "10.01" if n == 200 else "10.00", n) for n in range(400)]
    reconcile(orders=[order("A", 400)], firm=ours, exchange=theirs)
    page = cast.operator.client.get(f"/exceptions/{Case.objects.get().id}/").content.decode()
    assert re.findall(r">(X\d+)<", page) == ["X198", "X199", "X200", "X201", "X202"]
    assert re.findall(r"(\d+) more fills", page) == ["396", "394"]


def test_an_exception_can_still_be_read_after_its_file_is_withdrawn(cast):
    case = stories.unbooked()
    batch_status.withdraw(Batch.objects.get(name="exchange.csv"), "supervisor", "The wrong day.")
    reconcile()
    assert "withdrawn" in sentence(cast.operator, case)


@pytest.mark.parametrize("address", ["/exceptions/", "/incidents/", "/api/v1/exceptions/", "/exceptions/{}/"])
def test_a_page_takes_no_more_queries_for_more_rows(cast, address):
    def queries():
        with CaptureQueriesContext(connection) as asked:
            assert cast.operator.client.get(address.format(case.id)).status_code == 200
        return len(asked)

    case = stories.price_break()
    _, few = queries(), queries()
    names = [f"O{n}" for n in range(30)]
    reconcile(
        orders=[order(name, 100) for name in names],
        exchange=[fill(f"{name}-{own}", own, 1, "10", 5) for name in names for own in (name, "A")],
    )
    assert queries() <= few


@pytest.mark.parametrize("query", ["queue=archive", "sort=secret", "older=1e99", "since=soon", "cursor=x"])
def test_a_damaged_filter_is_a_clear_refusal(cast, query):
    assert cast.operator.client.get(f"/exceptions/?{query}").status_code == 400
