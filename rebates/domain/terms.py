"""Who is credited with a deal, and under which rates, at the deal's own time."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, TypeVar

import polars as pl

from rebates.domain.programmes import Programme


class Cause(StrEnum):
    """Why a deal is held."""

    UNKNOWN_PARTNER = "unknown-partner"
    UNKNOWN_PROGRAMME = "unknown-programme"
    MASTER_LOOP = "master-loop"
    FAR_FUTURE = "far-future"
    CONFLICT = "conflicting-duplicate"
    REBOOKED = "re-booked"
    NO_DEAL = "unmatched-cancellation"


MENDED_BY_TERMS = (Cause.UNKNOWN_PARTNER, Cause.UNKNOWN_PROGRAMME, Cause.MASTER_LOOP)
# A worker finds these, in a row that would otherwise accrue.
FOUND_ON_ACCRUAL = (*MENDED_BY_TERMS, Cause.FAR_FUTURE)
# A supervisor may let a row with one of these count as it is.
ACCEPTABLE = (Cause.FAR_FUTURE, Cause.CONFLICT, Cause.REBOOKED)


@dataclass(frozen=True)
class Version:
    """A programme as it stands from one moment on."""

    id: int
    effective_us: int
    programme: Programme

    @property
    def name(self) -> str:
        return self.programme.name


@dataclass(frozen=True)
class Membership:
    """A partner's programme and master from one moment on."""

    id: int
    effective_us: int
    name: str
    programme: str
    master: str | None


class StatementKey(NamedTuple):
    """Volume is counted separately for each of these."""

    partner: str
    programme: str
    period: str

    @property
    def id(self) -> int:
        """Derived, so that workers agree on it without inserting a row that the others would wait for."""
        return int.from_bytes(hashlib.sha256("\n".join(self).encode()).digest()[:8]) >> 1


class Credit(NamedTuple):
    statement: StatementKey
    version_id: int


class Held(NamedTuple):
    cause: Cause
    detail: str


Dated = TypeVar("Dated", Version, Membership)


def _histories(records: Iterable[Dated]) -> dict[str, list[Dated]]:
    found = defaultdict(list)
    for record in sorted(records, key=lambda record: (record.effective_us, record.id)):
        found[record.name].append(record)
    return dict(found)


def in_force(history: Sequence[Dated], at_us: int) -> Dated | None:
    for record in reversed(history):
        if record.effective_us <= at_us:
            return record
    return None


class Terms:
    def __init__(
        self, versions: Sequence[Version], memberships: Sequence[Membership], withdrawn: Sequence[Version] = ()
    ) -> None:
        """A withdrawn version credits no deal, but old postings still name it."""
        self.versions = {version.id: version for version in (*withdrawn, *versions)}
        self.memberships = memberships
        self.programmes = _histories(versions)
        self.partners = _histories(memberships)
        self._standing, self._withdrawn = versions, withdrawn

    def plus(self, records: Sequence[Version | Membership]) -> "Terms":
        versions = [record for record in records if isinstance(record, Version)]
        memberships = [record for record in records if isinstance(record, Membership)]
        return Terms([*self._standing, *versions], [*self.memberships, *memberships], self._withdrawn)

    def basis(self, programme: str) -> Programme:
        """For what no version may change: the currency, period, zone and decimals."""
        history = self.programmes.get(programme) or [v for v in self._withdrawn if v.name == programme]
        return history[-1].programme

    def chain(self, partner: str, at_us: int) -> list[str]:
        """The partner and its masters, upwards. It ends at the top, at an unknown name, or where a name recurs."""
        names, seen = [partner], set()
        while names[-1] not in seen:
            seen.add(names[-1])
            member = in_force(self.partners.get(names[-1], ()), at_us)
            if member is None or member.master is None:
                break
            names.append(member.master)
        return names

    def credit(self, partner: str, at_us: int) -> Credit | Held:
        member = in_force(self.partners.get(partner, ()), at_us)
        if member is None:
            return Held(Cause.UNKNOWN_PARTNER, f"{partner} was not a partner at the time of the deal.")
        version = in_force(self.programmes.get(member.programme, ()), at_us)
        if version is None:
            return Held(
                Cause.UNKNOWN_PROGRAMME, f"No programme {member.programme} was in force at the time of the deal."
            )
        *below, top = self.chain(partner, at_us)
        if top in below:
            return Held(Cause.MASTER_LOOP, f"The masters of {partner} form a loop through {top}.")
        if version.programme.attribute_to == "master":
            if in_force(self.partners.get(top, ()), at_us) is None:
                return Held(Cause.UNKNOWN_PARTNER, f"{top}, the master of {below[-1]}, was not a partner at the time.")
            partner = top
        return Credit(StatementKey(partner, version.name, version.programme.period_at(at_us).name), version.id)

    def credits_throughout(self, partners: Iterable[str], first_us: int, last_us: int) -> bool:
        """Whether the terms stay the same over a span, and hold none of these partners' deals."""
        records: list[Version | Membership] = [*self._standing, *self.memberships]
        if any(first_us < record.effective_us <= last_us for record in records):
            return False
        return all(isinstance(self.credit(partner, first_us), Credit) for partner in partners)

    def credit_all(self, deals: pl.DataFrame) -> tuple[pl.Series, list[Credit | Held]]:
        """The distinct outcomes of these deals (`partner`, `valid_us`), and each deal's place in that list."""
        edges = pl.Series(self._edges(deals["valid_us"]), dtype=pl.Int64)
        keyed = deals.select("partner", since_us=edges.gather(edges.search_sorted(deals["valid_us"], "right") - 1))
        spells = keyed.unique(maintain_order=True)
        places: dict[Credit | Held, int] = {}
        place = [places.setdefault(self.credit(*spell), len(places)) for spell in spells.iter_rows()]
        spells = spells.with_columns(outcome=pl.Series(place, dtype=pl.Int64))
        return keyed.join(spells, on=["partner", "since_us"], maintain_order="left")["outcome"], list(places)

    def _edges(self, times: pl.Series) -> list[int]:
        """The moments between which no deal's outcome changes."""
        first_us, last_us = map(
            int, times.to_frame().select(a=pl.first().min(), b=pl.first().max()).fill_null(0).row(0)
        )
        edges = {first_us, *(member.effective_us for member in self.memberships)}
        for version in self._standing:
            edges.add(version.effective_us)
            at_us = first_us
            while (at_us := version.programme.period_at(at_us).ends_us) <= last_us:
                edges.add(at_us)
        return sorted(edges)
