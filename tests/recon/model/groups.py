"""When fills may be a group, and when they must be, by brute force.

The rules leave the order of near-simultaneous fills open, so there are two tests: `objection` finds what no
reading allows, and `plainly_ties_out` accepts only what every reading allows.
"""

from decimal import Decimal
from itertools import combinations, pairwise


def objection(reference, group):
    """Why these fills cannot be a group, if they cannot."""
    firm, exchange = _sides(group)
    if not firm or not exchange:
        return "it has one side only"
    if len({(fill.order, fill.symbol, fill.side) for fill in group}) > 1 or group[0].order is None:
        return "it mixes orders, symbols or sides"
    if _qty(firm) != _qty(exchange):
        return "its quantities differ"
    window = reference.window(*group)
    if not any(set(group) <= set(stretch) for stretch in stretches(reference, group[0].order, widest=True)):
        return "it spans a cut"
    if len(group) == 2:
        holds = abs(firm[0].at - exchange[0].at) <= window and firm[0].price == exchange[0].price
        return None if holds else "the pair differs in time or price"
    if _is_one_burst(reference, firm, exchange):
        return None
    if not all(_may_be_a_run(reference, side, window) for side in (firm, exchange)):
        return "its legs are not consecutive"
    few, many = sorted((firm, exchange), key=len)
    if len(few) == 1:
        if not many[0].at - window <= few[0].at <= many[-1].at + window:
            return "the summary is outside its legs' span"
        return None if abs(few[0].price - _average(many)) <= _leeway(few[0], many) else "the average is wrong"
    if abs(firm[-1].at - exchange[-1].at) > window:
        return "its runs end apart"
    if abs(_average(firm) - _average(exchange)) > _block_leeway(group):
        return "its averages differ"
    if len(firm) == len(exchange) and all(
        ours.qty == theirs.qty and abs(ours.at - theirs.at) <= window
        for ours, theirs in zip(firm, exchange, strict=True)
    ):
        return "its fills correspond one for one"
    return None


def _is_one_burst(reference, firm, exchange):
    times = [fill.at for fill in firm + exchange]
    together = max(times) - min(times) <= reference.window(*firm, *exchange)
    return min(len(firm), len(exchange)) > 1 and together and abs(_average(firm) - _average(exchange)) < Decimal("2e-6")


def summary_side(group):
    few, many = sorted(_sides(group), key=len)
    return few if len(few) == 1 < len(many) else None


def stretches(reference, order, widest=False):
    """The order's live fills, cut wherever no window reaches across a gap while the running quantities agree."""
    fills = reference.live(order)
    pieces = [fills[:1]]
    for position, (before, after) in enumerate(pairwise(fills), start=1):
        window = reference.window(*fills) if widest else reference.window(before, after)
        firm, exchange = _sides(pieces[-1])
        bridged = any(fill.at + reference.window(fill) >= after.at for fill in fills[:position])
        bridged |= any(fill.at - reference.window(fill) <= before.at for fill in fills[position:])
        if after.at - before.at > window and not bridged and _qty(firm) == _qty(exchange):
            pieces.append([])
        pieces[-1].append(after)
    return pieces


def ends_together(reference, stretch):
    firm, exchange = _sides(stretch)
    return bool(firm and exchange) and abs(firm[-1].at - exchange[-1].at) <= reference.window(firm[-1], exchange[-1])


def can_be_grouped_whole(reference, stretch):
    if not stretch:
        return True
    first, *rest = stretch
    return any(
        can_be_grouped_whole(reference, [fill for fill in rest if fill not in others])
        for count in range(1, len(rest) + 1)
        for others in combinations(rest, count)
        if plainly_ties_out(reference, [first, *others])
    )


def plainly_ties_out(reference, group):
    few, many = sorted(_sides(group), key=len)
    if not few or _qty(few) != _qty(many) or not _same_terms(group):
        return False
    if len(group) == 2:
        return abs(few[0].at - many[0].at) <= reference.window(*group) and few[0].price == many[0].price
    if not (_is_a_run(reference, many) and _is_a_run(reference, few)):
        return False
    window = min(reference.window(fill) for fill in few)
    if len(few) == 1:
        inside = many[0].at - window <= few[0].at <= many[-1].at + window
        return inside and abs(few[0].price - _average(many)) <= _leeway(few[0], many)
    earlier_cut = {_qty(few[:n]) for n in range(1, len(few))} & {_qty(many[:n]) for n in range(1, len(many))}
    one_for_one = sorted(fill.qty for fill in few) == sorted(fill.qty for fill in many)
    agree = abs(_average(few) - _average(many)) <= _block_leeway(group)
    agree &= abs(_average(few) - _average(many)) < _average(few) / 10_000
    return ends_together(reference, group) and agree and not earlier_cut and not one_for_one


def _block_leeway(group):
    decimals = list(map(_decimals, group))
    return Decimal(1).scaleb(-max(*decimals, min(min(decimals) + 2, 4)))


def _outsiders(reference, run):
    return [fill for fill in reference.live(run[0].order, run[0].book) if fill not in run]


def _is_a_run(reference, run):
    return len(run) == 1 or not any(run[0].at <= fill.at <= run[-1].at for fill in _outsiders(reference, run))


def _may_be_a_run(reference, run, window):
    prices = {fill.price for fill in run}
    return not any(
        run[0].at + window < fill.at < run[-1].at - window
        for fill in _outsiders(reference, run)
        if _same_terms([fill, run[0]]) and (len(prices) > 1 or fill.price in prices)
    )


def _leeway(summary, legs):
    decimals = max(_decimals(summary), min(max(map(_decimals, legs)) + 2, 8))
    return min(Decimal(1).scaleb(-decimals), abs(summary.price) / 10_000)


def _decimals(fill):
    return -fill.price.as_tuple().exponent


def _same_terms(fills):
    return len({(fill.symbol, fill.side) for fill in fills}) == 1


def _sides(fills):
    in_time = sorted(fills, key=lambda fill: fill.at)
    return [fill for fill in in_time if fill.book == "firm"], [fill for fill in in_time if fill.book == "exchange"]


def _qty(fills):
    return sum(fill.qty for fill in fills)


def _average(fills):
    return sum(fill.qty * fill.price for fill in fills) / _qty(fills)


def any_simple_group(reference, fills):
    """A pair, or a summary with its legs, among these fills."""
    for size in range(2, len(fills) + 1):
        for group in combinations(fills, size):
            if min(map(len, _sides(group))) == 1 and plainly_ties_out(reference, group):
                return group
    return None
