"""When fills of one symbol and side tie out. Lists of fills are always in valid-time order."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from itertools import accumulate, pairwise
from operator import attrgetter
from typing import Literal

import msgspec

from recon.domain.fills import Fill, coincide, notional, total_qty, window
from recon.domain.numbers import same, unit
from recon.domain.settings import SourceSettings

Shape = Literal["one-to-one", "one-to-many", "many-to-many"]

BASIS_POINTS = 10_000
AVERAGE_DECIMALS = 8
_SHORTEST_AVERAGE = 6  # In decimals. A price with fewer may be one that was traded.
_USUAL_AVERAGE = 4  # In decimals.
_REORDERING_STEPS = 2_000
_MOST_CHANCE_PAIRS = 2
_TIME = attrgetter("valid_us")


class Group(msgspec.Struct, frozen=True):
    firm: list[Fill]
    exchange: list[Fill]

    @property
    def shape(self) -> Shape:
        if len(self.firm) > 1 and len(self.exchange) > 1:
            return "many-to-many"
        return "one-to-one" if len(self.firm) == len(self.exchange) else "one-to-many"

    @property
    def fills(self) -> list[Fill]:
        return self.firm + self.exchange

    @property
    def by_length(self) -> tuple[list[Fill], list[Fill]]:
        """The side with fewer fills, then the other."""
        return (self.firm, self.exchange) if len(self.firm) < len(self.exchange) else (self.exchange, self.firm)


def group_of(one_side: list[Fill], other_side: list[Fill]) -> Group:
    return Group(one_side, other_side) if one_side[0].firm else Group(other_side, one_side)


class Tolerance(msgspec.Struct, frozen=True):
    """What two sources' declared rounding explains, beyond float noise."""

    qty: int = 0
    price: int = 0
    average: int = 0

    @classmethod
    def between(cls, a: SourceSettings, b: SourceSettings) -> "Tolerance":
        def below_one_unit(*decimals: int | None) -> int:
            return max((unit(places) - 1 for places in decimals if places is not None), default=0)

        return cls(
            below_one_unit(a.qty_decimals, b.qty_decimals),
            below_one_unit(a.price_decimals, b.price_decimals),
            below_one_unit(a.price_decimals, b.price_decimals, a.average_decimals, b.average_decimals),
        )


def pair_holds(a: Fill, b: Fill, tolerance: Tolerance) -> bool:
    return (
        same(a.qty, b.qty, tolerance.qty)
        and same(a.price, b.price, tolerance.price)
        and coincide(a, b)
        and (a.currency == b.currency or not a.currency or not b.currency)
    )


def run_holds(summary: Fill, legs: list[Fill], tolerance: Tolerance) -> bool:
    """Whether one fill summarises several. That they are consecutive is for the caller to know."""
    qty = total_qty(legs)
    if not same(qty, summary.qty, tolerance.qty):
        return False
    first, last = legs[0], legs[-1]
    if not first.valid_us - window(summary, first) <= summary.valid_us <= last.valid_us + window(summary, last):
        return False
    leg_decimals = max([leg.decimals for leg in legs])
    rounding = unit(max(summary.decimals, min(leg_decimals + 2, AVERAGE_DECIMALS)))
    if all(leg.price == first.price for leg in legs):
        rounding -= 1  # Rounding one price never moves it by a whole unit, so that much is a price error.
    return averages_agree(summary.price, notional(legs), qty, rounding, tolerance) and one_currency([summary, *legs])


