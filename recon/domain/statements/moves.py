"""Finds the trades that a statement shows in another account, or on the next business day."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from functools import partial

import msgspec

from recon.domain.fills import Fill, notional, total_qty
from recon.domain.findings import Cause
from recon.domain.groups import pair_holds, run_holds
from recon.domain.statements.narrowing import interchangeable
from recon.domain.statements.scope import Break, Rules, Scope, Tied, gathered, mirrored, without
from recon.domain.statements.tying import Lookup, Totals, tied_again


class _Parcel(msgspec.Struct, eq=False):
    """Fills that one line might cover."""

    scope: Scope
    fills: list[Fill]


class _Move(msgspec.Struct):
    fills: list[Fill] = []
    lines: list[Fill] = []  # Those that show nothing but these fills.
    pooled: list[Fill] = []  # The other fills and lines that they are averaged with.


def take_out(scopes: list[Scope], rules: Rules) -> list[tuple[Scope, Scope, Break]]:
    """Takes such trades out of what is left of one instrument's scopes. Returns where each was, and is shown."""
    wanting = [scope for scope in scopes if scope.tied.lines]
    search = _Search(rules)
    for days_of in (lambda scope: {scope.day}, lambda scope: scope.next_days):
        for day, sources in _by_day(scopes, days_of).items():
            targets = [scope for scope in wanting if scope.day == day and scope.tied.lines]
            if any(target is not source for target in targets[:2] for source in sources[:2]):
                search.between(sources, targets)
    return [(source, target, search.as_break(source, target)) for source, target in search.moves]


def _by_day(scopes: list[Scope], days_of: Callable[[Scope], Iterable[date]]) -> dict[date, list[Scope]]:
    by_day = defaultdict(list)
    for scope in scopes:
        for day in days_of(scope) if scope.tied.firm else ():
            by_day[day].append(scope)
    return dict(sorted(by_day.items()))


class _Search:
    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self.moves: dict[tuple[Scope, Scope], _Move] = defaultdict(_Move)
        self._moved: set[Fill] = set()
        self._spare: dict[Scope, int] = {}
        self._unmoved: dict[Scope, Tied] = {}

    def between(self, sources: list[Scope], targets: list[Scope]) -> None:
        for source in sources:
            self._unmoved.setdefault(source, source.tied)
            # Where lines are averages, all their fills are left over, and only as much as they lack can be elsewhere.
            is_averaged = len(source.tied.firm) > len(source.tied.lines) + 1
            self._spare[source] = source.tied.surplus if is_averaged else total_qty(source.tied.firm)
        parcels = [parcel for source in sources for parcel in self._parcels(source)]
        figures = ((total_qty(parcel.fills), notional(parcel.fills), parcel) for parcel in parcels)
        lookup = Lookup(((qty, value // qty, parcel) for qty, value, parcel in figures), self._rules)
        for target in targets:
            self._by_line(target, lookup)
            self._by_totals(target, lookup)
        for scope in {*sources, *targets}:
            if not self._moved.isdisjoint(scope.tied.left):
                scope.tied = tied_again(scope.tied, self._rules, less=self._moved)

    def as_break(self, source: Scope, target: Scope) -> Break:
        move, before = self.moves[source, target], self._unmoved[source]
        differs = {
            Cause.ACCOUNT: source.day == target.day or _are_other_accounts(source, target),
            Cause.TRADE_DATE: source.day != target.day,
        }
        figures = {(fill.qty, fill.price) for fill in move.fills}
        twins = [fill for fill in without(before.firm, self._moved) if (fill.qty, fill.price) in figures]
        rivals = [] if source.offered else twins + interchangeable(move.fills, before.groups, self._rules)
        return Break(
            causes={cause for cause, holds in differs.items() if holds},
            named=move.fills + move.lines + rivals,
            valued=move.fills + [mirrored(fill) for fill in move.fills],
            closes=move.fills + move.lines + move.pooled,
        )

    def _parcels(self, source: Scope) -> Iterator[_Parcel]:
        fills, rules = source.tied.firm, self._rules
        yield from (_Parcel(source, [fill]) for fill in fills)
        for key in (rules.order, rules.order_and_price, rules.price, lambda fill: True):
            yield from (_Parcel(source, alike) for alike in gathered(fills, key))

    def _is_free(self, parcel: _Parcel, target: Scope) -> bool:
        return (
            parcel.scope is not target
            and total_qty(parcel.fills) <= self._spare[parcel.scope]
            and self._moved.isdisjoint(parcel.fills)
        )

    def _take(self, parcel: _Parcel, target: Scope) -> _Move:
        move = self.moves[parcel.scope, target]
        move.fills += parcel.fills
        self._moved.update(parcel.fills)
        self._spare[parcel.scope] -= total_qty(parcel.fills)
        return move

    def _by_line(self, target: Scope, lookup: Lookup[_Parcel]) -> None:
        for line in target.tied.lines:
            if parcel := lookup.take(line.qty, line.price, partial(self._is_shown_by, line, target)):
                self._take(parcel, target).lines.append(line)
                self._moved.add(line)

    def _is_shown_by(self, line: Fill, target: Scope, parcel: _Parcel) -> bool:
        fills, tolerance = parcel.fills, self._rules.tolerance
        holds = pair_holds(fills[0], line, tolerance) if len(fills) == 1 else run_holds(line, fills, tolerance)
        return holds and self._is_free(parcel, target)

    def _by_totals(self, target: Scope, lookup: Lookup[_Parcel]) -> None:
        """A trade that is averaged in with the other scope's own."""
        left = Tied([], without(target.tied.firm, self._moved), without(target.tied.lines, self._moved))
        totals = Totals(left.firm, left.lines, self._rules)
        if totals.surplus >= 0:
            return

        def completes(parcel: _Parcel) -> bool:
            is_likely = totals.agree(more=parcel.fills) and self._is_free(parcel, target)
            return is_likely and not tied_again(left, self._rules, more=parcel.fills).left

        if parcel := lookup.take(-totals.surplus, totals.surplus_notional // totals.surplus, completes):
            move = self._take(parcel, target)
            groups = tied_again(left, self._rules, more=parcel.fills).groups
            move.pooled += left.left
            self._moved.update(left.left)
            target.tied = Tied(target.tied.groups + groups, [], [])


def _are_other_accounts(a: Scope, b: Scope) -> bool:
    return None not in (a.account, b.account) and a.account != b.account
