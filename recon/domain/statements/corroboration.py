"""A break that two records show counts once.

Where a statement differs from the firm just as another record does, it is tied to the firm's fills as that record
would mend them. The exception that the other record raised then names both.
"""

from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import combinations, islice

import msgspec

from recon.domain.fills import Fill, total_qty
from recon.domain.statements import narrowing
from recon.domain.statements.scope import Rules, Tied, mirrored, without
from recon.domain.statements.tying import Totals, tie, tied_again

_MOST_COMBINATIONS = 500
_MOST_TIES = 4


class Difference(msgspec.Struct, eq=False):
    """How another record differs from the firm's in one scope."""

    origin: Hashable  # The finding or decision that it comes from.
    lacks: list[Fill]  # The firm's fills that the record does not show.
    adds: list[Fill]  # The record's own that the firm does not show.


def mend(tied: Tied, differences: list[Difference], rules: Rules) -> tuple[Tied, list[Difference]]:
    """The scope once mended by the differences that the statement shares, and those differences."""
    firm = {fill.id: fill for fill in (*tied.firm, *(fill for group in tied.groups for fill in group.firm))}
    differences = [
        Difference(each.origin, [firm[fill.id] for fill in each.lacks if fill.id in firm], each.adds)
        for each in differences
    ]
    if not (differences := [each for each in differences if each.lacks or each.adds]):
        return tied, []
    totals = Totals(tied.firm, tied.lines, rules)
    likely = (chosen for chosen in _choices(differences) if totals.agree(_lacks(chosen), _adds(chosen)))
    for chosen in islice(likely, _MOST_TIES):
        if not (mended := _mended(tied, chosen, rules)).left:
            return mended, chosen
    if not narrowing.narrow(tied, rules):
        # The statement has a fault of its own as well.
        mended = _mended(tied, differences, rules)
        added = {fill.id for fill in _adds(differences)}
        if mended.left and (rest := narrowing.narrow(mended, rules)) and added.isdisjoint(f.id for f in rest[0].named):
            return mended, differences
    return _fill_by_fill(tied, differences, rules)


def _lacks(differences: list[Difference]) -> list[Fill]:
    return [fill for each in differences for fill in each.lacks]


def _adds(differences: list[Difference]) -> list[Fill]:
    return [fill for each in differences for fill in each.adds]


def _choices(differences: list[Difference]) -> Iterator[list[Difference]]:
    yield differences
    sizes = range(1, len(differences))
    yield from map(list, islice((some for n in sizes for some in combinations(differences, n)), _MOST_COMBINATIONS))
    for each in differences:
        yield from ([Difference(each.origin, [fill], [])] for fill in each.lacks)
        yield from ([Difference(each.origin, [], [fill])] for fill in each.adds)


def _mended(tied: Tied, differences: list[Difference], rules: Rules) -> Tied:
    """Ties the scope from the start, since a fill that is taken away may have been paired in its twin's place."""
    firm = tied.firm + [fill for group in tied.groups for fill in group.firm]
    lines = tied.lines + [line for group in tied.groups for line in group.exchange]
    firm = without(firm, _lacks(differences)) + [mirrored(fill) for fill in _adds(differences)]
    firm, lines = (sorted(side, key=lambda fill: (fill.valid_us, fill.id)) for side in (firm, lines))
    return tie(firm, lines, rules)


def _fill_by_fill(tied: Tied, differences: list[Difference], rules: Rules) -> tuple[Tied, list[Difference]]:
    """On a statement by fill, each added fill has its own line, and each lacking one is left over."""
    lines = Counter((line.qty, line.price) for line in tied.lines)
    left, spare, shared = set(tied.firm), tied.surplus, []
    for each in differences:
        adds = []
        for fill in each.adds:
            if lines[fill.qty, fill.price]:
                lines[fill.qty, fill.price] -= 1
                adds.append(fill)
        spare += total_qty(adds)
        lacks = [fill for fill in each.lacks if fill in left] if len(adds) == len(each.adds) else []
        if not adds and tied.lines and total_qty(lacks) > spare:
            lacks = []
        spare -= total_qty(lacks)
        if adds or lacks:
            shared.append(Difference(each.origin, lacks, adds))
    more = [mirrored(fill) for fill in _adds(shared)]
    return (tied_again(tied, rules, less=_lacks(shared), more=more) if shared else tied), shared
