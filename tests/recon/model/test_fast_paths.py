"""Every short cut gives what the plain matcher gives: the same groups, states and findings."""

from random import Random

import pytest

from recon.domain import clean_orders
from recon.domain.book import Grace
from recon.domain.fold import fold
from recon.domain.settings import Settings, parse
from tests.recon.model.engines import InMemory
from tests.recon.model.streams import stream
from tests.recon.model.tangles import tangle

LOOSE = parse({"sources": [{"price_decimals": 2, "average_decimals": 1, "qty_decimals": 0}]}, Settings, "settings")


def tangles(seed, **options):
    return [row for number in range(300) for row in tangle(seed * 10_000 + number, **options).rows()]


def streams(seed, **options):
    random = Random(seed)
    return [row for number in range(250) for row in stream(random, f"O{number}", **options)]


def substance(folded):
    findings = [(f.kind, f.subject, f.causes, [fill.id for fill in f.fills], f.worth) for f in folded.findings]
    return folded.fills.select("id", "state", "match_id").rows(), sorted(findings, key=lambda f: f[:2])


@pytest.mark.parametrize("settings", [Settings(), LOOSE], ids=["strict", "loose"])
@pytest.mark.parametrize("sources", [("",), ("drop-copy", "statement")], ids=["one source", "two sources"])
@pytest.mark.parametrize("make_rows", [tangles, streams])
def test_the_screen_agrees_with_the_plain_matcher(seed, make_rows, sources, settings):
    engine = InMemory(settings)
    engine.load(make_rows(seed, sources=sources))
    book_set = engine.book_set()
    assert substance(fold(book_set, Grace())) == substance(fold(book_set, Grace(), screened=False))
    screened = clean_orders.tie_out(book_set, besides=book_set.heads["book"].clear())
    assert screened.height > book_set.live.height / 10
    assert set(screened["state"]) == {"1", "s", "m"}
