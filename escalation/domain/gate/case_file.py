"""All that an agent is shown about one exception, and all that the gate judges its answer by."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal

import msgspec

from escalation.domain.gate.position_file import PositionFile
from journal.domain.time import DAY_US, SECOND_US
from recon.domain import states
from recon.domain.book import Book, Outcome, tie_out
from recon.domain.fills import Fill, widest_window
from recon.domain.findings import FindingClass, Worth

Action = Literal["suggest-match", "suggest-break", "escalate"]

LEG_REACH_US = 600 * SECOND_US  # How far from the rest of its group a stray leg is looked for.
STATEMENT_REACH_US = 5 * DAY_US  # How far apart a fill and a statement's line for it may be dated.


class Written(msgspec.Struct, frozen=True, gc=False):
    """What a fill's source wrote, where the matcher's view of it has lost that."""

    client_order_id: str | None
    venue_order_id: str | None
    key: str | None
    symbol: str | None
    fee: int | None
    fee_currency: str | None


@dataclass(eq=False)
class CaseFile:
    id: int
    version: int
    kind: str
    causes: Sequence[str]
    worth: Worth
    book: Book  # Its order with every fill, matched or not; or else the strays of its unknown id.
    fills: list[Fill]  # Those in question, in valid-time order.
    written: Mapping[int, Written]
    # Open exceptions in its symbol near its time: for an order, unknown keys; for an unknown key, orders too.
    related: list["CaseFile"] = field(default_factory=list)
    found_by_agent: Sequence["CaseFile"] = ()  # Those of them that only an agent's look-ups turned up.
    is_crowded: bool = False  # More exceptions are near than `related` holds, so finding no pair proves nothing.
    on_statement: bool = False  # Its scope is a statement's day. Then its book holds only the fills in question.
    counterparts: Sequence["CaseFile"] = ()  # That statement's other exceptions that have what this one lacks.
    order_ids: Sequence[tuple[str, str]] = ()  # Each id of its order, with the kind of id.
    namesakes: Sequence[int] = ()  # The books of the orders whose id stands whole inside its unknown one.
    repeats_a_fill: bool = False  # Its source has reported the same execution under another order id.
    # Where its quantities differ by a round factor: the firm's over the exchange's on other orders in its instrument.
    other_orders_ratios: Sequence[Fraction] = ()
    position: PositionFile | None = None  # If it is about a position. It then has no fills.

    @property
    def is_stray(self) -> bool:
        return self.kind == FindingClass.UNKNOWN_KEY

    @property
    def venue(self) -> str:
        return self.book.venue.name

    @cached_property
    def fill_ids(self) -> frozenset[int]:
        return frozenset(fill.id for fill in self.fills)

    @cached_property
    def span(self) -> tuple[int, int]:
        """The time of the fills in question, widened by their window."""
        reach_us = widest_window(self.fills)
        return self.fills[0].valid_us - reach_us, self.fills[-1].valid_us + reach_us

    def overlaps(self, other: "CaseFile", slack_us: int = 0) -> bool:
        return self.span[0] - slack_us <= other.span[1] and other.span[0] <= self.span[1] + slack_us

    @cached_property
    def exec_ids(self) -> frozenset[tuple[bool, str | None]]:
        return frozenset((fill.firm, fill.exec_id) for fill in self.fills)

    @cached_property
    def surplus(self) -> int:
        """How much more of the quantity in question is the firm's than the exchange's."""
        return sum(fill.qty if fill.firm else -fill.qty for fill in self.fills)

    @cached_property
    def lanes(self) -> frozenset[tuple[bool, str]]:
        """Whose fills are in question, and on which side of the market."""
        return frozenset((fill.firm, fill.side) for fill in self.fills)

    @cached_property
    def candidates(self) -> Sequence["CaseFile"]:
        """The related exceptions of the other class that hold fills which could be the pair of one of these."""
        if self.on_statement:
            return list(self.counterparts)
        wanted = {(not firm, side) for firm, side in self.lanes}
        return [other for other in self.related if other.is_stray != self.is_stray and wanted & other.lanes]

    @cached_property
    def unpaired(self) -> set[int]:
        """With those that are still waiting."""
        if len(self.lanes) == 1 and len(self.fills) == len(self.book.fills):
            return set(self.fill_ids)
        return unpaired_in(self._outcome)

    @cached_property
    def fits_tried(self) -> dict[tuple["CaseFile", ...], Any]:
        """Only for `aliases.fit`, which is asked about the same strays several times."""
        return {}

    @property
    def over_filled(self) -> bool:
        return any(finding.kind == FindingClass.OVER_FILL for finding in self._outcome.findings)

    @cached_property
    def _outcome(self) -> Outcome:
        return tie_out(self.book)

    @property
    def actions(self) -> tuple[Action, ...]:
        """The answers that are open to an agent."""
        if self.position:
            return ("suggest-match", "suggest-break", "escalate")
        if self.kind == FindingClass.OVER_FILL or not self.fills:
            return ("escalate",)
        two_sided = len({firm for firm, _ in self.lanes}) == 2 or all(fill.leg for fill in self.fills)
        may_match = bool(self.candidates or self.found_by_agent) or (two_sided and not self.is_stray)
        is_open: dict[Action, bool] = {
            "suggest-match": may_match,
            "suggest-break": not self.is_crowded,
            "escalate": True,
        }
        return tuple(action for action in is_open if is_open[action])


class LoneFile(CaseFile):
    """For one side's fills of an order, with no unknown key near them. They are not a spread's legs.

    Nothing could be their pair, so only their ids are here. When a venue's whole record is missing, reading every
    fill again would take most of the built-in agent's time.
    """

    candidates = ()
    actions = ("suggest-break", "escalate")


def unpaired_in(outcome: Outcome) -> set[int]:
    return {fill_id for fill_id, state in outcome.states.items() if state in (states.EXCEPTION, states.WAITING)}
