"""All that an agent is shown about one exception, and all that the gate judges its answer by."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Literal

import msgspec

from journal.domain.time import DAY_US, SECOND_US
from recon.domain import states
from recon.domain.book import Book, Outcome, tie_out
from recon.domain.fills import Fill, widest_window
from recon.domain.findings import Worth

Action = Literal["suggest-match", "suggest-break", "escalate"]

LEG_REACH_US = 600 * SECOND_US  # How far from the rest of its group a stray leg is looked for.
STATEMENT_REACH_US = 5 * DAY_US  # How far apart a fill and a statement's line for it may be dated.
_NEAREST_PRICES = 5
_PART_US = 120 * SECOND_US  # The same, for one that makes up only part of what is lacking.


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
    on_statement: bool = False  # Its scope is a statement's day. Then its book holds only the fills in question.
    counterparts: Sequence["CaseFile"] = ()  # That statement's other exceptions that have what this one lacks.
    order_ids: Sequence[tuple[str, str]] = ()  # Each id of its order, with the kind of id.
    namesakes: Sequence[int] = ()  # The books of the orders whose id stands whole inside its unknown one.
    repeats_a_fill: bool = False  # Its source has reported the same execution under another order id.
    # Where its quantities differ by a round factor: the firm's over the exchange's on other orders in its instrument.
    other_orders_ratios: Sequence[Fraction] = ()

    @property
    def is_stray(self) -> bool:
        return self.kind == "unknown-key"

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
    def candidates(self) -> list["CaseFile"]:
        """The related exceptions of the other class that hold fills which could be the pair of one of these."""
        if self.on_statement:
            return list(self.counterparts)
        wanted = {(not firm, side) for firm, side in self.lanes}
        return [other for other in self.related if other.is_stray != self.is_stray and wanted & other.lanes]

    @cached_property
    def unpaired(self) -> set[int]:
        """With those that are still waiting."""
        return unpaired_in(self._outcome)

    @property
    def over_filled(self) -> bool:
        return any(finding.kind == "over-fill" for finding in self._outcome.findings)

    @cached_property
    def _outcome(self) -> Outcome:
        return tie_out(self.book)

    @property
    def actions(self) -> tuple[Action, ...]:
        """The answers that are open to an agent."""
        if self.kind == "over-fill" or not self.fills:
            return ("escalate",)
        two_sided = len({firm for firm, _ in self.lanes}) == 2 or all(fill.leg for fill in self.fills)
        if self.candidates or (two_sided and not self.is_stray):
            return ("suggest-match", "suggest-break", "escalate")
        return ("suggest-break", "escalate")


def unpaired_in(outcome: Outcome) -> set[int]:
    return {fill_id for fill_id, state in outcome.states.items() if state in (states.EXCEPTION, states.WAITING)}


def relate(files: Iterable[CaseFile]) -> None:
    """Introduces each unknown key to the exceptions of its symbol that it may have to do with."""
    by_symbol = defaultdict(list)
    for file in files:
        if file.fills and file.kind != "over-fill" and not file.on_statement:
            by_symbol[file.venue, file.worth.symbol].append(file)
    for of_symbol in by_symbol.values():
        strays: list[CaseFile] = []
        orders: list[CaseFile] = []
        for file in sorted(of_symbol, key=lambda file: (file.span[0], file.id)):
            earliest_us = file.span[0] - LEG_REACH_US
            strays = [other for other in strays if other.span[1] >= earliest_us]
            if file.is_stray:
                orders = [other for other in orders if other.span[1] >= earliest_us]
            for other in strays + orders if file.is_stray else strays:
                if _concerns(file, other) if file.is_stray else _concerns(other, file):
                    file.related.append(other)
                    other.related.append(file)
            (strays if file.is_stray else orders).append(file)


def relate_on_statements(files: Iterable[CaseFile]) -> None:
    """Introduces each trade that one side lacks to those of the same side and quantity that the other lacks."""
    alike = defaultdict(list)
    for file in sorted(files, key=lambda file: (file.worth.price, file.id)):
        if file.on_statement and len(file.lanes) == 1:
            alike[file.venue, file.worth.position, file.fills[0].firm].append(file)
    for (venue, position, firm), own in alike.items():
        others = alike.get((venue, -position, not firm), [])
        for file in own:
            middle = bisect_left(others, file.worth.price, key=lambda other: other.worth.price)
            near = others[max(0, middle - _NEAREST_PRICES) : middle + _NEAREST_PRICES]
            file.counterparts = file.related = [other for other in near if file.overlaps(other, STATEMENT_REACH_US)]


def _concerns(stray: CaseFile, other: CaseFile) -> bool:
    overlap = stray.overlaps(other)
    if other.is_stray:
        # Two strays of one side say nothing about each other, but through an order.
        return overlap and stray.fills[0].firm != other.fills[0].firm
    # The legs of a summary need not be near it. Those with no id are an exception each, so each is only a part.
    is_part = stray.book.unknown_id is None and stray.surplus * other.surplus < 0 and stray.overlaps(other, _PART_US)
    return overlap or stray.surplus == -other.surplus or (is_part and abs(stray.surplus) < abs(other.surplus))
