"""Risk state: the totals of open exceptions, now or at any point of the log. Currencies are never added together."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from recon.domain.findings import FindingClass
from recon.domain.numbers import EXACT


def moves_the_books(kind: str) -> bool:
    """Whatever one side of an over-fill shows and the other does not is also a missing pair, which carries it."""
    return kind != FindingClass.OVER_FILL


def totals(parts: Iterable[Mapping[str, Any]], by: Sequence[str], counts: Sequence[str] = ()) -> list[dict[str, Any]]:
    """Count, gross value and net cash by currency and the fields `by`; with the symbol, net position too.

    A part is one exception, or the sums of several of one class, with their `count` and any other `counts`.
    """
    names = (*by, "currency")
    net = {"net_cash": "cash"} | ({"net_position": "position"} if "symbol" in by else {})
    zeros = dict.fromkeys(("count", *counts), 0) | dict.fromkeys(("gross_value", *net), Decimal(0))
    lines: dict[tuple[Any, ...], dict[str, Any]] = {}

    def line_of(part: Mapping[str, Any]) -> dict[str, Any]:
        group = tuple(map(part.__getitem__, names))
        return lines.get(group) or lines.setdefault(group, dict(zip(names, group, strict=True)) | zeros)

    for part in parts:
        line = line_of(part)
        for name in ("count", *counts):
            line[name] += part.get(name, 1)
        line["gross_value"] = EXACT.add(line["gross_value"], part["value"])
        if moves_the_books(part["kind"]):
            for total, name in net.items():
                line[total] = EXACT.add(line[total], part[name])
            # Where the sides name different instruments, the exception moves a position in each.
            for symbol, change in part.get("other_positions", {}).items() if "symbol" in by else ():
                other = line_of({**part, "symbol": symbol})
                other["net_position"] = EXACT.add(other["net_position"], Decimal(change))
    return [lines[group] for group in sorted(lines, key=lambda group: [(name is None, name) for name in group])]
