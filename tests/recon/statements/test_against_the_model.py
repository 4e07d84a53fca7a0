"""Seeded days, against the simulator's truth and against a simple model that shares no code with the engine."""

import os
from collections import Counter, defaultdict
from fractions import Fraction
from random import Random

import pytest

from escalation.operations import settling
from recon.domain.statements import screen
from recon.operations import folding, rounds
from tests.books import exported
from tests.recon.model.engines import InMemory
from tests.recon.statements import desk
from tieout.simulation.statements import STYLES, ClearedDay

SEED = int(os.environ.get("MODEL_SEED", "1"))


def folded(firm, lines):
    engine = InMemory(infer_orders=True)
    engine.load([*(("firm", row) for row in firm), *(("clearing", row) for row in lines)])
    return engine


@pytest.mark.parametrize("style", STYLES)
def test_every_planted_fault_is_found_with_its_exact_delta_and_nothing_else_is(style):
    records = ClearedDay(seed=SEED, fills=3_000, style=style, fault_rate=0.02, instruments=40).make()
    assert len(records.truth) > 30
    assert records.faults_in(folded(records.firm_rows(), records.statement_rows()).export("exceptions")) == []


def tangle(random, count):
    """Small scopes, each in its own instrument, in which figures are often alike by chance."""
    firm, lines, spoilt = [], [], set()
    for number in range(count):
        symbol, trades = f"S{number}", []
        for n in range(random.randint(1, 7)):
            trade = (random.choice("ABC"), random.choice((1, 1, 2, 3, 5)) * 100, random.choice((10, 10, 11, 12)))
            trades.append(trade)
            firm.append(
                desk.booked(f"F{number}-{n}", *trade[1:], f"{symbol}{trade[0]}", f"15:{n:02d}:00", symbol=symbol)
            )
        for _ in range(random.choice((0, 0, 1, 1, 2))):
            spoilt.add(symbol)
            order, qty, price = trades.pop(random.randrange(len(trades))) if trades else ("A", 100, 10)
            trades += random.choice([[], [(order, qty, price)] * 2, [(order, qty, price + random.choice((-1, 1)))]])
        key = random.choice(
            [lambda n, t: n, lambda n, t: t[0], lambda n, t: t[2], lambda n, t: (t[0], t[2]), lambda n, t: 0]
        )
        covered = defaultdict(list)
        for n, trade in enumerate(trades):
            covered[key(n, trade)].append(trade)
        for n, legs in enumerate(covered.values()):
            qty = sum(leg[1] for leg in legs)
            average = sum(leg[1] * leg[2] for leg in legs) / qty
            reference = random.choice(("R", "F")) + f"{number}-{n}"
            lines.append(desk.line(reference, qty, f"{average:.8f}".rstrip("0").rstrip("."), symbol=symbol))
    random.shuffle(lines)
    return firm, lines, spoilt


def model(firm, lines):
    """For each instrument, the exact position and cash, and whether its figures show a break."""
    sides = defaultdict(lambda: (Counter(), Counter()))
    for side, rows in enumerate((firm, lines)):
        for row in rows:
            sides[row["symbol"]][side][row["qty"], Fraction(str(row["price"]))] += 1
    for symbol, (ours, theirs) in sides.items():
        position = sum(qty for qty, _ in theirs.elements()) - sum(qty for qty, _ in ours.elements())
        cash = sum(qty * price for qty, price in ours.elements()) - sum(qty * price for qty, price in theirs.elements())
        ours, theirs = ours - theirs, theirs - ours
        one_for_one = bool(ours) and sorted(q for q, _ in ours.elements()) == sorted(q for q, _ in theirs.elements())
        is_break = position != 0 or abs(cash) > Fraction(1, 1000) or one_for_one
        yield symbol, position, cash, is_break


def test_the_engine_agrees_with_the_model():
    firm, lines, spoilt = tangle(Random(SEED), 1_500)
    found = defaultdict(list)
    for exception in folded(firm, lines).export("exceptions"):
        found[exception["symbol"]].append(exception)
    expected = list(model(firm, lines))
    assert 300 < sum(is_break for *_, is_break in expected) < 1_200
    for symbol, position, cash, is_break in expected:
        assert len(found[symbol]) <= 1
        deltas = [exception["risk_delta"] for exception in found[symbol]]
        assert sum(Fraction(delta["position"]) for delta in deltas) == position, symbol
        assert abs(sum(Fraction(delta["cash"]) for delta in deltas) - cash) < Fraction(1, 1000), symbol
        # Where errors cancel out, the model sees only fills. The engine also knows their orders, and may see more.
        assert bool(deltas) == is_break or (deltas and symbol in spoilt), symbol


def test_pairing_in_columns_changes_nothing(monkeypatch):
    records = ClearedDay(seed=SEED, fills=1_500, fault_rate=0.03).make()
    days = [tangle(Random(SEED), 500)[:2], (list(records.firm_rows()), list(records.statement_rows()))]
    real, paired = screen.plain_pairs, []

    def outcome(day):
        engine = folded(*day)
        exceptions = sorted(map(str, engine.export("exceptions")))
        return exceptions, [(row["id"], row["state"]) for row in engine.export("fills")]

    monkeypatch.setattr(screen, "plain_pairs", lambda *given: paired.append(pairs := real(*given)) or pairs)
    with_columns = list(map(outcome, days))
    assert all(pairs.height > 100 for pairs in paired)
    monkeypatch.setattr(screen, "plain_pairs", lambda *given: real(*given).clear())
    assert with_columns == list(map(outcome, days))


@pytest.mark.django_db
@pytest.mark.parametrize("style", ["fill", "day"])
def test_the_result_does_not_depend_on_how_the_rows_arrive(style):
    random = Random(SEED)
    records = ClearedDay(seed=SEED, fills=300, style=style, fault_rate=0.05, instruments=8).make()
    firm, lines = list(records.firm_rows()), list(records.statement_rows())
    random.shuffle(firm)
    loads = [{"firm": firm[n::3]} for n in range(3)] + [{"clearing": lines[n::2]} for n in range(2)]
    random.shuffle(loads)
    for rows in loads:
        desk.load(**rows)
    assert len(desk.breaks()) > 5
    assert records.faults_in(exported("exceptions")) == []


@pytest.mark.django_db
@pytest.mark.parametrize("together", [True, False])
def test_a_load_that_takes_several_rounds_raises_nothing_on_the_way(monkeypatch, together):
    records = ClearedDay(seed=SEED, fills=600, style="order", fault_rate=0.02, instruments=200).make()
    firm, lines = list(records.firm_rows()), list(records.statement_rows())
    if not together:
        desk.load(firm=firm, complete=False)
    monkeypatch.setattr(rounds, "ROWS_PER_ROUND", 250)
    folds, real = [], folding.refold
    monkeypatch.setattr(folding, "refold", lambda around, grace: folds.append(around) or real(around, grace))
    desk.load(**({"firm": firm} if together else {}), clearing=lines)
    assert len(folds) > 2 and sum(around.events.fills.height for around in folds) == len(firm) + len(lines)
    found = exported("exceptions")
    assert (records.faults_in(found), {each["status"] for each in found}) == ([], {"open"})
    before = exported("fills"), desk.breaks()
    settling.rebuild()
    assert (exported("fills"), desk.breaks()) == before
