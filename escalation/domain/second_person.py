"""Which exceptions one person may not end, and what an act does to the exceptions that it reaches."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from enum import StrEnum

import msgspec

from access.domain.proposals import Proposed
from access.domain.roles import Actor
from escalation.domain.policy import Policy
from escalation.domain.state import CaseState, Status
from journal.domain.words import counted, exact
from journal.errors import Forbidden
from recon.domain.fills import Valuation
from recon.domain.findings import FindingClass

# A proposal is one entry of the log, so it lists only so many of the exceptions that one person could have ended.
MOST_LISTED = 200


def why_two_people(policy: Policy, case: CaseState, was_confirmed_break: bool) -> str | None:
    """Why nobody may end this exception, or lower its value, alone. It follows "because"."""
    if case.kind == FindingClass.OVER_FILL:
        return "it is an over-fill"
    if was_confirmed_break:
        return "it is a confirmed break"
    if case.took_over_from:
        return f"it took over fills from exception {case.took_over_from}, which needed two"
    if case.valuation == Valuation.UNKNOWN:
        return f"the contract size of {case.symbol} is unknown"
    limits = policy.thresholds.get(case.currency or "")
    if limits is None:
        return f"the policy has no threshold for {case.currency or 'an unknown currency'}"
    if case.value > limits.second_approval:
        return f"its value is above {exact(limits.second_approval)} {case.currency}"
    return None


class Fate(StrEnum):
    ENDS = "ends"
    SHRINKS = "shrinks"
    CHANGES = "changes"  # In any other way, such as growing.
    RAISED = "raised"

    @property
    def lowers(self) -> bool:
        return self in (Fate.ENDS, Fate.SHRINKS)


def fate_of(before: CaseState | None, after: CaseState, is_unfounded: bool = False) -> Fate | None:
    """An over-fill whose excess has gone stays open for a person, but is `is_unfounded`."""
    if before is None or before.status != Status.OPEN:
        return Fate.RAISED if after.status == Status.OPEN else None
    if after.status != Status.OPEN:
        return Fate.ENDS
    is_less = any(abs(getattr(after, name)) < abs(getattr(before, name)) for name in ("value", "position", "cash"))
    has_lost_fills = not _fills(before) <= _fills(after)
    if is_unfounded or is_less or has_lost_fills or after.currency != before.currency:
        return Fate.SHRINKS
    facts = ("value", "position", "cash", "causes", "firm_fill_ids", "exchange_fill_ids")
    return Fate.CHANGES if any(getattr(before, name) != getattr(after, name) for name in facts) else None


def _fills(case: CaseState) -> set[int]:
    return {*case.firm_fill_ids, *case.exchange_fill_ids}


class Reached(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One exception that an act reaches."""

    id: int | None  # One that would be raised has no number yet.
    fate: Fate
    kind: FindingClass
    venue: str
    order: str | None
    symbol: str
    causes: list[str]
    currency: str | None
    value_before: Decimal | None
    value_after: Decimal | None
    needs_two: str | None = None  # Why, if the act ends or shrinks it.
    escalated: bool = False

    @property
    def is_lowered(self) -> bool:
        return self.fate.lowers

    def why_not_alone(self, actor: Actor) -> str | None:
        """Why this person could not have decided it alone."""
        if self.is_lowered and self.escalated and not actor.may("decide-escalated"):
            return self.needs_two or "it has been escalated"
        return self.needs_two


def require_rank(approver: Actor, proposer: Actor, exceptions: Iterable[Reached]) -> None:
    """Two operators do not make a supervisor."""
    if not (approver.may("decide-escalated") or proposer.may("decide-escalated")):
        for each in exceptions:
            if each.is_lowered and each.escalated:
                raise Forbidden(f"Exception {each.id} has been escalated, so a supervisor must approve this.")


def reached(before: CaseState | None, after: CaseState, fate: Fate, needs_two: str | None) -> Reached:
    shown = before if before and fate is Fate.ENDS else after
    return Reached(
        id=before.id if before else None,
        fate=fate,
        kind=shown.kind,
        venue=shown.venue,
        order=shown.client_order_id or shown.unknown_id,
        symbol=shown.symbol,
        causes=list(shown.causes),
        currency=shown.currency,
        value_before=before.value if before and fate is not Fate.RAISED else None,
        value_after=None if fate is Fate.ENDS else after.value,
        needs_two=needs_two if fate.lowers else None,
        escalated=bool(before and before.escalated),
    )


class Impact(msgspec.Struct, frozen=True):
    """All that an act does to exceptions."""

    exceptions: Sequence[Reached] = ()  # Those that need two people first, then the largest.
    counts: dict[Fate, int] = {}

    @classmethod
    def of(cls, found: Iterable[Reached]) -> "Impact":
        ordered = sorted(found, key=_weight, reverse=True)
        counts = {fate: sum(each.fate is fate for each in ordered) for fate in Fate}
        return cls(ordered, {fate: count for fate, count in counts.items() if count})

    def abridged(self) -> "Impact":
        """The counts stay whole, and so does the list of those for which it waits."""
        guarded = sum(_weight(each)[0] for each in self.exceptions)
        return Impact(self.exceptions[: guarded + MOST_LISTED], self.counts)

    @property
    def unlisted(self) -> int:
        return sum(self.counts.values()) - len(self.exceptions)

    def beyond(self, actor: Actor) -> list[Reached]:
        """Those that it ends or shrinks, and that this person could not have decided alone."""
        return [each for each in self.exceptions if each.why_not_alone(actor)]

    def why_it_waits(self, actor: Actor) -> str:
        """A clause, or nothing if this person may go ahead."""
        if not (beyond := self.beyond(actor)):
            return ""
        first, others = beyond[0], len(beyond) - 1
        more = f" (and {counted(others, 'other')} like it)" if others else ""
        return f"it {first.fate} exception {first.id}{more}, which one person may not: {first.why_not_alone(actor)}"

    def summary(self) -> str:
        verbs = {Fate.ENDS: "ends", Fate.SHRINKS: "shrinks", Fate.CHANGES: "changes", Fate.RAISED: "raises"}
        parts = [f"{verbs[fate]} {counted(self.counts[fate], 'exception')}" for fate in Fate if fate in self.counts]
        return f"It {', '.join(parts)}." if parts else "It changes no exception."


def _weight(each: Reached) -> tuple[bool, bool, Decimal, int]:
    is_guarded = each.is_lowered and bool(each.needs_two or each.escalated)
    return is_guarded, each.is_lowered, each.value_before or each.value_after or Decimal(0), -(each.id or 0)


class ActProposed(Proposed, frozen=True, kw_only=True):
    """A person's act that waits, with what it would have done when it was proposed."""

    impact: Impact | None = None  # The first release kept none.


class UndoProposed(ActProposed, frozen=True, kw_only=True):
    """Undoing usually raises risk again, and needs one person. This one would also end another exception."""

    KIND = "undo.proposed"
    TO_PROPOSE = TO_APPROVE = "decide"

    exception: int
    seen_seq: int

    def log_subject(self) -> str:
        return f"undo:{self.exception}"

    def deed(self) -> str:
        return f"undo the decision on exception {self.exception}"
