"""A live order's new fills are tied out against its tail, and the books are those of a whole fold."""

from collections import Counter
from datetime import timedelta
from itertools import groupby
from random import Random

import polars as pl
import pytest

from escalation.models import Case
from escalation.operations import settling
from escalation.queries import verification
from journal import queries
from recon.models import Book, LiveTail, Placement, Segment
from recon.operations import folding, replaces, tails
from recon.queries import books as stored_books
from recon.queries import fills as stored_fills
from tests.books import configure, exceptions, fill, order, sample, states, store
from tests.recon.model.engines import by_kind
from tests.recon.model.streams import stream
from tests.recon.statements import desk


@pytest.fixture
def folded_whole(monkeypatch):
    """The number of fills in each whole fold."""
    sizes, refold = [], folding.refold

    def counted(around, *arguments, **options):
        sizes.append(around.events.fills.height)
        return refold(around, *arguments, **options)

    monkeypatch.setattr(folding, "refold", counted)
    return sizes


def allow(seconds):
    sides = ("trading-system", "exchange")
    configure(
        sources=[{"side": side, "live_allowance_s": seconds} for side in sides], venues={"*": {"grace_multiple": 0}}
    )


def feed(**rows):
    store(live=True, **rows)
    settling.settle()


def pairs(first, last, **more):
    """One execution every 100 ms, which is no pause with the usual window."""
    return {
        kind: [fill(f"{kind[0].upper()}{n}", "A", 10, 20 + n % 7, n / 10, **more) for n in range(first, last + 1)]
        for kind in ("firm", "exchange")
    }


@pytest.fixture
def long_order(folded_whole):
    allow(3600)
    feed(orders=[order("A", 2_100)], **pairs(1, 150))
    feed(**pairs(151, 200))
    folded_whole.clear()


def assert_equal_to_a_replay():
    assert list(verification.book_faults()) == []


def test_new_fills_do_not_fold_a_long_order_again(long_order, folded_whole):
    feed(firm=pairs(201, 205)["firm"])
    assert states()["F205"] == "waiting"
    feed(exchange=pairs(201, 205)["exchange"])
    assert set(states().values()) == {"matched"}
    assert folded_whole == []
    assert len(Book.objects.get().fill_ids) < 410 == Placement.objects.count()
    assert_equal_to_a_replay()


def test_a_settled_fill_is_still_found_in_its_book(long_order):
    first_id = Segment.objects.get(position=0).fill_ids[0]
    book = stored_fills.book_holding(first_id)
    assert len(stored_books.match_ids([book.id])[book.id]) == 400


def test_an_over_fill_counts_what_has_settled(long_order, folded_whole):
    feed(**pairs(201, 210))
    assert exceptions() == []
    feed(exchange=pairs(211, 211)["exchange"])
    assert (Case.objects.get().exchange_exec_ids, exceptions(), folded_whole) == (["E211"], ["over-fill exchange"], [])
    assert_equal_to_a_replay()


def test_a_tariffs_minimum_is_not_asked_again_of_the_last_open_pair(folded_whole):
    configure(sources=[{"side": "exchange", "tariff": {"per_unit": "0.005", "minimum": 1}}])
    rows = {
        kind: [fill(f"{kind[0]}{n}", "A", 10, 20, 10 * n, **charged) for n in range(1, 8)]
        for kind, charged in (("firm", {}), ("exchange", {"fee": "0.05"}))
    }
    feed(orders=[order("A", 70)], firm=rows["firm"][:6], exchange=rows["exchange"][:6])
    feed(firm=rows["firm"][6:])
    assert (states()["f6"], folded_whole) == ("matched", [12])
    assert_equal_to_a_replay()


