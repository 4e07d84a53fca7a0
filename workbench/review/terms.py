"""How two records of one trade differ in its other terms, in words."""

from collections.abc import Callable, Iterable

from django.utils.text import get_text_list

from escalation.models import Case
from recon.domain.fills import VARIANT_SEPARATOR, Fill, Valuation
from recon.domain.findings import Cause
from recon.domain.numbers import from_units
from recon.domain.terms import CAUSES
from workbench.kit import formats


def differences(case: Case, firm: list[Fill], exchange: list[Fill]) -> str | None:
    """A clause, if these fills have matched and differ only in their terms."""
    one_name = len({fill.symbol for fill in firm + exchange}) == 1
    if not set(case.causes) <= {*CAUSES, Cause.INSTRUMENT} or not one_name:
        return None
    clauses = {
        Cause.INSTRUMENT: _both("we have it as {}, and they as {}", firm, exchange, _particulars),
        Cause.ACCOUNT: _both("we have it in account {}, and they in {}", firm, exchange, lambda fill: fill.account),
        Cause.FEE: _fees(case, firm, exchange),
        Cause.SETTLE_DATE: _both("we settle it on {}, and they on {}", firm, exchange, lambda fill: fill.settle_date),
        Cause.OMITTED: f"another file of {'ours' if any(fill.omitted for fill in firm) else 'theirs'} omits it",
    }
    return "; ".join(clause for cause, clause in clauses.items() if cause in case.causes)


def _both(wording: str, firm: list[Fill], exchange: list[Fill], term: Callable[[Fill], object]) -> str:
    stated = (sorted({str(value) for value in map(term, side) if value}) for side in (firm, exchange))
    return wording.format(*(get_text_list(list(values), "and") or "nothing stated" for values in stated))


def _particulars(fill: Fill) -> str:
    parts = [part for part in (fill.variant or "").split(VARIANT_SEPARATOR) if part]
    if fill.valuation == Valuation.STATED:
        parts.append(f"multiplier {formats.exact(from_units(fill.multiplier))}")
    return ", ".join(parts)


def _fees(case: Case, firm: list[Fill], exchange: list[Fill]) -> str:
    if all(fill.fee is None for fill in firm):
        gap = f"{formats.money(case.cash.copy_abs())} {'more' if case.cash < 0 else 'less'}"
        return f"they charge {_charged(exchange)}, which is {gap} than their tariff"
    return f"we booked {_charged(firm)}, and they charge {_charged(exchange)}"


def _charged(fills: list[Fill]) -> str:
    def amount(units: Iterable[int | None]) -> str:
        total = from_units(sum(filter(None, units)))
        currency = next(filter(None, (fill.fee_currency or fill.currency for fill in fills)), "")
        return f"{formats.price(total)} {currency}".strip()

    fees = f"fees of {amount(fill.fee for fill in fills)}"
    if any(fill.other_fees for fill in fills) and any(fill.commission for fill in fills):
        return f"{fees} ({amount(fill.commission for fill in fills)} of it commission)"
    return fees
