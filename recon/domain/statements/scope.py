"""An account's day in one instrument and side, and what can be wrong with it."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Set
from datetime import date

import msgspec

from recon.domain.fills import Fill, total_qty
from recon.domain.findings import Cause
from recon.domain.groups import Group, Tolerance


class Rules(msgspec.Struct, frozen=True):
    """How one record is compared with the firm's."""

    tolerance: Tolerance = Tolerance()
    timed: bool = False  # If not, each line comes with a window so wide that it coincides with any fill.
    orders: Mapping[int, int] = {}  # The order of each fill that has one.

    def order(self, fill: Fill) -> Hashable:
        return self.orders.get(fill.id)

    def order_and_price(self, fill: Fill) -> Hashable:
        return (self.orders[fill.id], fill.price) if fill.id in self.orders else None

    def price(self, fill: Fill) -> Hashable:
        return fill.price


class Tied(msgspec.Struct):
    """Groups, and the fills and lines that are in none."""

    groups: list[Group]
    firm: list[Fill]
    lines: list[Fill]

    @property
    def left(self) -> list[Fill]:
        return self.firm + self.lines

    @property
    def surplus(self) -> int:
        """How much more the firm has left than the statement."""
        return total_qty(self.firm) - total_qty(self.lines)


class Scope(msgspec.Struct, eq=False):
    day: date
    account: str | None  # None where either side does not say, and the accounts are taken together.
    certain: list[Group]
    tied: Tied
    next_days: Set[date] = frozenset()  # The business day after, by the calendars of its fills' markets.
    # The record does not answer for these fills. They are here only in case it shows one in the wrong place.
    offered: bool = False


class Break(msgspec.Struct, frozen=True, kw_only=True):
    causes: Set[Cause]
    named: list[Fill]
    valued: list[Fill]  # These give the exact difference. One may be a copy that stands on the other side.
    closes: list[Fill]  # What a decision must close, so that the rest ties out without them.


def mirrored(fill: Fill) -> Fill:
    """The same trade as the other side would have it."""
    return msgspec.structs.replace(fill, firm=not fill.firm)


def gathered(fills: Iterable[Fill], key: Callable[[Fill], Hashable]) -> list[list[Fill]]:
    """The fills that share each key, where there are several. None is no key."""
    by_key = defaultdict(list)
    for fill in fills:
        by_key[key(fill)].append(fill)
    by_key.pop(None, None)
    return [alike for alike in by_key.values() if len(alike) > 1]


def without(fills: list[Fill], taken: Iterable[Fill]) -> list[Fill]:
    gone = set(taken)
    return [fill for fill in fills if fill not in gone] if gone else fills
