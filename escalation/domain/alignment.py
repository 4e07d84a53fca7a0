"""Sets the two sides' fills beside each other for a person to read. Nothing here makes a match."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from itertools import zip_longest

from recon.domain.causes import differences
from recon.domain.fills import Fill
from recon.domain.findings import Cause
from recon.domain.groups import Tolerance

_NEIGHBOURS = 8
_MOST_DIFFERENCES = 3


@dataclass(frozen=True)
class Line:
    firm: Fill | None = None
    exchange: Fill | None = None
    differs: list[Cause] = field(default_factory=list)
    in_question: bool = False
    tied: bool = False
    left_out: int = 0  # It stands for so many fills that are not in question.

    @property
    def fills(self) -> list[Fill]:
        return [fill for fill in (self.firm, self.exchange) if fill]


def aligned(fills: list[Fill], named: Set[int], match_ids: Mapping[int, int], tolerance: Tolerance) -> list[Line]:
    """Each group of fills together, and each `named` fill in no group beside its likeliest twin, in order of time."""
    groups = defaultdict(list)
    blocks, loose = [], []
    for fill in fills:
        if match_id := match_ids.get(fill.id):
            groups[match_id].append(fill)
        elif fill.id in named:
            loose.append(fill)
        else:
            blocks.append([_alone(fill, in_question=False)])
    for group in groups.values():
        sides = zip_longest([fill for fill in group if fill.firm], [fill for fill in group if not fill.firm])
        in_question = any(fill.id in named for fill in group)
        blocks.append([Line(firm, exchange, [], in_question, tied=True) for firm, exchange in sides])
    blocks += ([line] for line in _twins(loose, tolerance))
    blocks.sort(key=lambda block: min(fill.valid_us for fill in block[0].fills))
    return [line for block in blocks for line in block]


def abridged(lines: list[Line], most: int, context: int = 2) -> list[Line]:
    """The first lines in question with their neighbours. Each run of the others becomes one line that counts them."""
    wanted = [index for index, line in enumerate(lines) if line.in_question][:most]
    near = {index + step for index in wanted for step in range(-context, context + 1)}
    kept: list[Line] = []
    for index, line in enumerate(lines):
        if index in near or len(lines) <= 4 * context:
            kept.append(line)
        else:
            before = kept.pop().left_out if kept and kept[-1].left_out else 0
            kept.append(Line(left_out=before + len(line.fills)))
    return kept


def _alone(fill: Fill, in_question: bool) -> Line:
    return Line(fill, None, [], in_question) if fill.firm else Line(None, fill, [], in_question)


def _twins(fills: list[Fill], tolerance: Tolerance) -> list[Line]:
    theirs = [fill for fill in fills if not fill.firm and not fill.orphan]
    times = [fill.valid_us for fill in theirs]
    options = []
    for ours in (fill for fill in fills if fill.firm and not fill.orphan):
        middle = bisect_left(times, ours.valid_us)
        for other in theirs[max(0, middle - _NEIGHBOURS) : middle + _NEIGHBOURS]:
            differs = differences(ours, other, tolerance)
            # A fill at another time is only a twin if nothing else differs.
            if differs == ["time"] or ("time" not in differs and len(differs) <= _MOST_DIFFERENCES):
                options.append(((len(differs), abs(ours.valid_us - other.valid_us)), ours, other, differs))
    lines: list[Line] = []
    paired: set[Fill] = set()
    for _, ours, other, differs in sorted(options, key=lambda option: option[0]):
        if ours not in paired and other not in paired:
            paired.update((ours, other))
            lines.append(Line(ours, other, differs, in_question=True))
    return lines + [_alone(fill, in_question=True) for fill in fills if fill not in paired]
