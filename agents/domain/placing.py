"""Decides which order each stray belongs to, among exceptions that compete for each other's fills."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import islice

from agents.domain import likeness
from agents.domain.likeness import Likeness
from escalation.domain.gate.aliases import fit, fits
from escalation.domain.gate.case_file import CaseFile

_RIVALS_SHOWN = 5


@dataclass
class Placing:
    homes: dict[CaseFile, CaseFile] = field(default_factory=dict)  # Each placed stray's order.
    strays: dict[CaseFile, list[CaseFile]] = field(default_factory=lambda: defaultdict(list))  # The other way round.
    # For a stray or an order, those of the other class that it fits when nothing says which is right.
    ties: dict[CaseFile, list[CaseFile]] = field(default_factory=lambda: defaultdict(list))
    resembles: dict[CaseFile, tuple[Likeness, list[CaseFile]]] = field(default_factory=dict)


def contest_of(file: CaseFile) -> list[CaseFile]:
    """All the exceptions that are linked to this one through candidates."""
    found, unvisited = {file}, [file]
    while unvisited:
        fresh = [other for other in unvisited.pop().candidates if other not in found]
        found.update(fresh)
        unvisited += fresh
    return sorted(found, key=lambda each: each.id)


def place(contest: list[CaseFile]) -> Placing:
    """The best evidence goes first, and what it takes is no longer on offer to the rest."""
    placing = Placing()
    rounds = defaultdict(list)
    for stray in contest:
        if stray.is_stray and stray.candidates:
            best, orders = placing.resembles[stray] = _most_alike(stray)
            is_anothers = not best.is_evidence and stray.namesakes
            if not stray.repeats_a_fill and not is_anothers:
                rounds[best.strength].append((stray, orders))
    for strength in sorted(rounds, reverse=True):
        claims = defaultdict(list)
        for stray, orders in rounds[strength]:
            if order := _claim(stray, orders, placing):
                claims[order].append(stray)
        for order, claimants in claims.items():
            _grant(order, claimants, placing)
    _place_legs([wish for wishes in rounds.values() for wish in wishes], placing)
    return placing


def _place_legs(wishes: list[tuple[CaseFile, list[CaseFile]]], placing: Placing) -> None:
    """Strays that complete no order alone may complete one together, if no other order could use any of them."""
    left = defaultdict(list)
    for stray, orders in wishes:
        if stray not in placing.homes and not placing.ties[stray]:
            for order in orders:
                left[order].append(stray)
    fitting = {order: legs for order, legs in left.items() if legs[1:] and fit(order, placing.strays[order] + legs)}
    wanted = Counter(leg for legs in fitting.values() for leg in legs)
    for order, legs in fitting.items():
        if any(wanted[leg] > 1 for leg in legs):
            placing.ties[order] += legs
            for leg in legs:
                placing.ties[leg].append(order)
        else:
            _grant(order, legs, placing)


def _most_alike(stray: CaseFile) -> tuple[Likeness, list[CaseFile]]:
    """A stray whose id points at one order is never given to another, however well it would fit."""
    scored = [(likeness.between(stray, order), order) for order in stray.candidates]
    best = max(score for score, _ in scored)
    if not best.is_evidence:
        return best, list(stray.candidates)
    return best, [order for score, order in scored if score.strength == best.strength]


def _claim(stray: CaseFile, orders: list[CaseFile], placing: Placing) -> CaseFile | None:
    if len(orders) == 1:
        return orders[0]
    fitting = list(islice((order for order in orders if fits(order, stray, placing.strays[order])), _RIVALS_SHOWN))
    if len(fitting) < 2:
        return fitting[0] if fitting else None
    placing.ties[stray] = fitting
    # The search stopped early, so any later order may be a rival too.
    for order in fitting + (orders[orders.index(fitting[-1]) + 1 :] if len(fitting) == _RIVALS_SHOWN else []):
        placing.ties[order].append(stray)
    return None


def _grant(order: CaseFile, claimants: list[CaseFile], placing: Placing) -> None:
    """Places the claimants that fit, unless they want the same fills."""
    placed = placing.strays[order]
    fitting, agreed = claimants, fit(order, placed + claimants) is not None
    if not agreed:
        fitting = [stray for stray in claimants if len(claimants) > 1 and fits(order, stray, placed)]
        agreed = bool(fitting) and fit(order, placed + fitting) is not None
    if agreed and not placing.ties[order]:
        placed += fitting
        placing.homes |= dict.fromkeys(fitting, order)
    else:
        for stray in fitting:
            placing.ties[stray].append(order)
            placing.ties[order].append(stray)
