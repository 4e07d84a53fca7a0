"""What has to be settled about one order's prices before they can be compared."""

from collections.abc import Callable, Iterable
from decimal import Decimal

from msgspec.structs import replace

from recon.domain.fills import Fill
from recon.domain.groups import BASIS_POINTS, Tolerance
from recon.domain.numbers import ONE, to_units
from recon.domain.settings import SourceSettings


def align_unmarked(fills: list[Fill]) -> None:
    """Converts a price with no currency if it is plainly in the minor unit that another fill was marked in."""
    marked = next((fill for fill in fills if fill.minor_places and fill.price), None)
    if marked is None:
        return
    for fill in fills:
        if fill.currency is None and fill.symbol == marked.symbol and abs(fill.price) > 10 * abs(marked.price):
            fill.price //= 10**marked.minor_places
            fill.decimals += marked.minor_places
            fill.currency, fill.minor_places = marked.currency, marked.minor_places


def widened(
    tolerance: Tolerance,
    sources: Iterable[SourceSettings],
    fills: list[Fill],
    tick_size: Callable[[Fill], Decimal | None],
) -> Tolerance:
    """With the most by which any of these fills' prices may be out, which is set by the strictest of them."""
    allowed = next((source.price_tolerance for source in sources if source.price_tolerance), None)
    if allowed is None or not fills:
        return tolerance
    one_of_each = {fill.symbol: fill for fill in fills}.values() if allowed.ticks else ()
    ticks = [tick_size(fill) or 0 for fill in one_of_each]
    slack = max(
        to_units(allowed.ticks * min(ticks, default=0)),
        min(abs(fill.price) for fill in fills) * to_units(allowed.basis_points) // (BASIS_POINTS * ONE),
        to_units(allowed.cash) * ONE * ONE // max(1, *(fill.qty * fill.multiplier for fill in fills)),
    )
    return replace(tolerance, price=max(tolerance.price, slack), average=max(tolerance.average, slack))
