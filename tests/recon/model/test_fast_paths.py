"""Every short cut gives what the plain matcher gives: the same groups, states and findings."""

from contextlib import suppress
from random import Random

import pytest
from msgspec.structs import replace

from recon.domain import clean_orders, registry, tails
from recon.domain.book import NEVER_US, Grace, tie_out
from recon.domain.fold import fold
from recon.domain.matching import NeedsWholeOrder
from recon.domain.settings import Settings, parse
from recon.domain.settling import Amiss
from tests.books import fill, order
from tests.recon.model.engines import InMemory, books_of
from tests.recon.model.streams import stream
from tests.recon.model.tangles import tangle

LOOSE = parse({"sources": [{"price_decimals": 2, "average_decimals": 1, "qty_decimals": 0}]}, Settings, "settings")
TOLERANT = parse({"sources": [{"price_tolerance": {"basis_points": 3}}]}, Settings, "settings")


def tangles(seed, **options):
    return [row for number in range(300) for row in tangle(seed * 10_000 + number, **options).rows()]


def streams(seed, **options):
    random = Random(seed)
    return [row for number in range(250) for row in stream(random, f"O{number}", **options)]


def found(result):
    findings = [(f.kind, f.subject, f.causes, [fill.id for fill in f.fills], f.worth) for f in result.findings]
    return sorted(findings, key=lambda finding: finding[:2])


def substance(folded):
    return folded.fills.select("id", "state", "match_id").rows(), found(folded)


@pytest.mark.parametrize("settings", [Settings(), LOOSE, TOLERANT], ids=["strict", "loose", "tolerant"])
@pytest.mark.parametrize("sources", [("",), ("drop-copy", "statement")], ids=["one source", "two sources"])
@pytest.mark.parametrize("make_rows", [tangles, streams])
def test_the_screen_agrees_with_the_plain_matcher(seed, make_rows, sources, settings):
    engine = InMemory(settings)
    engine.load(make_rows(seed, sources=sources))
    book_set = engine.book_set()
    assert substance(fold(book_set, Grace(), screened=True)) == substance(fold(book_set, Grace(), screened=False))
    screened = clean_orders.tie_out(book_set, besides=book_set.heads["book"].clear())
    assert screened.height > book_set.live.height / 10
    assert set(screened["state"]) == ({"1", "s"} if settings is TOLERANT else {"1", "s", "m"})


@pytest.mark.parametrize("infer_orders", [False, True])
def test_order_rows_that_skip_linking_end_as_linked_ones_do(seed, monkeypatch, infer_orders):
    engine = InMemory(infer_orders=infer_orders)
    engine.load(tangles(seed) + streams(seed))

    def registered(worth_screening):
        monkeypatch.setattr(registry, "_WORTH_SCREENING", worth_screening)
        return engine.book_set().registry.events

    screened = registered(0)
    assert screened.equals(registered(10**9))
    assert infer_orders or 0 < registry._is_alone(screened).sum() < screened.height


def through_a_tail(book, random, grace):
    """Feeds an order's fills in batches, and checks each outcome. Gives the last tail and the count passed over."""
    # Each side's fills come nearly in order, and one side may be well behind the other.
    lag_us = random.choice([0, 100_000, 2_000_000])
    coming = sorted(book.fills, key=lambda fill: fill.valid_us + lag_us * fill.firm + random.randrange(50_000))
    so_far, placed, tail, passed_over = set(), {}, None, 0
    while coming:
        count = random.choice([1, 2, random.randint(1, 20)])
        batch, coming = coming[:count], coming[count:]
        so_far.update(batch)
        whole = replace(book, fills=[fill for fill in book.fills if fill in so_far])
        expected, outcome = tie_out(whole, grace), None
        if tail and all(map(tail.admits, batch)):
            open_fills = len(tail.fills) + len(batch)
            with suppress(NeedsWholeOrder):
                tail, tied, outcome = tails.advanced(tail, batch, book.venue, grace)
                passed_over += open_fills - len(tied)
        if outcome is None:
            outcome = expected
            amiss = Amiss.of(outcome.findings, (fill.id for fill in so_far if fill.id not in outcome.match_ids))
            tail = tails.opened(whole, amiss, (0, 0), {}, grace)
        placed |= placements(outcome)
        assert (placed, found(outcome), outcome.due_us) == (placements(expected), found(expected), expected.due_us)
    return tail, passed_over


def share_settled(books, last_tails):
    return 1 - sum(len(tail.fills) for tail in last_tails) / sum(len(book.fills) for book in books)


@pytest.mark.parametrize("grace", [Grace(), Grace(NEVER_US)], ids=["overdue", "waiting"])
@pytest.mark.parametrize("summarised", [True, False], ids=["summarised", "one to one"])
@pytest.mark.parametrize("settings", [Settings(), LOOSE], ids=["strict", "loose"])
def test_a_tail_agrees_with_the_plain_matcher_after_every_batch(seed, settings, summarised, grace):
    random = Random(seed)
    orders = (stream(random, f"O{number}", executions=80, summarised=summarised) for number in range(40))
    books = books_of((row for rows in orders for row in rows), settings)
    last_tails, passed_over = zip(*(through_a_tail(book, random, grace) for book in books), strict=True)
    assert share_settled(books, last_tails) > 1 / 4
    assert summarised or sum(passed_over) > sum(len(book.fills) for book in books) / 10


@pytest.mark.parametrize("summarised", [True, False], ids=["summarised", "one to one"])
@pytest.mark.parametrize("accounts", ["A", "A" * 150 + "B"], ids=["one account", "stray accounts"])
def test_a_tail_that_settles_past_breaks_agrees_with_the_plain_matcher(seed, summarised, accounts):
    random = Random(seed)
    orders = (stream(random, f"O{n}", mishap=0.006, executions=300, summarised=summarised) for n in range(8))
    books = books_of((kind, row | {"account": random.choice(accounts)}) for rows in orders for kind, row in rows)
    last_tails = [through_a_tail(book, random, Grace())[0] for book in books]
    assert summarised or (any(tail.broken for tail in last_tails) and share_settled(books, last_tails) > 1 / 2)


def test_a_tail_agrees_with_the_plain_matcher_where_twins_are_in_crossed_accounts(seed):
    random, rows = Random(seed), [("orders", order("A", 10**6))]
    for number in range(150):
        for kind in ("firm", "exchange"):
            for leg, account in enumerate(random.sample("ABC", 3)):
                rows.append((kind, fill(f"{number}.{leg}", "A", 10, 20 + number % 5, number / 10 + 1, account=account)))
    [book] = books_of(rows)
    assert share_settled([book], [through_a_tail(book, random, Grace())[0]]) > 1 / 2


def test_a_tail_agrees_with_the_plain_matcher_while_only_one_side_reports(seed):
    random = Random(seed)
    rows = (row for number in range(10) for row in stream(random, f"O{number}", executions=100, summarised=False))
    books = books_of(row for row in rows if row[0] != "exchange")
    assert share_settled(books, [through_a_tail(book, random, Grace(NEVER_US))[0] for book in books]) > 1 / 2


def placements(outcome):
    return {fill_id: (state, outcome.match_ids.get(fill_id)) for fill_id, state in outcome.states.items()}
