"""One yardstick for tools that can only flag an order: was each broken order flagged, and no other?"""

from collections.abc import Iterable
from typing import Any

from tieout.simulation.truth import Case

# A venue and an order's first id or, for a fill with no order, its exec id.
Flags = set[tuple[str, str]]


def verdict(truth: list[Case], flags: Flags) -> str:
    subjects = [
        {
            flag
            for each in case.exceptions
            for flag in _flags(each.venue, each.client_order_id, each.firm_exec_ids + each.exchange_exec_ids)
        }
        for case in truth
    ]
    missed = sum(flags.isdisjoint(of_case) for of_case in subjects)
    return f"{missed:,} of {len(truth):,} breaks missed, {len(flags.difference(*subjects)):,} false alarms"


def flags_of(exceptions: Iterable[dict[str, Any]]) -> Flags:
    return {
        flag
        for each in exceptions
        if each["status"] == "open"
        for flag in _flags(each["venue"], each["client_order_id"], each["firm_exec_ids"] + each["exchange_exec_ids"])
    }


def _flags(venue: str, client_order_id: str | None, exec_ids: Iterable[str]) -> Flags:
    return {(venue, name) for name in ([client_order_id] if client_order_id else exec_ids)}
