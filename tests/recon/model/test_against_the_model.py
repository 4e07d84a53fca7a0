"""The engine beside a separate, simple model, on hundreds of small and knotty books."""

import dataclasses
import os
from collections import Counter, defaultdict
from decimal import Decimal
from random import Random

import pytest

from escalation.operations import settling
from escalation.queries import verification
from tests.recon.model import groups
from tests.recon.model.books import in_batches, outcomes
from tests.recon.model.engines import InMemory, Stored
from tests.recon.model.tangles import tangle

TANGLES = int(os.environ.get("MODEL_BOOKS", "400"))


def tangles(seed, count=TANGLES, **options):
    return [tangle(seed * 10_000 + number, **options) for number in range(count)]


def load_at_once(books):
    engine = InMemory()
    engine.load(row for each in books for row in each.rows())
    return outcomes(engine, books)


def load_piecemeal(engine, books, seed):
    for batch in in_batches(books, Random(seed), 4):
        engine.load(batch)
    return outcomes(engine, books)


@pytest.fixture(scope="module")
def at_once(seed):
    return load_at_once(tangles(seed))


def holds_for_all(results, faults_of):
    """Fails with the smallest book that has a fault."""
    failing = [(each, faults) for each in results if (faults := list(faults_of(each)))]
    if failing:
        smallest, faults = min(failing, key=lambda pair: len(pair[0].fills))
        pytest.fail(f"{len(failing)} of {len(results)} books fail. The smallest: {faults}\n{smallest}", pytrace=False)


def names(fills):
    return [fill.exec_id for fill in fills]


def test_the_books_hold_every_state_class_and_group_shape(at_once):
    assert {line["state"] for each in at_once for line in each.fills} == {"matched", "exception", "duplicate", "void"}
    assert len({exception["class"] for each in at_once for exception in each.exceptions}) == 3
    counts = [Counter(fill.book for fill in group) for each in at_once for group in each.groups]
    assert len({(count["firm"] > 1, count["exchange"] > 1) for count in counts}) == 4


def test_every_fill_is_matched_void_a_duplicate_or_named_by_an_exception(at_once):
    allowed = {"live": {"matched", "exception"}, "orphan": {"exception"}, "void": {"void"}, "duplicate": {"duplicate"}}

    def faults(outcome):
        for fill, line in outcome.exported.items():
            if line["state"] not in allowed[fill.standing]:
                yield f"{fill.exec_id} is {fill.standing} but exported as {line['state']}"
        for book in ("firm", "exchange"):
            named = [x for each in outcome.open("unknown-key", "missing-pair") for x in each[f"{book}_exec_ids"]]
            loose = [f for f, line in outcome.exported.items() if line["state"] == "exception" and f.book == book]
            if set(filter(None, named)) != set(filter(None, names(loose))):
                yield f"exceptions name {named}, but {names(loose)} are loose"

    holds_for_all(at_once, faults)


def test_each_fill_belongs_to_the_order_that_its_ids_name_or_to_none(at_once):
    def faults(outcome):
        keys = defaultdict(set)
        for fill, line in outcome.exported.items():
            keys[fill.order].add(line["key"])
            if (line["key"] is None) != (fill.order is None):
                yield f"{fill.exec_id} went to {line['key']}"
        if any(len(of_order) > 1 for of_order in keys.values()) or len(set().union(*keys.values())) != len(keys):
            yield "orders and keys do not correspond"

    holds_for_all(at_once, faults)


def test_every_group_is_one_that_the_rules_allow(at_once):
    def faults(outcome):
        for group in outcome.groups:
            if reason := groups.objection(outcome.reference, group):
                yield f"{names(group)}: {reason}"

    holds_for_all(at_once, faults)


def test_nothing_is_left_that_plainly_ties_out(at_once):
    def faults(outcome):
        reference = outcome.reference
        for order in reference.orders:
            for stretch in groups.stretches(reference, order):
                loose = [fill for fill in stretch if outcome.exported[fill]["state"] != "matched"]
                if (
                    loose
                    and groups.ends_together(reference, stretch)
                    and groups.can_be_grouped_whole(reference, stretch)
                ):
                    yield f"{names(stretch)} can be grouped with nothing left"
                elif group := groups.any_simple_group(reference, loose):
                    yield f"{names(group)} tie out"

    holds_for_all(at_once, faults)


