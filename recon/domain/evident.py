"""Groupings of a stretch that take no search to find. `screen` looks for the same three in columns."""

from collections import defaultdict
from itertools import accumulate, pairwise
from operator import attrgetter

from recon.domain.fills import Fill, total_qty
from recon.domain.groups import Group, Tolerance, pair_holds, run_holds

_TERMS = attrgetter("qty", "price")


def grouping(firm: list[Fill], exchange: list[Fill], tolerance: Tolerance) -> list[Group] | None:
    """The first of the three that leaves nothing over, if any does."""
    if total_qty(firm) != total_qty(exchange):
        return None
    for split in (_in_step, _twins, _by_price):
        groups = split(firm, exchange)
        # If both sides summarised, two chance runs could stand in for pairs, and absorb a fill that is late.
        one_side_summarises = len(groups) == min(len(firm), len(exchange))
        if one_side_summarises and all(_holds(group, tolerance) for group in groups):
            return groups
    return None


def _meeting_points(firm: list[Fill], exchange: list[Fill]) -> list[tuple[int, int]]:
    """How many fills each side has had, wherever their running quantities are equal."""
    theirs = {total: count for count, total in enumerate(accumulate([fill.qty for fill in exchange]), start=1)}
    ours = enumerate(accumulate([fill.qty for fill in firm]), start=1)
    return [(count, theirs[total]) for count, total in ours if total in theirs]


def _in_step(firm: list[Fill], exchange: list[Fill]) -> list[Group]:
    points = [(0, 0), *_meeting_points(firm, exchange)]
    return [Group(firm[i:next_i], exchange[j:next_j]) for (i, j), (next_i, next_j) in pairwise(points)]


def _twins(firm: list[Fill], exchange: list[Fill]) -> list[Group]:
    if len(firm) != len(exchange):
        return []
    return [Group([a], [b]) for a, b in zip(sorted(firm, key=_TERMS), sorted(exchange, key=_TERMS), strict=True)]


def _by_price(firm: list[Fill], exchange: list[Fill]) -> list[Group]:
    lines: dict[int, Group] = defaultdict(lambda: Group([], []))
    for fill in firm:
        lines[fill.price].firm.append(fill)
    for fill in exchange:
        lines[fill.price].exchange.append(fill)
    return list(lines.values())


def is_exact_pair(a: Fill, b: Fill, tolerance: Tolerance) -> bool:
    return a.qty == b.qty and a.price == b.price and pair_holds(a, b, tolerance)


def _holds(group: Group, tolerance: Tolerance) -> bool:
    few, many = group.by_length
    if len(few) != 1:
        return False
    if len(many) == 1:
        return is_exact_pair(few[0], many[0], tolerance)
    return few[0].qty == total_qty(many) and run_holds(few[0], many, tolerance)
