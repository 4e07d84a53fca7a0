"""Every short cut gives what the plain matcher gives: the same groups, states and findings."""

from random import Random

import pytest
from msgspec.structs import replace

from recon.domain import clean_orders, registry, tails
from recon.domain.book import NEVER_US, Grace, tie_out
from recon.domain.fold import fold
from recon.domain.settings import Settings, parse
from tests.recon.model.engines import InMemory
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


@pytest.mark.parametrize("grace", [Grace(), Grace(NEVER_US)], ids=["overdue", "waiting"])
@pytest.mark.parametrize("summarised", [True, False], ids=["summarised", "one to one"])
@pytest.mark.parametrize("settings", [Settings(), LOOSE], ids=["strict", "loose"])
def test_a_tail_agrees_with_the_plain_matcher_after_every_batch(seed, settings, summarised, grace):
    random, engine = Random(seed), InMemory(settings)
    orders = (stream(random, f"O{number}", executions=80, summarised=summarised) for number in range(40))
    engine.load(row for rows in orders for row in rows)
    book_set, settled, passed_over = engine.book_set(), 0, 0
    for book in book_set.books(book_set.heads["book"]):
        # Each side's fills come nearly in order, and one side may be well behind the other.
        lag_us = random.choice([0, 100_000, 2_000_000])
        coming = sorted(book.fills, key=lambda fill: fill.valid_us + lag_us * fill.firm + random.randrange(50_000))
        so_far, placed, tail = set(), {}, None
        while coming:
            count = random.choice([1, 2, random.randint(1, 20)])
            batch, coming = coming[:count], coming[count:]
            so_far.update(batch)
            whole = replace(book, fills=[fill for fill in book.fills if fill in so_far])
            expected = outcome = tie_out(whole, grace)
            if tail and all(map(tail.admits, batch)):
                open_fills = len(tail.fills) + len(batch)
                tail, tied, outcome = tails.advanced(tail, batch, book.venue, grace)
                passed_over += open_fills - len(tied)
            else:
                amiss = {fill.id for fill in so_far if fill.id not in outcome.match_ids}
                tail = tails.opened(whole, amiss | tails.named_by(outcome.findings), (0, 0), {}, grace)
            placed |= placements(outcome)
            assert (placed, found(outcome), outcome.due_us) == (placements(expected), found(expected), expected.due_us)
        settled += len(book.fills) - len(tail.fills)
    assert settled > book_set.live.height / 4
    assert summarised or passed_over > book_set.live.height / 10


def placements(outcome):
    return {fill_id: (state, outcome.match_ids.get(fill_id)) for fill_id, state in outcome.states.items()}
