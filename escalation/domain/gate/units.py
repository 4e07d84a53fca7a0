"""Whether two sides count in different units. One order cannot show that: it may as well be a slipped zero."""

from collections.abc import Sequence
from fractions import Fraction

from recon.domain.fills import Fill, total_qty
from recon.domain.numbers import ONE

_SMALLEST_CONTRACT = 5


def ratio(fills: Sequence[Fill], firm_source: str, exchange_source: str) -> Fraction | None:
    """The firm's quantity over the exchange's, if both have any."""
    ours = total_qty(fill for fill in fills if fill.firm and fill.source == firm_source)
    theirs = total_qty(fill for fill in fills if not fill.firm and fill.source == exchange_source)
    return Fraction(ours, theirs) if ours and theirs else None


def contract_size(factor: Fraction | None) -> int | None:
    """The size of contract that would explain this ratio, if contracts come in such a size."""
    if factor is None:
        return None
    size = round(max(factor, 1 / factor))
    is_round = size % 5 == 0 and len(str(size).rstrip("0")) <= 3
    return size if is_round and size >= _SMALLEST_CONTRACT else None


def evidence(factor: Fraction, fills: Sequence[Fill], of_other_orders: Sequence[Fraction]) -> str | None:
    """What shows that this factor is a matter of units, if anything does and nothing speaks against it."""
    if any(other != factor for other in of_other_orders):
        return None
    if any(fill.multiplier == max(factor, 1 / factor) * ONE for fill in fills):
        return "the instrument's multiplier"
    return "as on all its other orders in this instrument" if of_other_orders else None
