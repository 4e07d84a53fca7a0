"""When a suggestion may close an exception with no person."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

from escalation.domain.gate.checks import Verdict
from escalation.domain.policy import Policy
from recon.domain.numbers import EXACT, plain


@dataclass(frozen=True)
class Allowance:
    policy: Policy
    stopped: bool
    spent_today: Mapping[str, Decimal]  # By currency.


def stakes(verdict: Verdict) -> dict[str, Decimal]:
    """An unknown key and its missing pair are two views of one trade, so the larger view counts."""
    views: dict[tuple[str, bool], Decimal] = {}
    for file in verdict.files:
        view = (file.worth.currency or "", file.is_stray)
        views[view] = EXACT.add(views.get(view, 0), file.worth.value)
    return {currency: max(views.get((currency, stray), Decimal(0)) for stray in (True, False)) for currency, _ in views}


def objection(verdict: Verdict, allowance: Allowance) -> str | None:
    """Why a person has to decide this match, or None if nobody need."""
    if not verdict.verified:
        return verdict.doubt or "no named rule verifies it"
    for currency, value in stakes(verdict).items():
        limits = allowance.policy.thresholds.get(currency)
        if limits is None or not limits.unilateral:
            return f"the policy lets no agent act alone in {currency or 'an unstated currency'}"
        if value >= limits.unilateral:
            return f"its value is not under the limit of {Decimal(plain(limits.unilateral)):,f} {currency}"
        if value >= limits.second_approval:
            return "its value calls for a second person's approval"
        if EXACT.add(allowance.spent_today.get(currency, 0), value) > limits.daily_cap:
            return f"it would pass today's cap of {Decimal(plain(limits.daily_cap)):,f} {currency}"
    for file in verdict.files:
        worth = file.worth
        if not worth.is_known:
            return f"the contract size of {worth.symbol} is unknown"
        if worth.risk > allowance.policy.thresholds[worth.currency or ""].risk:
            return "its risk delta is not low"
    if untrusted := [
        reading.rule for reading in verdict.readings if reading.rule not in allowance.policy.unilateral_rules
    ]:
        return f"the policy does not let the {untrusted[0]} rule act alone"
    return "a supervisor has stopped all unilateral action" if allowance.stopped else None
