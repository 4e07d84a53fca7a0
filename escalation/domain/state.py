"""An exception as its events leave it. The names in these structures are on the log, so they are a stored format."""

from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from operator import attrgetter
from typing import Any

import msgspec

from escalation.domain.facts import Facts
from escalation.domain.policy import AgentKind, Measure, Queue, Tier
from recon.domain.findings import FindingClass, Worth


class Status(StrEnum):
    OPEN = "open"
    RESOLVED = "resolved"


class Resolution(StrEnum):
    """How an exception ended, unless a decision closed it: that leaves its own verb, such as written-off."""

    RULE = "rule"
    LAPSED = "lapsed"
    UNDONE = "undone"  # Its decision was undone, but another exception had taken over its fills.


class Stake(msgspec.Struct, frozen=True, gc=False):
    """Whoever reads one event must see what it was about, without replaying the ones before it."""

    id: int
    kind: FindingClass
    venue: str
    key: str | None
    firm_fill_ids: list[int]
    exchange_fill_ids: list[int]
    value: Decimal
    currency: str | None
    position: Decimal
    cash: Decimal


class Placement(msgspec.Struct, frozen=True, gc=False):
    """Where the policy sent an exception, and why."""

    tier: Tier
    route: str
    queue: Queue
    crossed: list[Measure]
    policy_version: int
    due_at: datetime
    awaits: AgentKind | None
    agent_due_at: datetime | None


class Aspects:
    """What follows from an exception's fields, whether they are a `CaseState`'s or a model instance's."""

    __slots__ = ()

    @property
    def worth(self) -> Worth:
        return Worth(*_worth_fields(self))

    @property
    def stake(self) -> Stake:
        return Stake(*_stake_fields(self))

    @property
    def placement(self) -> Placement:
        return Placement(*_placement_fields(self))

    @property
    def is_position(self: Any) -> bool:
        """It is about a holding, and names no fills."""
        return bool(self.book_id < 0)

    @property
    def fill_ids(self: Any) -> list[int]:
        return [*self.firm_fill_ids, *self.exchange_fill_ids]


_worth_fields, _stake_fields, _placement_fields = (
    attrgetter(*part.__struct_fields__) for part in (Worth, Stake, Placement)
)


class CaseState(Facts, Aspects, frozen=True, kw_only=True, gc=False):
    """It has the fields of `escalation.models.Case`, which explains them."""

    id: int
    kind: FindingClass
    venue: str
    key: str | None
    subject: str
    unknown_id: str | None
    previous_id: int | None
    took_over_from: int | None = None
    known_us: int | None
    lapses_until_us: int | None

    tier: Tier
    route: str
    queue: Queue
    crossed: list[Measure]
    policy_version: int
    due_at: datetime
    awaits: AgentKind | None
    agent_due_at: datetime | None

    status: Status = Status.OPEN
    resolution: str | None = None
    suggestion: dict[str, Any] | None = None
    owner: str | None = None
    claimed_until: datetime | None = None
    escalated: bool = False
    break_reason: str | None = None
    proposal: dict[str, Any] | None = None
    proposed_with: list[int] | None = None
    answers_due: dict[str, str] = {}
    answer_due_at: datetime | None = None

    version: int
    raised_at: datetime
    resolved_at: datetime | None = None


def _changes_to(whole: type[msgspec.Struct]) -> Any:
    fields = [
        (field.name, field.type | msgspec.UnsetType, msgspec.field(default=msgspec.UNSET, name=field.encode_name))
        for field in msgspec.structs.fields(whole)
    ]
    return msgspec.defstruct(f"{whole.__name__}Changes", fields, frozen=True, kw_only=True)


# The same fields, each left out unless it has changed.
FactChanges = _changes_to(Facts)
PlacementChanges = _changes_to(Placement)


def stated(changes: msgspec.Struct) -> dict[str, Any]:
    return {name: value for name, value in msgspec.structs.asdict(changes).items() if value is not msgspec.UNSET}


def placement_changes(before: Placement, after: Placement) -> Any:
    fields = msgspec.structs.asdict(after).items()
    return PlacementChanges(**{name: value for name, value in fields if getattr(before, name) != value})