@pytest.mark.parametrize(
    ("rows", "changed"),
    [
        ({"exchange": [fill("B", "A", 10, 23, 21, action="bust", ref_exec_id="E3")]}, {"E3": "void", "F3": "waiting"}),
        ({"exchange": [fill("LATE", "A", 10, 23, 0.35)]}, {"LATE": "waiting"}),
        ({"exchange": [fill("E3", "A", 10, 23, 30)]}, {"E3": "duplicate"}),
    ],
    ids=["a bust", "a late fill", "a repeat"],
)
def test_what_bears_on_settled_fills_folds_the_whole_order(long_order, folded_whole, rows, changed):
    feed(**rows)
    assert states().items() >= changed.items()
    assert len(folded_whole) == 1
    assert_equal_to_a_replay()


def open_in_tail():
    [tail] = tails.find(pl.Series(dtype=pl.Int64), pl.Series([Book.objects.get().id])).values()
    return len(tail.tail.fills)


@pytest.fixture
def long_order_with_a_break(folded_whole):
    allow(0)
    rows = pairs(1, 150)
    del rows["exchange"][4]
    feed(orders=[order("A", 2_100)], **rows)
    feed(**pairs(151, 200))
    folded_whole.clear()


def test_an_order_goes_on_settling_after_a_break(long_order_with_a_break, folded_whole):
    feed(**pairs(201, 205))
    assert (exceptions(), Case.objects.get().firm_exec_ids) == (["missing-pair no-exchange-fill"], ["F5"])
    assert (open_in_tail() < 60, folded_whole) == (True, [])
    feed(exchange=pairs(206, 206)["exchange"])
    assert (Case.objects.get().firm_exec_ids, Case.objects.get().exchange_exec_ids) == (["F5"], ["E206"])
    assert_equal_to_a_replay()


def test_a_settled_break_is_mended_by_its_missing_fill(long_order_with_a_break):
    feed(exchange=pairs(5, 5)["exchange"])
    assert (exceptions(), set(states().values())) == ([], {"matched"})


def test_a_settled_break_still_counts_towards_an_over_fill(long_order_with_a_break):
    feed(**pairs(201, 211))
    assert Case.objects.get(kind="over-fill").firm_exec_ids == ["F211"]
    assert_equal_to_a_replay()


def test_a_late_line_for_one_price_takes_in_a_leg_that_had_settled_as_a_break(folded_whole):
    allow(0)
    rows = pairs(2, 150)
    feed(orders=[order("A", 2_100)], firm=[fill("LEG1", "A", 30, 19, 0.1), *rows["firm"]], exchange=rows["exchange"])
    assert (exceptions(), open_in_tail() < 60) == (["missing-pair no-exchange-fill"], True)
    feed(firm=[fill("LEG2", "A", 40, 19, 15.5)], exchange=[fill("LINE", "A", 70, 19, 15.5)])
    assert (exceptions(), states()["LEG1"]) == ([], "matched")
    assert_equal_to_a_replay()


def test_fills_that_all_wait_for_the_other_side_leave_the_tail(folded_whole):
    allow(3600)
    feed(orders=[order("A", 2_100)], firm=pairs(1, 150)["firm"])
    folded_whole.clear()
    feed(firm=pairs(151, 200)["firm"])
    assert (open_in_tail() < 20, folded_whole, set(states().values())) == (True, [], {"waiting"})
    assert_equal_to_a_replay()
    feed(exchange=[fill("ALL", "A", 2_000, "22.99", 21)])
    feed(exchange=[fill("BUST", "A", 2_000, "22.99", 22, action="bust", ref_exec_id="ALL")])
    feed(exchange=pairs(1, 200)["exchange"])
    assert Counter(states().values()) == {"matched": 400, "void": 2}


def test_fills_that_left_the_tail_waiting_are_raised_when_their_grace_ends(monkeypatch):
    allow(3600)
    feed(orders=[order("A", 2_100)], firm=pairs(1, 150)["firm"])
    feed(firm=pairs(151, 200)["firm"])
    later = queries.now() + timedelta(hours=2)
    monkeypatch.setattr(queries, "now", lambda: later)
    settling.settle()
    assert len(Case.objects.get().firm_exec_ids) == 200


