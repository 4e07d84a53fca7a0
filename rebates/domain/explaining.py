"""Why a deal earns what it does, in one sentence."""

from dataclasses import dataclass
from decimal import Decimal

from journal.domain.words import exact
from rebates.domain.exact import exactly
from rebates.domain.programmes import Programme


@dataclass(frozen=True)
class Facts:
    partner: str  # The one credited.
    period: str
    programme: Programme  # As it stood at the time of the deal.
    tier: int
    lots: Decimal
    volume_before: Decimal
    reached_by: str | None  # The deal that took the volume into its tier.
    first_rate: Decimal
    corrected_because: str | None


@exactly
def sentence(facts: Facts) -> str:
    programme, tier = facts.programme, facts.programme.tiers[facts.tier]

    def money(amount: Decimal) -> str:
        return f"{exact(amount, programme.places)} {programme.currency}"

    text = f"{facts.partner} had {exact(facts.volume_before)} lots in {facts.period} before this deal, "
    text += f"in the tier from {exact(tier.from_lots)} lots" if facts.tier else "in the first tier"
    text += f" that deal {facts.reached_by} reached" * bool(facts.reached_by)
    text += f", so it earns {money(tier.per_lot)} a lot, or {money(facts.lots * tier.per_lot)}"
    if (after := programme.tier_at(facts.volume_before + facts.lots)) > facts.tier:
        reached = programme.tiers[after]
        text += (
            f"; it reached {exact(reached.from_lots)} lots itself, so later deals earn {money(reached.per_lot)} a lot"
        )
    if cause := facts.corrected_because:
        text += f"; it was first accrued at {money(facts.first_rate)} a lot, and corrected because {cause}"
    return text + "."
