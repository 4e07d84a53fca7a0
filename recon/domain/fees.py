"""Whether two records of a group of fills charge the same. A charge is positive here, and a rebate negative."""

from collections.abc import Iterable
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from readers import currencies
from recon.domain.allowances import FeeTolerance, Tariff
from recon.domain.fills import Fill, total_qty
from recon.domain.groups import BASIS_POINTS, Group
from recon.domain.numbers import ONE, to_units, unit
from recon.domain.value import gross_value

_COIN_PLACES = 8


class FeeGap(NamedTuple):
    ours: int  # What the firm booked, or else what the tariff gives.
    theirs: int
    currency: str | None
    basis: str  # What was compared: "fees", "commissions", "other charges", "tariff" or "currencies".

    @property
    def overcharge(self) -> int:
        """Amounts in two currencies cannot be set against each other."""
        return self.theirs if self.basis == "currencies" else self.theirs - self.ours


class _Charges(NamedTuple):
    total: int | None
    commission: int | None
    others: int | None


@cache
def rounding(currency: str | None) -> int:
    """One minor unit. A cent is no measure for a coin, unless it is one that tracks a currency."""
    is_coin = currency is not None and not currencies.is_iso(currency[:3])
    return unit(_COIN_PLACES if is_coin else currencies.places(currency))


def gap(group: Group, tolerance: FeeTolerance, tariff: Tariff | None, is_whole_order: bool) -> FeeGap | None:
    ours, theirs = _charges(group.firm), _charges(group.exchange)
    if theirs.total is None or (ours.total is None and tariff is None):
        return None
    charged_in = [fill.fee_currency for fill in group.exchange + group.firm if fill.fee_currency and fill.fee]
    currency = next(filter(None, [*charged_in, *(fill.currency for fill in group.fills)]), None)
    slack = rounding(currency) * max(len(group.firm), len(group.exchange))
    slack += to_units(tolerance.cash) + _at_rates(group.exchange, tolerance.per_unit, tolerance.basis_points)
    if ours.total is None:
        assert tariff is not None
        # With no fee of the firm's beside it, nothing shows which sign this source gives a charge.
        charged = abs(theirs.total if theirs.commission is None else theirs.commission)
        expected = _beyond_tariff(group.exchange, charged, tariff, slack, is_whole_order)
        return None if expected is None else FeeGap(expected, charged, currency, "tariff")
    if _currencies(group.firm) != _currencies(group.exchange) and _currencies(group.firm) and len(set(charged_in)) > 1:
        return FeeGap(ours.total, theirs.total, currency, "currencies")
    gaps = [
        FeeGap(mine, yours, currency, basis)
        for mine, yours, basis in _like_with_like(ours, theirs)
        if mine is not None and yours is not None
    ]
    return gaps[0] if gaps and all(abs(each.overcharge) > slack for each in gaps) else None


def _like_with_like(ours: _Charges, theirs: _Charges) -> list[tuple[int | None, int | None, str]]:
    """The figures that may be set side by side. It is enough for one pair of them to agree."""
    totals = (ours.total, theirs.total, "fees")
    if (ours.others is None) == (theirs.others is None):
        both_give_commission = ours.commission is not None and theirs.commission is not None
        return [totals] if both_give_commission else [totals, (ours.others, theirs.others, "other charges")]
    plain = ours if ours.others is None else theirs
    if plain.commission is not None:
        return [(ours.commission, theirs.commission, "commissions")]
    # A column called only "fee" may hold everything, or the commission alone.
    mine, yours = (side.total if side is plain else side.commission for side in (ours, theirs))
    return [totals, (mine, yours, "commissions")]


def _beyond_tariff(fills: list[Fill], charged: int, tariff: Tariff, slack: int, is_whole_order: bool) -> int | None:
    """What should have been charged, if something else was."""
    minimum = to_units(tariff.minimum)
    at_rates = _at_rates(fills, tariff.per_unit, tariff.basis_points)
    once = max(at_rates, minimum)
    on_each = sum(max(_at_rates([fill], tariff.per_unit, tariff.basis_points), minimum) for fill in fills)
    if is_whole_order:
        holds = min(abs(charged - once), abs(charged - on_each)) <= slack
    else:
        # An order's minimum may be charged on its first fill, and set against the later ones.
        holds = at_rates - minimum - slack <= charged <= on_each + slack
    return None if holds else once


def _at_rates(fills: list[Fill], per_unit: Decimal, basis_points: Decimal) -> int:
    by_quantity = total_qty(fills) * to_units(per_unit) // ONE if per_unit else 0
    by_value = gross_value(fills) * to_units(basis_points) // (BASIS_POINTS * ONE * ONE) if basis_points else 0
    return by_quantity + by_value


def _charges(fills: list[Fill]) -> _Charges:
    return _Charges(
        _sum(fill.fee for fill in fills),
        _sum(fill.commission for fill in fills),
        _sum(fill.other_fees for fill in fills),
    )


def _currencies(fills: list[Fill]) -> set[str]:
    return {fill.fee_currency for fill in fills if fill.fee_currency and fill.fee}


def _sum(amounts: Iterable[int | None]) -> int | None:
    stated = [amount for amount in amounts if amount is not None]
    return sum(stated) if stated else None
