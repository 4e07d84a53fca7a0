"""Where a long order's two sides are in step again after a break, so that it can be cut off from what follows."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator

from recon.domain.fills import Fill, coincide, gross, notional, total_qty
from recon.domain.groups import BASIS_POINTS, Tolerance, one_for_one
from recon.domain.numbers import same

PAIRS = 32  # So many exact pairs in a row are no chance, and no run of consecutive legs can reach across them.


def points(firm: list[Fill], exchange: list[Fill], i: int, j: int) -> Iterator[tuple[int, int | None]]:
    """For each count of the firm's fills beyond `i`, the count of the exchange's if the sides have resumed there.

    It looks at no fill before `i` and `j`, nor at any more than a window later than those that it counts.
    """
    alike: dict[tuple[int, int], deque[int]] = defaultdict(deque)
    offered = reached = j
    paired: set[int] = set()
    ours_left: list[int] = []
    theirs_left: list[int] = []
    for at in range(i, len(firm)):
        fill = firm[at]
        while offered < len(exchange) and not _is_later(exchange[offered], fill):
            alike[exchange[offered].qty, exchange[offered].price].append(offered)
            offered += 1
        twins = alike[fill.qty, fill.price]
        while twins and _is_later(fill, exchange[twins[0]]):
            twins.popleft()
        if twins and coincide(fill, exchange[twins[0]]):
            paired.add(partner := twins.popleft())
            theirs_left += range(reached, partner)
            reached = max(reached, partner + 1)
        else:
            ours_left.append(at)
        while theirs_left and theirs_left[-1] in paired:
            theirs_left.pop()
        sides = ((firm, ours_left, at + 1), (exchange, theirs_left, reached))
        has_resumed = bool(ours_left or theirs_left) and all(
            count - left[-1] > PAIRS and _is_later(side[count - 1], side[left[-1]])
            for side, left, count in sides
            if left
        )
        yield at + 1, reached if has_resumed else None


def _is_later(fill: Fill, other: Fill) -> bool:
    return fill.valid_us > other.valid_us and not coincide(fill, other)


def may_belong_together(left: list[Fill], tolerance: Tolerance) -> bool:
    """Whether fills that are in no group might make one across such a cut, as a line for one price and its legs do."""
    firm, exchange = [fill for fill in left if fill.firm], [fill for fill in left if not fill.firm]
    if not (firm and exchange):
        return False
    qty = total_qty(firm)
    slack = gross(firm) // BASIS_POINTS + tolerance.average * qty
    if same(qty, total_qty(exchange), tolerance.qty) and same(notional(firm), notional(exchange), slack):
        return not one_for_one(firm, exchange)
    return _has_a_line(firm, exchange) or _has_a_line(exchange, firm)


def _has_a_line(lines: list[Fill], legs: list[Fill]) -> bool:
    counts, totals = Counter(leg.price for leg in legs), Counter[int]()
    for leg in legs:
        totals[leg.price] += leg.qty
    return any(counts[line.price] > 1 and same(line.qty, totals[line.price]) for line in lines)