def test_a_fill_finds_the_bust_that_came_before_it(long_order):
    feed(exchange=[fill("B", "A", 10, 25, 21, action="bust", ref_exec_id="E201")])
    feed(exchange=pairs(201, 201)["exchange"])
    assert states()["E201"] == "void"


def replaced_by(name, qty, at, orig="A", **more):
    return order(name, qty, at, orig_client_order_id=orig, **more)


def under(name, rows):
    return {kind: [{**row, "client_order_id": name} for row in of_kind] for kind, of_kind in rows.items()}


def test_a_replace_does_not_fold_a_long_order_again(long_order, folded_whole):
    feed(orders=[replaced_by("B", 2_200, 20.05)])
    feed(firm=under("B", pairs(201, 220))["firm"])
    feed(orders=[replaced_by("C", 2_300, 22.05, "B")], **under("C", pairs(221, 230)))
    feed(exchange=under("B", pairs(201, 220))["exchange"])
    assert (set(states().values()), exceptions(), folded_whole) == ({"matched"}, [], [])
    assert stored_books.named("C").get() == Book.objects.get()
    assert_equal_to_a_replay()


@pytest.mark.parametrize(
    ("row", "first_over", "whole_folds"),
    [
        (replaced_by("B", 1_000, 19.95), "F202", 0),
        (replaced_by("B", 2_100, 19.95, status="cancelled"), "F202", 0),
        (replaced_by("B", 1_000, 19.75), "F200", 0),
        (replaced_by("B", 1_000, 12.05), "F123", 1),
    ],
    ids=["a smaller size", "an end", "among open fills", "among settled fills"],
)
def test_an_order_row_that_allows_less_shows_the_over_fill(long_order, folded_whole, row, first_over, whole_folds):
    feed(orders=[row])
    feed(**pairs(201, 205))
    assert (Case.objects.get().firm_exec_ids[0], len(folded_whole)) == (first_over, whole_folds)
    assert_equal_to_a_replay()


def test_a_replace_takes_in_the_strays_that_came_before_it(long_order):
    feed(**under("B", pairs(201, 202)))
    feed(orders=[replaced_by("B", 2_200, 20.05)])
    assert set(states().values()) == {"matched"}
    assert_equal_to_a_replay()


def test_a_fill_under_a_new_id_can_be_busted_in_its_own_round(long_order):
    bust = fill("X", "", 10, 25, 21, action="bust", ref_exec_id="E201")
    feed(orders=[replaced_by("B", 2_200, 20.05)], exchange=[*under("B", pairs(201, 201))["exchange"], bust])
    assert states()["E201"] == "void"
    assert_equal_to_a_replay()


@pytest.mark.parametrize("seed", range(2))
def test_long_orders_that_are_often_replaced_end_as_a_replay_does(monkeypatch, seed):
    continued, take_in = [], replaces.take_in

    def counted(*arguments):
        book_ids, event_ids = take_in(*arguments)
        continued.extend(book_ids)
        return book_ids, event_ids

    monkeypatch.setattr(replaces, "take_in", counted)
    monkeypatch.setattr(replaces, "LONG_ORDER", 0)
    allow(3600)
    random = Random(seed)
    ids = {name: [name] for name in "ABC"}
    feed(orders=[order(name, 400) for name in ids])
    for step in range(1, 25):
        rows = {"orders": [], "firm": [], "exchange": []}
        for name, chain in ids.items():
            if random.random() < 0.5:
                # Now and then it is stamped long ago, or takes an id that another order has had.
                new = random.choice([f"{name}{step}"] * 30 + [chain[-1], random.choice(ids[random.choice("ABC")])])
                at = step - random.choice([0.05] * 12 + [0.5, 5])
                more = random.choice(
                    [{}] * 20 + [{"status": "rejected"}, {"venue_order_id": f"V{name}"}, {"key": name}]
                )
                size = random.choice([400, 1_000, 30 * step])
                rows["orders"].append(replaced_by(new, size, at, chain[-1], **more))
                chain.append(new)
            for n in range(3):
                for kind in ("firm", "exchange"):
                    used = random.choice([chain[-1]] * 60 + chain[-2:] + [f"{name}{step + 1}"])
                    rows[kind].append(fill(f"{kind}{name}{step}.{n}", used, 10, 20 + n, step + n / 5))
        together = random.random() < 0.5
        for kind in ["orders", *random.sample(["firm", "exchange"], 2)]:
            store(live=True, **{kind: rows[kind]})
            if not together:
                settling.settle()
        settling.settle()
        if step % 3 == 0:
            assert_equal_to_a_replay()
    assert len(continued) > 5


