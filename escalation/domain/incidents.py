"""Exceptions with one venue, class and cause, whose fills follow each other closely, are one incident.

So are all that one silent feed has caused.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from journal.domain.time import HOUR_US
from recon.domain.numbers import EXACT

STEP_US = HOUR_US // 2


@dataclass
class Incident:
    venue: str
    kind: str
    causes: list[str]
    first_us: int
    last_us: int  # The time of its last exception's first fill.
    count: int
    values: dict[str | None, Decimal]
    owners: dict[str | None, int]
    due_at: datetime
    silent_feed: str = ""  # The route that its exceptions share, which names the feed.

    @property
    def span_us(self) -> int:
        return self.last_us - self.first_us

    @property
    def cause(self) -> tuple[str, ...]:
        return (self.venue, self.silent_feed) if self.silent_feed else (self.venue, "", self.kind, *self.causes)

    def continues_with(self, later: "Incident") -> bool:
        return self.cause == later.cause and (bool(self.silent_feed) or later.first_us - self.last_us <= STEP_US)

    def absorb(self, later: "Incident") -> None:
        self.last_us = max(self.last_us, later.last_us)
        self.due_at = min(self.due_at, later.due_at)
        self.count += later.count
        for currency, value in later.values.items():
            self.values[currency] = EXACT.add(self.values.get(currency, 0), value)
        for owner, count in later.owners.items():
            self.owners[owner] = self.owners.get(owner, 0) + count


def joined(pieces: Iterable[Incident]) -> list[Incident]:
    """Joins pieces, each within one step of the clock, wherever no gap is longer than a step. The largest is first."""
    incidents: list[Incident] = []
    for piece in sorted(pieces, key=lambda piece: (piece.cause, piece.first_us)):
        if incidents and incidents[-1].continues_with(piece):
            incidents[-1].absorb(piece)
        else:
            incidents.append(piece)
    return sorted(incidents, key=lambda incident: -incident.count)
