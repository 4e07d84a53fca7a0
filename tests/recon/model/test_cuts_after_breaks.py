"""A long order is cut where its sides are in step again after a break."""

from random import Random

import pytest

from recon.domain import matching
from recon.domain.groups import Tolerance
from tests.books import fill, order
from tests.recon.model.engines import books_of, story
from tests.recon.model.streams import stream


def left_over(fills, past_breaks):
    if past_breaks:
        return matching.ungrouped(fills, matching.match(fills, Tolerance()))
    pieces = (piece for each in matching.stretches(fills) for piece in matching.pieces(*each, Tolerance(), False))
    return matching.ungrouped(fills, [group for piece in pieces for group in piece.groups])


@pytest.mark.parametrize("summarised", [True, False], ids=["summarised", "one to one"])
def test_an_order_ties_out_with_these_cuts_exactly_when_it_does_without(seed, summarised):
    random = Random(seed)
    mishaps, options = [0, 0.002, 0.01] * 10, {"executions": 250, "summarised": summarised}
    orders = (stream(random, f"O{n}", mishap=each, **options) for n, each in enumerate(mishaps))
    books = books_of(row for rows in orders for row in rows)
    cut, uncut = ([bool(left_over(book.fills, past_breaks)) for book in books] for past_breaks in (True, False))
    assert cut == uncut
    assert set(cut) == {True, False}


def with_a_line_across_many_pairs(lacking=None):
    pairs = [fill(f"P{n}", "A", 10, 20 + n / 100, 2 + n) for n in range(80)]
    return story(
        orders=[order("A", 1_000)],
        firm=[fill("LEG1", "A", 30, 19, 1), *pairs, fill("LEG2", "A", 40, 19, 90)],
        exchange=[*(pair for pair in pairs if pair["exec_id"] != lacking), fill("LINE", "A", 70, 19, 90)],
    )


def test_a_line_for_one_price_reaches_across_any_number_of_pairs():
    assert with_a_line_across_many_pairs() == []


def test_such_a_line_is_not_named_by_another_break():
    assert with_a_line_across_many_pairs(lacking="P70") == ["missing-pair no-exchange-fill P70"]


def test_two_opposite_price_errors_do_not_cancel_out():
    firm = [fill(f"F{n}", "A", 10, 20 + n % 5, 1 + n / 10) for n in range(120)]
    errors = {3: 10, 100: -10}
    exchange = [fill(f"X{n}", "A", 10, 20 + n % 5 + errors.get(n, 0), 1 + n / 10) for n in range(120)]
    assert story(orders=[order("A", 1_200)], firm=firm, exchange=exchange) == ["missing-pair price F3 F100 X3 X100"]


@pytest.mark.parametrize("count", [5, 20, 120])
def test_two_opposite_errors_of_quantity_at_one_price_do_not_cancel_out(count):
    def side(name, wrong):
        return [fill(f"{name}{n}", "A", 10 + 3 * n + (n == wrong), 20, 1 + n) for n in range(count)]

    last = count - 1
    found = story(orders=[order("A", 100_000)], firm=side("F", 0), exchange=side("X", last))
    assert found == [f"missing-pair quantity F0 F{last} X0 X{last}"]
