"""The trades that would bring the firm's books into line with another record."""

from typing import Literal

import msgspec

from recon.domain.fills import Fill, notional, total_qty


class Trade(msgspec.Struct, frozen=True):
    action: Literal["book", "cancel"]
    side: str
    symbol: str
    qty: int
    price: int


def trades(valued: list[Fill]) -> list[Trade]:
    """Takes the fills that give a finding's risk delta. One trade where that is enough, and otherwise two."""
    found = []
    for symbol, side in sorted({(fill.symbol, fill.side) for fill in valued if not fill.orphan}):
        alike = [fill for fill in valued if (fill.symbol, fill.side) == (symbol, side) and not fill.orphan]
        ours, theirs = [fill for fill in alike if fill.firm], [fill for fill in alike if not fill.firm]
        qty, value = total_qty(theirs) - total_qty(ours), notional(theirs) - notional(ours)
        prices = [fill.price for fill in alike]
        if qty and min(prices) <= value // qty <= max(prices):
            found.append(Trade("book" if qty > 0 else "cancel", side, symbol, abs(qty), value // qty))
        elif qty or value:
            found += [_whole("cancel", ours), _whole("book", theirs)]
    return found


def _whole(action: Literal["book", "cancel"], fills: list[Fill]) -> Trade:
    return Trade(action, fills[0].side, fills[0].symbol, total_qty(fills), notional(fills) // total_qty(fills))
