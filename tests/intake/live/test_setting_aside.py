from intake.models import Alert
from intake.operations import watchdog
from intake.queries import health
from journal import queries
from recon.domain import book, fold
from recon.operations import folding
from tests import books
from tests.books import fill, order


def fail_on(monkeypatch, client_order_id):
    def tie_out(candidate, grace, **hints):
        if candidate.client_order_id == client_order_id:
            raise ZeroDivisionError
        return book.tie_out(candidate, grace)

    monkeypatch.setattr(fold, "tie_out", tie_out)


def legs(name):
    return [fill(f"{name}1", name, "40", "10.00", 1), fill(f"{name}2", name, "60", "10.00", 1)]


def test_a_key_that_makes_the_matcher_fail_is_shown_and_the_others_go_on(desk, monkeypatch, cast):
    fail_on(monkeypatch, "A")
    # Only an order that the screen cannot confirm reaches the matcher.
    orders, summaries = (
        [order(n, "100") for n in "AB"],
        [fill("A", "A", "100", "11.00", 1), fill("B", "B", "100", "10.00", 1)],
    )
    desk.send(orders=orders, firm=summaries, exchange=legs("A") + legs("B"))
    desk.wait(60)
    watchdog.check_the_rest(queries.now())

    assert {name for name, state in books.states().items() if state == "waiting"} == {"A", "A1", "A2"}
    assert books.states()["B"] == "matched"
    assert "The matcher failed on XNYS A" in cast.operator.client.get("/feeds/").text
    assert Alert.objects.filter(kind="fault").count() == 1


def test_setting_a_key_aside_does_not_close_its_exception(desk, monkeypatch):
    desk.send(orders=[order("A", "100")], exchange=legs("A"))
    desk.wait(60)
    fail_on(monkeypatch, "A")
    desk.send(firm=[fill("A", "A", "100", "11.00", 1)])
    assert books.exceptions() == ["missing-pair no-firm-fill"]


def test_a_venue_that_cannot_be_folded_keeps_its_work_and_the_others_go_on(desk, monkeypatch):
    take = folding.take

    def take_but_for_london(venues, *arguments):
        taken = take(venues, *arguments)
        if "XLON" in venues:
            raise ZeroDivisionError
        return taken

    with monkeypatch.context() as patch:
        patch.setattr(folding, "take", take_but_for_london)
        for venue in ("XLON", "XNYS"):
            pair = [fill(venue, "A", "100", "10.00", 1, venue=venue)]
            books.store(orders=[order("A", "100", venue=venue)], firm=pair, exchange=pair, live=True)
        desk.wait(0)
    assert books.states() == {"XLON": "waiting", "XNYS": "matched"}
    assert health.overview().faults == ["Matching of XLON has stopped: see the worker's log."]

    desk.wait(31)
    assert books.states() == {"XLON": "matched", "XNYS": "matched"}
    assert health.overview().faults == []
