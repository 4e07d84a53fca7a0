"""The arithmetic of the Today page."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta
from decimal import Decimal
from functools import reduce
from itertools import accumulate
from typing import Any

from recon.domain.numbers import EXACT

# Each band's name and the age at which it starts.
AGES = (
    ("Under 15 min", timedelta(0)),
    ("15 min to 1 h", timedelta(minutes=15)),
    ("1 to 4 h", timedelta(hours=1)),
    ("4 to 24 h", timedelta(hours=4)),
    ("1 to 5 days", timedelta(days=1)),
    ("Over 5 days", timedelta(days=5)),
)


def running_total(moves: Iterable[tuple[int, Decimal]], start_us: int, end_us: int) -> list[tuple[int, Decimal]]:
    """The sum so far at the start, at each move within the span, and at the end."""
    by_time: dict[int, Decimal] = defaultdict(Decimal, {start_us: Decimal(0), end_us: Decimal(0)})
    for at_us, amount in moves:
        if at_us <= end_us:
            by_time[max(at_us, start_us)] = EXACT.add(by_time[max(at_us, start_us)], amount)
    times = sorted(by_time)
    return list(zip(times, accumulate((by_time[at_us] for at_us in times), EXACT.add), strict=True))


def by_currency(lines: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """Lines of the risk state, added up within each currency. The one with most exceptions comes first."""
    groups = defaultdict(list)
    for line in lines:
        groups[line["currency"]].append(line)
    totals = [
        {"currency": currency, "count": sum(line["count"] for line in group)}
        | {name: reduce(EXACT.add, (line[name] for line in group)) for name in ("gross_value", "net_cash")}
        for currency, group in groups.items()
    ]
    return sorted(totals, key=lambda total: (-total["count"], total["currency"] or ""))
