"""Compares exported exceptions with a simulated day's truth."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from tieout.simulation.truth import Case, Expected

Exported = Mapping[str, Any]


@dataclass(frozen=True)
class Found:
    case: Case
    expected: Expected
    exported: Exported

    @property
    def has_causes(self) -> bool:
        return set(self.expected.causes) <= set(self.exported["causes"])

    @property
    def names_right_fills(self) -> bool:
        return self.expected.class_ == "over-fill" or _expected_fills(self.expected) == _named_fills(self.exported)


@dataclass
class Score:
    found: list[Found] = field(default_factory=list)
    missed: list[tuple[Case, Expected]] = field(default_factory=list)
    false: list[Exported] = field(default_factory=list)

    @property
    def misdescribed(self) -> list[Found]:
        """Breaks that were found, but without their cause or with other fills than the planted ones."""
        return [each for each in self.found if not (each.has_causes and each.names_right_fills)]

    def __str__(self) -> str:
        return (
            f"{len(self.found)} found ({len(self.misdescribed)} misdescribed), "
            f"{len(self.missed)} missed, {len(self.false)} false"
        )


def score(truth: Iterable[Case], exceptions: Iterable[Exported]) -> Score:
    """Scores the lines of `tieout export exceptions`. Only open ones count; give the truth of every stored day."""
    unclaimed = dict(enumerate(each for each in exceptions if each["status"] == "open"))
    by_subject = defaultdict(list)
    for number, exported in unclaimed.items():
        for subject in _subjects(exported["client_order_id"], _named_fills(exported)):
            by_subject[exported["venue"], exported["class"], subject].append(number)
    result = Score()
    for case in truth:
        for expected in case.exceptions:
            fills = _expected_fills(expected)
            candidates = [
                number
                for subject in _subjects(expected.client_order_id, fills)
                for number in by_subject[expected.venue, expected.class_, subject]
                if number in unclaimed
            ]
            # Where ids restart, two days' orders can share one, and then their fills or causes tell them apart.
            found = [(Found(case, expected, unclaimed[number]), number) for number in candidates]
            if found:
                best, number = max(found, key=lambda each: (each[0].names_right_fills, each[0].has_causes))
                result.found.append(best)
                del unclaimed[number]
            else:
                result.missed.append((case, expected))
    result.false = list(unclaimed.values())
    return result


def _subjects(client_order_id: str | None, fills: set[tuple[str, str]]) -> list[tuple[str, str]]:
    """An exception is known by its order or, if it has none, by its fills."""
    return [("order", client_order_id)] if client_order_id else list(fills)


def _expected_fills(expected: Expected) -> set[tuple[str, str]]:
    return _by_side(expected.firm_exec_ids, expected.exchange_exec_ids)


def _named_fills(exported: Exported) -> set[tuple[str, str]]:
    return _by_side(exported["firm_exec_ids"], exported["exchange_exec_ids"])


def _by_side(firm: Iterable[str], exchange: Iterable[str]) -> set[tuple[str, str]]:
    return {("firm", each) for each in firm} | {("exchange", each) for each in exchange}