def block_holds(firm: list[Fill], exchange: list[Fill], tolerance: Tolerance) -> bool:
    """Whether two runs are the same executions, cut differently."""
    firm_qty, exchange_qty, fills = total_qty(firm), total_qty(exchange), firm + exchange
    decimals = [fill.decimals for fill in fills]
    # Where every price may be one that was traded, a unit of the last decimal is a tick, and no rounding.
    rounding = unit(min(max(*decimals, min(min(decimals) + 2, _USUAL_AVERAGE)), AVERAGE_DECIMALS))
    return (
        same(firm_qty, exchange_qty, tolerance.qty)
        and coincide(firm[-1], exchange[-1])
        and one_currency(fills)
        and averages_agree(notional(firm) // firm_qty, notional(exchange), exchange_qty, rounding, tolerance)
        and not one_for_one(firm, exchange)
        and not _mostly_pairs(firm, exchange)
        and _can_avoid_cuts(firm, exchange)
    )


def burst_holds(firm: list[Fill], exchange: list[Fill], tolerance: Tolerance) -> bool:
    """Whether fills that all lie within one window agree in total. Times cannot say which of them belong together."""
    return (
        min(len(firm), len(exchange)) > 1
        and coincide(min(firm[0], exchange[0], key=_TIME), max(firm[-1], exchange[-1], key=_TIME))
        and one_currency(firm + exchange)
        and totals_agree(firm, exchange, tolerance)
    )


def totals_agree(firm: list[Fill], exchange: list[Fill], tolerance: Tolerance) -> bool:
    """Only a price that is written as an average may have been rounded. More leeway would dilute a wrong price."""
    ours, theirs, fills = notional(firm), notional(exchange), firm + exchange
    if not same(total_qty(firm), total_qty(exchange), tolerance.qty):
        return False
    if same(ours, theirs):
        return True
    long = max(min(fill.decimals for fill in fills) + 2, _SHORTEST_AVERAGE)
    rounding = sum(
        fill.qty * unit(fill.decimals if fill.decimals >= long else max(long, AVERAGE_DECIMALS)) for fill in fills
    )
    return same(ours, theirs, min(rounding, abs(theirs) // BASIS_POINTS))


def averages_agree(average: int, their_notional: int, their_qty: int, rounding: int, tolerance: Tolerance) -> bool:
    slack = max(min(rounding * their_qty, abs(their_notional) // BASIS_POINTS), tolerance.average * their_qty)
    return same(average * their_qty, their_notional, slack)


def one_currency(fills: list[Fill]) -> bool:
    return len({fill.currency for fill in fills if fill.currency}) < 2


def one_for_one(firm: list[Fill], exchange: list[Fill]) -> bool:
    """Whether each fill has a twin that differs at most in price or in time. Pooling those would hide the error."""

    def twins(order: Callable[[Fill], tuple[int, int]]) -> bool:
        return all(
            same(a.qty, b.qty) and (same(a.price, b.price) or coincide(a, b))
            for a, b in zip(sorted(firm, key=order), sorted(exchange, key=order), strict=True)
        )

    return len(firm) == len(exchange) and (twins(attrgetter("qty", "price")) or twins(attrgetter("qty", "valid_us")))


def _mostly_pairs(firm: list[Fill], exchange: list[Fill]) -> bool:
    """Lines that are cut differently are seldom equal. Around many that are, lie errors that offset each other."""
    fewer = min(len(firm), len(exchange))
    if fewer <= _MOST_CHANCE_PAIRS or (coincide(firm[0], firm[-1]) and coincide(exchange[0], exchange[-1])):
        return False
    alike: dict[tuple[int, int], deque[Fill]] = defaultdict(deque)
    for fill in exchange:
        alike[fill.qty, fill.price].append(fill)
    pairs = 0
    for fill in firm:
        twins = alike[fill.qty, fill.price]
        while twins and twins[0].valid_us < fill.valid_us and not coincide(fill, twins[0]):
            twins.popleft()
        if twins and coincide(fill, twins[0]):
            twins.popleft()
            pairs += 1
    return pairs > max(_MOST_CHANCE_PAIRS, fewer // 2)


def _can_avoid_cuts(firm: list[Fill], exchange: list[Fill]) -> bool:
    """Whether, in some order that the window allows, the running quantities first agree at the very end."""
    if _meet_only_at_the_end(firm, exchange):
        return True
    sides, everything = (firm, exchange), ((1 << len(firm)) - 1, (1 << len(exchange)) - 1)
    stack, seen = [((0, 0), (0, 0))], set()
    for _ in range(_REORDERING_STEPS + len(firm) + len(exchange)):
        if not stack:
            break
        used, running = stack.pop()
        behind = int(running[1] < running[0])
        for index in reversed(list(_may_come_next(sides[behind], used[behind]))):
            bit, qty = 1 << index, sides[behind][index].qty
            now_used = (used[0], used[1] | bit) if behind else (used[0] | bit, used[1])
            now_running = (running[0], running[1] + qty) if behind else (running[0] + qty, running[1])
            if now_used == everything:
                return True
            if now_used not in seen and not same(*now_running):
                seen.add(now_used)
                stack.append((now_used, now_running))
    return False


def _meet_only_at_the_end(firm: list[Fill], exchange: list[Fill]) -> bool:
    """In the order of their times, which is the likeliest."""
    ours, theirs = (list(accumulate([fill.qty for fill in side])) for side in (firm, exchange))
    totals = [*sorted(ours[:-1] + theirs[:-1]), min(ours[-1], theirs[-1])]
    return all(a < b and not same(a, b) for a, b in pairwise(totals))


def _may_come_next(fills: list[Fill], used: int, most: int = 16) -> Iterator[int]:
    first_unused = (~used & (used + 1)).bit_length() - 1
    for index in range(first_unused, min(len(fills), first_unused + most)):
        if not coincide(fills[first_unused], fills[index]):
            return
        if not used >> index & 1:
            yield index
