import datetime as dt
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """Everything that decides a simulated day. Equal scenarios give equal days."""

    seed: int = 1
    # Rows of both sides together. The order that reaches this number is finished, so a day has a few more.
    fills: int = 10_000
    date: dt.date = dt.date(2026, 3, 2)
    # New orders come from `opens` (UTC) for `duration`; their fills and corrections trail after it.
    opens: dt.time = dt.time(7)
    duration: dt.timedelta = dt.timedelta(hours=13)
    # Shares of all orders.
    break_rate: float = 0.01
    recoverable_rate: float = 0.0
    decoy_rate: float = 0.0
    # Plant these kinds alone. Empty means all.
    kinds: frozenset[str] = frozenset()
    # Order and exec ids start again each day.
    restart_ids: bool = False
    # Five of the six venues add up executions, so that most fills are not one to one.
    summarising: bool = False

    @property
    def opens_us(self) -> int:
        return int(dt.datetime.combine(self.date, self.opens, dt.UTC).timestamp()) * 1_000_000

    @property
    def duration_us(self) -> int:
        return self.duration // dt.timedelta(microseconds=1)


def day_for_trials(seed: int, fills: int) -> Scenario:
    """Rich in cases: real breaks, recoverable ones, and decoys that only look recoverable."""
    return Scenario(seed=seed, fills=fills, break_rate=0.02, recoverable_rate=0.03, decoy_rate=0.01)
