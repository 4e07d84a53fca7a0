"""The spread rule: one side's legs, by their ratios and signed prices, assemble into the other side's spread."""

from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter

from escalation.domain.gate.case_file import CaseFile
from escalation.domain.gate.proposals import Reading
from recon.domain.fills import Fill, coincide, notional, total_qty
from recon.domain.groups import one_currency
from recon.domain.numbers import same

_LARGEST_RATIO = 10


def assemble(file: CaseFile) -> Reading | None:
    fills = file.fills
    if len({fill.firm for fill in fills}) == 1:
        # A venue may report the spread, which has tied out, and its marked legs as well.
        if not all(fill.leg for fill in fills):
            return None
        others = (fill for fill in file.book.fills if fill.firm != fills[0].firm and not fill.leg)
        beside = [other for other in others if any(coincide(other, fill) for fill in fills)]
        fills = sorted(fills + beside, key=attrgetter("valid_us"))
    recipes = set()
    # Each execution has to assemble by itself, or two wrong prices could cancel out.
    for execution in _executions(fills):
        if (recipe := _recipe(execution)) is None:
            return None
        recipes.add(recipe)
    return Reading("spread", recipes.pop()) if len(recipes) == 1 else None


def _executions(fills: list[Fill]) -> Iterator[list[Fill]]:
    start = 0
    for index in range(1, len(fills) + 1):
        if index == len(fills) or not coincide(fills[index - 1], fills[index]):
            yield fills[start:index]
            start = index


def _recipe(fills: list[Fill]) -> str | None:
    sides: dict[bool, dict[tuple[str, str], list[Fill]]] = {True: defaultdict(list), False: defaultdict(list)}
    for fill in fills:
        sides[fill.firm][fill.symbol, fill.side].append(fill)
    spreads, legs = sorted(sides.values(), key=len)
    if len(spreads) != 1 or len(legs) < 2 or not one_currency(fills):
        return None
    (((name, side), spread),) = spreads.items()
    if len({name, *(symbol for symbol, _ in legs)}) <= len(legs):
        return None
    qty, paid, parts = total_qty(spread), 0, []
    for (symbol, leg_side), leg in sorted(legs.items()):
        ratio, remainder = divmod(total_qty(leg), qty)
        if remainder or not 0 < ratio <= _LARGEST_RATIO:
            return None
        sign = 1 if leg_side == side else -1
        paid += sign * notional(leg)
        parts.append(f"{sign * ratio:+d} {symbol}")
    return f"the legs {', '.join(parts)} make one {name}, at its price" if same(paid, notional(spread)) else None
