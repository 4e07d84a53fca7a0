"""Which open exceptions are near enough to bear on each other. One of any two that do is an unknown key."""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import polars as pl
from django.db import connection

from escalation.domain.gate.case_file import LEG_REACH_US
from escalation.domain.state import CaseState
from escalation.queries import history
from journal import bulk, literals
from journal.domain.time import DAY_US, SECOND_US
from recon.domain.findings import Cause
from recon.domain.settings import Settings

# An unknown key's candidate orders, their other strays, and where else those could go.
_STEPS_OUT = 3
_FURTHEST_US = (_STEPS_OUT + 1) * DAY_US  # Even where records give only dates.
_ONE_SIDED = ([Cause.NO_EXCHANGE_FILL], [Cause.NO_FIRM_FILL])
_UNKNOWN_KEYS = """
SELECT venue, symbol, firm_fill_ids <> '{}', first_us, last_us FROM escalation_case
WHERE status = 'open' AND kind = 'unknown-key' AND venue = ANY(%s::text[]) AND symbol = ANY(%s::text[])
  AND last_us >= %s AND first_us <= %s
ORDER BY first_us
"""
_NEIGHBOURS = """
status = 'open' AND kind <> 'over-fill' AND statement IS NULL AND id <> ALL(%s::bigint[]) AND EXISTS (
    SELECT FROM unnest(%s::text[], %s::text[], %s::bigint[], %s::bigint[], %s::boolean[])
        AS near (venue, symbol, first_us, last_us, stray)
    WHERE (c.venue, c.symbol) = (near.venue, near.symbol) AND c.first_us <= near.last_us AND c.last_us >= near.first_us
      AND (near.stray OR c.kind = 'unknown-key'))
"""
# Whether a file gave only dates is known from its fills, since that may have been said for one run alone.
_DATED_ONLY = """
SELECT DISTINCT c.venue, c.symbol FROM unnest(%s::text[], %s::text[], %s::boolean[]) AS stray (venue, symbol, firm)
JOIN escalation_case c USING (venue, symbol)
JOIN recon_childfill f ON f.id IN (c.firm_fill_ids[1], c.exchange_fill_ids[1])
WHERE c.status = 'open' AND c.statement IS NULL AND c.last_us >= %s AND c.first_us <= %s AND f.resolution_us >= %s
  AND (c.kind = 'unknown-key' OR CASE WHEN stray.firm THEN c.exchange_fill_ids ELSE c.firm_fill_ids END <> '{}')
"""


class _Spans(NamedTuple):
    starts_us: list[int]  # In order.
    latest_ends_us: list[int]  # By each start, the latest end so far.

    def add(self, first_us: int, last_us: int) -> None:
        self.starts_us.append(first_us)
        self.latest_ends_us.append(max([last_us, *self.latest_ends_us[-1:]]))

    def meet(self, first_us: int, last_us: int) -> bool:
        begun = bisect_right(self.starts_us, last_us)
        return begun > 0 and self.latest_ends_us[begun - 1] >= first_us


class Nearness:
    """For the symbols of some exceptions."""

    def __init__(self, cases: Sequence[CaseState], settings: Settings) -> None:
        symbols = {(case.venue, case.symbol) for case in cases}
        bounds_us = [min((case.first_us for case in cases), default=0) - _FURTHEST_US]
        bounds_us += [max((case.last_us for case in cases), default=0) + _FURTHEST_US]
        self._unknown_keys: dict[tuple[str, str, bool], _Spans] = {}  # By venue, symbol and being the firm's.
        for venue, symbol, firm, first_us, last_us in _rows(_UNKNOWN_KEYS, symbols, *bounds_us):
            self._unknown_keys.setdefault((venue, symbol, firm), _Spans([], [])).add(first_us, last_us)
        dated_only = set(_rows(_DATED_ONLY, self._unknown_keys.keys(), *bounds_us, DAY_US // 2))
        self._window_us = {venue: _widest_window_us(settings, venue) for venue, _ in symbols}
        self._reach_us = {
            symbol: self._window_us[symbol[0]] + (DAY_US if is_coarse else LEG_REACH_US)
            for symbol in symbols
            for is_coarse in [symbol in dated_only or _has_untimed_summaries(settings, symbol[0])]
        }

    def is_lone(self, case: CaseState) -> bool:
        """It is about one side's fills of an order, and no open exception could hold their pair."""
        is_one_sided = case.causes in _ONE_SIDED and not (case.firm_fill_ids and case.exchange_fill_ids)
        # A case file allows for the windows of both exceptions, and the reach has only one.
        margin_us = self._window_us[case.venue]
        return is_one_sided and case.all_legs is False and not self._has_unknown_key_near(case, margin_us)

    def _has_unknown_key_near(self, case: CaseState, margin_us: int = 0) -> bool:
        """One that has fills of the side that it lacks."""
        reach_us = self._reach_us[case.venue, case.symbol] + margin_us
        for firm, others in ((True, case.exchange_fill_ids), (False, case.firm_fill_ids)):
            spans = self._unknown_keys.get((case.venue, case.symbol, firm))
            if others and spans and spans.meet(case.first_us - reach_us, case.last_us + reach_us):
                return True
        return False

    def with_neighbours(self, cases: Sequence[CaseState], besides: Collection[int] = ()) -> dict[int, CaseState]:
        found = {case.id: case for case in cases}
        for _ in range(_STEPS_OUT):
            spans = [
                (case.venue, case.symbol, case.first_us - reach_us, case.last_us + reach_us, case.key is None)
                for case in cases
                if case.key is None or self._has_unknown_key_near(case)
                for reach_us in [self._reach_us[case.venue, case.symbol]]
            ]
            if not spans:
                break
            merged = _merged(pl.DataFrame(spans, ["venue", "symbol", "first_us", "last_us", "stray"], orient="row"))
            near = history.states_where(_NEIGHBOURS, literals.array([*found, *besides]), *map(bulk.array, merged))
            found |= near
            cases = list(near.values())
        return found


def _rows(query: str, symbols: Collection[tuple[Any, ...]], *more: int) -> list[tuple[Any, ...]]:
    if not symbols:
        return []
    with connection.cursor() as cursor:
        cursor.execute(query, [*map(literals.array, zip(*symbols, strict=True)), *more])
        return cursor.fetchall()


def _merged(spans: pl.DataFrame) -> pl.DataFrame:
    """Joins overlapping spans, since PostgreSQL compares each open exception with every span of its symbol."""
    alike = ("venue", "symbol", "stray")
    starts_anew = (pl.col("first_us") > pl.col("last_us").cum_max().shift()).fill_null(True)
    return (
        spans.sort("first_us")
        .with_columns(run=starts_anew.cum_sum().over(alike))
        .group_by(*alike, "run")
        .agg(pl.col("first_us").min(), pl.col("last_us").max())
        .select(spans.columns)
    )


def _widest_window_us(settings: Settings, venue: str) -> int:
    clock = settings.venue(venue)
    return int(clock.window_multiple * max(clock.dispersion_ceiling_s, clock.assumed_dispersion_s) * SECOND_US)


def _has_untimed_summaries(settings: Settings, venue: str) -> bool:
    return any(source.summary_time != "execution" for source in settings.sources if source.venue in (None, venue))
