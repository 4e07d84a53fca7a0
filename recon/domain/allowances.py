"""How far a source may differ from the firm, and what it has agreed to charge. These are parts of its settings."""

from decimal import Decimal

import msgspec

from recon.domain.documents import Document

NOTHING = Decimal(0)


class _Amounts(Document, frozen=True):
    def __post_init__(self) -> None:
        for name, amount in msgspec.structs.asdict(self).items():
            if not (amount.is_finite() and 0 <= amount <= Decimal("1e12")):
                raise ValueError(f"{name} must be between 0 and 1e12, and is {amount}")


class PriceTolerance(_Amounts, frozen=True, kw_only=True):
    """The widest of these applies."""

    ticks: Decimal = NOTHING  # Of the tick size in the table of instruments.
    basis_points: Decimal = NOTHING
    cash: Decimal = NOTHING  # In the value of a fill.


class FeeTolerance(_Amounts, frozen=True, kw_only=True):
    """These are added up, for each group of fills."""

    cash: Decimal = NOTHING
    per_unit: Decimal = NOTHING
    basis_points: Decimal = NOTHING


class Tariff(_Amounts, frozen=True, kw_only=True):
    per_unit: Decimal = NOTHING
    basis_points: Decimal = NOTHING
    minimum: Decimal = NOTHING