def test_an_order_is_over_filled_exactly_when_a_side_passes_what_was_authorised(at_once):
    def faults(outcome):
        found = {(each["key"], cause) for each in outcome.open("over-fill") for cause in each["causes"]}
        summaries = {(side[0].order, side[0].book) for side in map(groups.summary_side, outcome.groups) if side}
        for order, key in {fill.order: line["key"] for fill, line in outcome.exported.items() if fill.order}.items():
            for book, cause in (("firm", "trading-system"), ("exchange", "exchange")):
                expected = outcome.reference.is_over_filled(order, book)
                # A summary may be stamped anywhere in its span, so its legs' side is the one to judge.
                if expected != ((key, cause) in found) and (order, book) not in summaries:
                    yield f"{order.first['client_order_id']} is {'' if expected else 'not '}over-filled by the {book}"

    holds_for_all(at_once, faults)


def test_the_open_risk_is_the_difference_between_the_two_books(at_once):
    def mixes_symbols(fills):
        """An exception has one symbol, and positions in different ones are never added."""
        symbols = {(fill.order, fill.symbol) for fill in fills}
        return len(symbols) > len({order for order, _ in symbols})

    def faults(outcome):
        fills = outcome.reference.fills
        gap = sum(f.signed_qty * (1 if f.book == "exchange" else -1) for f in fills if f.standing == "live")
        risk = sum(Decimal(each["risk_delta"]["position"]) for each in outcome.open("unknown-key", "missing-pair"))
        # What an orphan correction would change is not known, so it has no one right figure.
        if risk != gap and all(fill.standing != "orphan" for fill in fills) and not mixes_symbols(fills):
            yield f"the books differ by {gap}, the exceptions by {risk}"

    holds_for_all(at_once, faults)


def differences_from(others):
    by_venue = {each.tangle.venue: each for each in others}

    def faults(outcome):
        for ours, theirs in zip(outcome.standing(), by_venue[outcome.tangle.venue].standing(), strict=True):
            if ours != theirs:
                yield f"only here: {list(ours - theirs)}; only when loaded at once: {list(theirs - ours)}"

    return faults


def test_arrival_order_and_batching_change_nothing_but_over_fills(seed, at_once):
    holds_for_all(load_piecemeal(InMemory(), tangles(seed), seed), differences_from(at_once))


def test_arrival_changes_nothing_with_two_sources_either(seed):
    books = tangles(seed, TANGLES // 2, sources=("drop-copy", "statement"))
    holds_for_all(load_piecemeal(InMemory(), books, seed), differences_from(load_at_once(books)))


def test_two_sources_show_the_breaks_that_each_would_show_alone(seed):
    def alone(book, source):
        fills = [row for row in book.fills if row["source"] in ("", source)]
        return dataclasses.replace(book, venue=f"{book.venue}-{source}", fills=fills)

    def loose(outcome):
        return {(f["symbol"], f["exec_id"]) for f in outcome.fills if f["state"] == "exception" and f["exec_id"]}

    sources = ("drop-copy", "statement")
    books = tangles(seed, TANGLES // 2, sources=sources, days=1)
    # A source with no new fill for the day has not reported.
    books = [book for book in books if {row["source"] for row in book.fills if "action" not in row} >= set(sources)]
    singles = [alone(book, source) for book in books for source in sources]
    results = {each.tangle.venue: each for each in load_at_once(books + singles)}

    def faults(outcome):
        expected = set().union(*(loose(results[f"{outcome.tangle.venue}-{source}"]) for source in sources))
        if loose(outcome) != expected:
            yield f"alone, they leave {sorted(expected)}"

    holds_for_all([results[book.venue] for book in books], faults)


@pytest.fixture
def stored_piecemeal(seed, db):
    """Books with one source and with two, and what storage made of them."""
    books = tangles(seed, TANGLES // 16) + tangles(seed + 1, TANGLES // 40, sources=("drop-copy", "statement"))
    return books, load_piecemeal(Stored(), books, seed)


def test_folding_only_what_each_load_touches_equals_folding_everything(stored_piecemeal):
    books, stored = stored_piecemeal
    holds_for_all(stored, differences_from(load_at_once(books)))


def test_a_rebuild_is_identical_and_raises_nothing_anew(stored_piecemeal):
    before = [Stored().export(table) for table in ("fills", "exceptions")]
    settling.rebuild()
    settling.settle()
    assert [Stored().export(table) for table in ("fills", "exceptions")] == before
    assert [*verification.case_faults(), *verification.book_faults()] == []
