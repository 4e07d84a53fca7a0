from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal


@dataclass(eq=False)
class PositionFile:
    """What a case file holds, in place of fills, where a position differs."""

    case_id: int
    account: str
    symbol: str
    date: date
    ours: Decimal  # With what open exceptions on fills explain.
    theirs: Decimal
    price: Decimal | None
    opening_price: Decimal | None  # On the statement from which ours is reckoned.
    mirrors: Sequence["PositionFile"] = ()  # The account's other open differences that are equal and opposite.
