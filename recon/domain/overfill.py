"""Whether a source's running quantity passed what the order authorised."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from itertools import accumulate
from math import inf
from typing import Literal

import msgspec

from recon.domain.fills import Fill
from recon.domain.groups import Group
from recon.domain.numbers import ONE, same


class Version(msgspec.Struct, frozen=True, gc=False):
    from_us: int
    resolution_us: int
    qty: int | None  # None where the size is not known, and 0 once the order has ended.


class Terms(msgspec.Struct, frozen=True):
    versions: list[Version]
    size: Literal["quantity", "cash"] = "quantity"
    replace_qty: Literal["total", "remainder"] = "total"
    # What each source had filled before the fills in hand, by whether it is the firm's and its name.
    filled: Mapping[tuple[bool, str], int] = {}


def size_of(fill: Fill, size: Literal["quantity", "cash"]) -> int:
    return fill.qty * abs(fill.price) // ONE if size == "cash" else fill.qty


def excess(terms: Terms, fills: list[Fill], groups: list[Group]) -> dict[Fill, int]:
    """The unauthorised quantity of each of one source's fills that has any."""
    if not terms.versions:
        return {}
    # A summary's own stamp may be anywhere in its legs' span, and the order may have changed meanwhile.
    spans = {
        one[0]: (legs[0].valid_us, legs[-1].valid_us)
        for group in groups
        for one, legs in ((group.firm, group.exchange), (group.exchange, group.firm))
        if len(one) == 1 < len(legs)
    }
    timed = [(spans.get(fill) or (fill.valid_us, fill.valid_us), fill) for fill in fills if not fill.leg]
    if spans:
        timed.sort(key=lambda item: item[0][1])
    sizes = [size_of(fill, terms.size) for _, fill in timed]
    running = list(accumulate(sizes, initial=terms.filled.get((fills[0].firm, fills[0].source), 0)))[1:]
    limits = _Limits(_as_totals(terms.versions, timed, running) if terms.replace_qty == "remainder" else terms.versions)
    found: dict[Fill, int] = {}
    if not timed or running[-1] <= limits.least_since(timed[0][0][1]):
        return found
    for (span, fill), size, total in zip(timed, sizes, running, strict=True):
        limit = limits.exceeded(total, fill, *span)
        if limit is not None and size:
            found[fill] = fill.qty * min(size, total - limit) // size
    return found


def _as_totals(versions: list[Version], timed: list[tuple[tuple[int, int], Fill]], running: list[int]) -> list[Version]:
    """Adds to each replace what may have been filled before it."""
    earliest = sorted(end_us - fill.slack_us - fill.resolution_us for (_, end_us), fill in timed)
    totals = versions[:1]
    for version in versions[1:]:
        filled = bisect_right(earliest, version.from_us)
        qty = version.qty + running[filled - 1] if version.qty and filled else version.qty
        totals.append(Version(version.from_us, version.resolution_us, qty))
    return totals


class _Limits:
    def __init__(self, versions: list[Version]) -> None:
        self._versions = versions
        self._starts = [version.from_us for version in versions]
        self._coarsest_us = max(version.resolution_us for version in versions)

    def least_since(self, time_us: int) -> float:
        """The smallest size that is in force at any moment from then on."""
        first = bisect_right(self._starts, time_us) - 1
        sizes = (inf if version.qty is None else version.qty for version in self._versions[first:])
        return min(sizes) if first >= 0 else 0

    def exceeded(self, total: int, fill: Fill, first_us: int, last_us: int) -> int | None:
        """The largest size in force within the window, if `total` is beyond even that."""
        versions, reach_us = self._versions, fill.slack_us + max(fill.resolution_us, self._coarsest_us)
        largest = 0
        start = max(0, bisect_left(self._starts, first_us - reach_us) - 1)
        for index in reversed(range(start, bisect_right(self._starts, last_us + reach_us))):
            version, following = versions[index], versions[index + 1 : index + 2]
            if version.from_us > last_us + _window(fill, version):
                continue
            if following and following[0].from_us < first_us - _window(fill, following[0]):
                break
            if version.qty is None or total <= version.qty or same(total, version.qty):
                return None
            largest = max(largest, version.qty)
        return largest


def _window(fill: Fill, version: Version) -> int:
    return fill.slack_us + max(fill.resolution_us, version.resolution_us)