def test_a_later_order_takes_over_its_id(long_order):
    feed(orders=[order("A", 2_100, 20.5, status="cancelled"), order("A", 50, 21, venue_order_id="NEW")])
    feed(**pairs(220, 220))
    assert sorted(map(len, Book.objects.values_list("states", flat=True))) == [2, 400]
    assert_equal_to_a_replay()


def test_a_clock_sample_reopens_only_from_its_own_time(long_order, folded_whole):
    feed(firm=[fill("F201", "A", 10, 20, 20.2)], exchange=[fill("E201", "A", 10, 20, 20.3)])
    feed(clock=[sample("0.001", 20.15)])
    assert (states()["F201"], folded_whole) == ("waiting", [])
    feed(clock=[sample("0.001", 1)])
    assert len(folded_whole) == 1
    assert_equal_to_a_replay()


def test_a_tail_serves_until_the_clearers_statement_of_its_day_is_in(folded_whole):
    allow(3600)
    desk.load(firm=[desk.booked("OLD", 5, 20, day=desk.TUESDAY)], clearing=[desk.line("L", 5, 20, day=desk.TUESDAY)])
    feed(orders=[order("A", 2_100)], **pairs(1, 40))
    folded_whole.clear()
    feed(**pairs(41, 42))
    assert folded_whole == []
    assert_equal_to_a_replay()
    desk.load(clearing=[desk.line(f"L{n}", 10, 20 + n % 7, day="2026-06-03") for n in range(1, 43)])
    assert exceptions() == []
    feed(**pairs(43, 43))
    assert exceptions() == ["missing-pair no-exchange-fill"]
    assert_equal_to_a_replay()


def test_a_key_that_trades_at_two_venues_is_over_filled_by_both_together():
    allow(3600)
    feed(orders=[order("A", 30, key="K"), order("B", 30, key="K", venue="XNAS")], **pairs(1, 1))
    feed(firm=[fill("G1", "B", 10, 20, 1, venue="XNAS")])
    feed(**pairs(20, 21))
    assert {each.split()[0] for each in exceptions()} == {"over-fill"}


def test_a_tail_from_another_release_is_passed_over(long_order, folded_whole):
    LiveTail.objects.update(layout=0, content=b"")
    feed(**pairs(201, 201))
    assert (states()["F201"], len(folded_whole)) == ("matched", 1)


def test_streams_with_breaks_end_as_a_replay_does(folded_whole):
    allow(0)
    random = Random(1)
    rows = [row for n in range(12) for row in stream(random, f"O{n}", mishap=n % 3 / 200, executions=120, dense=True)]
    feed(orders=by_kind(rows)["orders"])
    in_time = sorted((row for row in rows if row[0] != "orders"), key=lambda row: row[1]["time"])
    for _, second in groupby(in_time, key=lambda row: row[1]["time"][:19]):
        for kind, of_kind in by_kind(second).items():
            feed(**{kind: of_kind})
    assert exceptions()
    assert Segment.objects.exists()
    assert sum(folded_whole) < len(rows)
    assert_equal_to_a_replay()
