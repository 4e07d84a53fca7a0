"""Why fills are in no group. This only explains: nothing here can make a match."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator

from journal.domain.time import DAY_US
from recon.domain.fills import Fill, coincide, notional, total_qty, window
from recon.domain.findings import Cause
from recon.domain.groups import AVERAGE_DECIMALS, Tolerance, averages_agree, one_currency
from recon.domain.numbers import same, unit

_NEIGHBOURS = 16
_LACKING = {True: Cause.NO_EXCHANGE_FILL, False: Cause.NO_FIRM_FILL}  # By whether the fill is the firm's.


def explain(unpaired: list[Fill], everyone: list[Fill], tolerance: Tolerance, timed: bool = True) -> set[Cause]:
    """Unless they are `timed`, no fill is another's neighbour."""
    left = [fill for fill in unpaired if not fill.orphan]
    causes = {Cause.ORPHAN_CORRECTION} if len(left) < len(unpaired) else set()
    if _shares_an_exec_id(left, everyone):
        causes.add(Cause.CONFLICTING_DUPLICATE)
    if len({fill.firm for fill in left}) == 2:
        # The likeliest reading first: a twin that differs in one respect, then a summary, then any neighbour.
        left = _without_twins(left, causes, tolerance, lambda fill: (fill.qty, fill.price), most_differences=1)
        left = _without_twins(left, causes, tolerance, lambda fill: fill.qty, most_differences=1)
        if timed and _differ_only_in_quantity(left, tolerance):
            return causes | {Cause.QUANTITY}
        left = _without_summaries(left, causes, tolerance)
        left = _without_twins(left, causes, tolerance, lambda fill: fill.price, most_differences=1)
        if timed:
            left = _without_twins(left, causes, tolerance, lambda fill: None, most_differences=5)
    return causes | {_LACKING[fill.firm] for fill in left}


def differences(a: Fill, b: Fill, tolerance: Tolerance) -> list[Cause]:
    agreements = {
        Cause.PRICE: same(a.price, b.price, tolerance.price),
        Cause.QUANTITY: same(a.qty, b.qty, tolerance.qty),
        Cause.TIME: coincide(a, b),
        Cause.SIDE: a.side == b.side,
        Cause.INSTRUMENT: a.symbol == b.symbol,
        Cause.CURRENCY: one_currency([a, b]),
    }
    return [cause for cause, agrees in agreements.items() if not agrees]


def _differ_only_in_quantity(fills: list[Fill], tolerance: Tolerance) -> bool:
    """Fill for fill. Where such errors offset each other, the sides would otherwise look like summary and legs."""
    firm, exchange = [fill for fill in fills if fill.firm], [fill for fill in fills if not fill.firm]
    pairs = zip(firm, exchange, strict=True)
    return 0 < len(firm) == len(exchange) and all(differences(a, b, tolerance) == [Cause.QUANTITY] for a, b in pairs)


def _shares_an_exec_id(fills: list[Fill], everyone: list[Fill]) -> bool:
    if len({fill.exec_id for fill in everyone}) == len(everyone):
        return False
    ids = Counter(_exec_identity(fill) for fill in everyone if fill.exec_id and not fill.orphan)
    return any(ids[_exec_identity(fill)] > 1 for fill in fills)


def _exec_identity(fill: Fill) -> Hashable:
    return fill.firm, fill.source, fill.exec_id, fill.symbol, fill.side, fill.valid_us // DAY_US


def _without_twins(
    fills: list[Fill],
    causes: set[Cause],
    tolerance: Tolerance,
    alike: Callable[[Fill], Hashable],
    most_differences: int,
) -> list[Fill]:
    candidates = defaultdict(list)
    for fill in fills:
        if not fill.firm:
            candidates[alike(fill)].append(fill)
    explained: set[Fill] = set()
    for fill in fills:
        others = candidates.get(alike(fill)) if fill.firm else None
        for index in _nearest(fill, others) if others else ():
            assert others is not None
            found = differences(fill, others[index], tolerance)
            # A fill at another time is only a twin if nothing else differs.
            if 0 < len(found) <= most_differences and (found == [Cause.TIME] or Cause.TIME not in found):
                causes.update(found)
                explained.update((fill, others.pop(index)))
                break
    return [fill for fill in fills if fill not in explained]


def _nearest(fill: Fill, others: list[Fill]) -> Iterator[int]:
    start = bisect_left(others, fill.valid_us - window(fill, fill), key=lambda other: other.valid_us)
    yield from range(start, min(len(others), start + _NEIGHBOURS))
    yield from range(start - 1, max(-1, start - 1 - _NEIGHBOURS), -1)


def _without_summaries(fills: list[Fill], causes: set[Cause], tolerance: Tolerance) -> list[Fill]:
    """Explains what is left as a whole, where one side looks like the other's summary."""
    firm, exchange = [fill for fill in fills if fill.firm], [fill for fill in fills if not fill.firm]
    if not firm or not exchange or len(fills) < 3:
        return fills
    overlap = all(
        a[0].valid_us <= b[-1].valid_us + window(a[0], b[-1]) for a, b in ((firm, exchange), (exchange, firm))
    )
    qty = total_qty(exchange)
    if same(total_qty(firm), qty, tolerance.qty):
        rounding = unit(min(min(fill.decimals for fill in fills) + 2, AVERAGE_DECIMALS))
        agreements = {
            Cause.PRICE: averages_agree(
                notional(firm) // total_qty(firm), notional(exchange), qty, rounding, tolerance
            ),
            Cause.TIME: overlap,
            Cause.SIDE: len({fill.side for fill in fills}) == 1,
            Cause.INSTRUMENT: len({fill.symbol for fill in fills}) == 1,
            Cause.CURRENCY: one_currency(fills),
        }
        doubt = Cause.PRICE if coincide(firm[-1], exchange[-1]) else Cause.TIME
        causes.update([cause for cause, agrees in agreements.items() if not agrees] or [doubt])
        return []
    fewer, more = sorted((firm, exchange), key=len)
    is_summary = len(fewer) == 1 and fewer[0].qty > max(fill.qty for fill in more)
    if is_summary and overlap and len({(fill.symbol, fill.side) for fill in fills}) == 1:
        causes.add(Cause.QUANTITY)
        return []
    return fills
