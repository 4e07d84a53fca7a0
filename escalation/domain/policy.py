"""Policy: versioned data that says where an exception goes, and how soon it must be dealt with."""

from collections.abc import Sequence
from decimal import Decimal
from enum import StrEnum
from typing import Annotated, Literal

import msgspec

from recon.domain.findings import FindingClass, Worth
from recon.domain.numbers import EXACT
from recon.domain.settings import Document


class Tier(StrEnum):
    DETERMINISTIC = "deterministic"
    AGENT = "agent"
    HUMAN = "human"


class Queue(StrEnum):
    OVER_FILL = "over-fill"
    SIZE = "size"
    RISK = "risk"
    COMPLEXITY = "complexity"
    BELOW_THRESHOLD = "below-threshold"


Measure = Literal["size", "risk", "complexity"]
AgentKind = Literal["built-in", "model", "outside"]
# The named rules by which the gate can verify a suggested match.
Rule = Literal[
    "alias",
    "symbol",
    "minor-unit",  # Nothing is verified by it now, but stored policies and suggestions name it.
    "price-scale",
    "contract-size",
    "hour-shift",
    "rounded-average",
    "fee",
    "spread",
    "split",
    "symbol-change",
    "expiry",
]

Minutes = Annotated[float, msgspec.Meta(gt=0, le=366 * 24 * 60)]
MEASURES: tuple[Measure, ...] = ("size", "risk", "complexity")


class Thresholds(Document, frozen=True, kw_only=True):
    """Amounts are in the currency that these thresholds belong to."""

    size: Decimal
    risk: Decimal
    complexity: Annotated[int, msgspec.Meta(ge=0)] = 20  # Fills in question.
    second_approval: Decimal
    unilateral: Decimal = Decimal(0)
    unilateral_daily: Decimal | None = None

    def __post_init__(self) -> None:
        for amount in (self.size, self.risk, self.second_approval, self.unilateral, self.unilateral_daily or self.size):
            if not amount.is_finite() or not 0 <= amount < 10**20:
                raise ValueError(f"a threshold must be an amount of zero or more, not {amount}")

    @property
    def daily_cap(self) -> Decimal:
        return EXACT.multiply(self.unilateral, 10) if self.unilateral_daily is None else self.unilateral_daily


class Route(Document, frozen=True, kw_only=True):
    """One row of the routing table. An empty condition holds for everything."""

    name: str
    classes: tuple[FindingClass, ...] = ()
    above: tuple[Measure, ...] = ()  # Any one of these thresholds was crossed.
    tier: Literal["agent", "human"]


def _thresholds(units_per_dollar: int) -> Thresholds:
    size = Decimal(100_000 * units_per_dollar)
    return Thresholds(size=size, risk=size / 4, second_approval=size * 5 / 2)


_NEAR_THE_DOLLAR = ("USD", "EUR", "GBP", "CHF", "CAD", "AUD", "NZD", "SGD", "USDT", "USDC")
_DEFAULT_THRESHOLDS = {
    **dict.fromkeys(_NEAR_THE_DOLLAR, _thresholds(1)),
    **dict.fromkeys(("HKD", "CNY", "CNH", "DKK"), _thresholds(7)),
    **dict.fromkeys(("SEK", "NOK"), _thresholds(10)),
    **dict.fromkeys(("GBp", "GBX", "INR"), _thresholds(100)),
    "JPY": _thresholds(150),
}
_DEFAULT_ROUTES = (Route(name="no rule settles it", tier="agent"),)
_DEFAULT_DEADLINES: dict[Queue, float] = {
    Queue.OVER_FILL: 15,
    Queue.SIZE: 60,
    Queue.RISK: 60,
    Queue.COMPLEXITY: 240,
    Queue.BELOW_THRESHOLD: 1440,
}
# No table can send an over-fill elsewhere, or leave an exception with nobody.
_OVER_FILL = Route(name="an over-fill goes straight to a person", classes=(FindingClass.OVER_FILL,), tier="human")
_LAST_RESORT = Route(name="no row of the table applies", tier="human")


class Policy(Document, frozen=True, kw_only=True, omit_defaults=False):
    thresholds: dict[str, Thresholds] = msgspec.field(default_factory=_DEFAULT_THRESHOLDS.copy)
    routes: tuple[Route, ...] = _DEFAULT_ROUTES
    deadline_minutes: dict[Queue, Minutes] = msgspec.field(default_factory=_DEFAULT_DEADLINES.copy)
    second_person: bool = True  # A one-person desk turns this off: nothing then waits for a second approval.
    correction_minutes: Minutes = 2 * 24 * 60  # How long a confirmed break may wait before it is overdue.
    claim_minutes: Minutes = 15
    agents: tuple[AgentKind, ...] = ("built-in", "model", "outside")  # Each gets what the one before escalates.
    agent_minutes: Minutes = 5  # For all of them together.
    # The other rules cannot tell a venue's custom from an error that costs money, or from another instrument.
    unilateral_rules: tuple[Rule, ...] = ("alias", "hour-shift")

    def deadline_of(self, queue: Queue) -> float:
        return self.deadline_minutes.get(queue, _DEFAULT_DEADLINES[queue])


class Routing(msgspec.Struct, frozen=True):
    route: Route
    queue: Queue
    crossed: Sequence[Measure]


def crossed(policy: Policy, worth: Worth, fill_count: int) -> list[Measure]:
    limits = policy.thresholds.get(worth.currency or "")
    if limits is None or not worth.is_known:
        return list(MEASURES)
    above = (worth.value > limits.size, worth.risk > limits.risk, fill_count > limits.complexity)
    return [measure for measure, is_above in zip(MEASURES, above, strict=True) if is_above]


def route(policy: Policy, kind: FindingClass, worth: Worth, fill_count: int) -> Routing:
    return route_by(policy, kind, crossed(policy, worth, fill_count))


def route_by(policy: Policy, kind: FindingClass, measures: Sequence[Measure]) -> Routing:
    row = next(
        row
        for row in (_OVER_FILL, *policy.routes, _LAST_RESORT)
        if (not row.classes or kind in row.classes) and (not row.above or set(row.above) & set(measures))
    )
    by_measure = Queue(measures[0]) if measures else Queue.BELOW_THRESHOLD
    return Routing(row, Queue.OVER_FILL if kind == FindingClass.OVER_FILL else by_measure, measures)
