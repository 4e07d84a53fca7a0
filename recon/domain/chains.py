"""Which order events belong to one order: replace chains, acknowledgements and ends."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Sequence
from operator import attrgetter

import msgspec

from journal.domain.time import DAY_US, SECOND_US

# How far a row may be stamped before the one that it follows.
SKEW_US = 60 * SECOND_US


class OrderEvent(msgspec.Struct, eq=False, gc=False):
    index: int
    name: str
    orig: str | None
    venue_name: str | None
    key_name: str | None
    symbol: str
    side: str
    qty: int | None
    valid_us: int
    day: int
    status: str
    inferred: bool
    session: str | None
    scope: str | None = None  # Its session, where another session used its id that day for another order.
    parent: int = -1
    is_version: bool = True  # Whether it changes what is authorised, unlike an acknowledgement or a repeat.
    ended: bool = False
    root: int = -1
    depth: int = 0
    looped: bool = False


def link(events: list[OrderEvent], same_orders: Sequence[tuple[OrderEvent, OrderEvent]] = ()) -> None:
    """Gives events of one order the same `root`. They come in valid-time order, with `index` their position."""
    _scope_by_session(events)
    followers, versions = _separate_versions(events)
    siblings: dict[Hashable, OrderEvent] = {}
    for event in followers:
        parent = _predecessor(event, event.orig, versions) if event.orig else None
        if parent is None and event.status != "accepted":
            parent = _predecessor(event, event.name, versions) or _predecessor(event, event.venue_name, versions)
            if parent and _is_retry(parent, event):
                parent = None
        parent = parent or siblings.setdefault((event.orig or event.name, event.symbol, event.day, event.scope), event)
        if parent is not event:
            event.parent = parent.index
            if _is_rejected_replace(event):
                event.is_version = False
    for event in events:
        if event.root < 0:
            _find_root(event, events)
    _join_roots(events, same_orders)


def _scope_by_session(events: list[OrderEvent]) -> None:
    """Each session numbers its own orders. One that only reports, as a drop copy does, speaks of another's."""
    if len({event.session for event in events} - {None}) < 2:
        return
    by_id = defaultdict(list)
    for event in events:
        by_id[event.name, event.day].append(event)
    for same_id in by_id.values():
        senders = {e.session for e in same_id if e.session and not e.venue_name and e.status == "accepted"}
        owners = {e.venue_name: e.session for e in same_id if e.venue_name and e.session in senders}
        unanswered = senders - set(owners.values())
        scopes = {session: session for session in senders}
        for event in same_id:
            if event.session and event.session not in scopes and event.venue_name:
                fallback = (
                    unanswered.pop() if len(unanswered) == 1 and event.venue_name not in owners else event.session
                )
                scopes[event.session] = owners.setdefault(event.venue_name, fallback) or fallback
        if len(set(scopes.values())) > 1:
            for event in same_id:
                event.scope = owners.get(event.venue_name or "") or scopes.get(event.session or "")


def _separate_versions(events: list[OrderEvent]) -> tuple[list[OrderEvent], dict[str, list[OrderEvent]]]:
    """Links each row that restates or amends an earlier one under the same id on the same day.

    Returns the rows that follow some other id, and the versions that each id names.
    """
    followers = []
    versions: dict[str, list[OrderEvent]] = defaultdict(list)
    today: dict[Hashable, OrderEvent] = {}
    twins: dict[Hashable, OrderEvent] = {}
    for event in events:
        if event.inferred:
            event.is_version = False
            continue
        in_place = event.orig == event.name
        if event.status != "accepted":
            followers.append(event)
            ending = today.get((event.orig or event.name, event.symbol, event.side, event.scope, event.day))
            if ending and not _is_rejected_replace(event):
                ending.ended = True
            continue
        slot = (event.name, event.symbol, event.side, event.scope, event.day)
        twin = None if in_place else twins.get((slot, event.qty))
        if twin is None and not in_place and event.valid_us % DAY_US <= SKEW_US:
            twin = _over_midnight(twins.get(((*slot[:-1], event.day - 1), event.qty)), event)
        if twin and _restates(event, twin, today.get(slot, twin)):
            event.parent, event.is_version = twin.index, False
            twin.venue_name = twin.venue_name or event.venue_name
            if event.orig and not twin.orig and twin.parent < 0:
                twin.orig = event.orig
                followers.append(twin)
        else:
            latest = today.get(slot)
            if latest and (in_place or (not event.orig and _may_amend(latest, event))):
                event.parent = latest.index
            elif event.orig:
                followers.append(event)
            today[slot] = twins[slot, event.qty] = event
            versions[event.name].append(event)
        if event.venue_name and event.venue_name != event.name:
            versions[event.venue_name].append(event)
    return followers, versions


def _is_rejected_replace(event: OrderEvent) -> bool:
    return event.status == "rejected" and event.orig not in (None, event.name)


def _differ(a: str | None, b: str | None) -> bool:
    return a is not None and b is not None and a != b


def _over_midnight(twin: OrderEvent | None, event: OrderEvent) -> OrderEvent | None:
    """An order sent just before midnight may be acknowledged just after it."""
    acknowledges = twin and event.venue_name and not _differ(twin.venue_name, event.venue_name)
    return twin if twin and acknowledges and event.valid_us - twin.valid_us <= SKEW_US else None


def _restates(event: OrderEvent, twin: OrderEvent, latest: OrderEvent) -> bool:
    """Whether a row with an earlier one's id and quantity is only its acknowledgement or repeat."""
    if _differ(twin.key_name, event.key_name):
        return False
    if twin.ended:
        return event.venue_name is not None and not _differ(twin.venue_name, event.venue_name)
    if latest is twin or latest.valid_us == event.valid_us or not _may_amend(latest, event):
        return True
    # After an amendment in place, a row that brings no new venue id is an amendment back.
    return event.venue_name not in (None, twin.venue_name)


def _is_retry(order: OrderEvent, end: OrderEvent) -> bool:
    """A rejected order may be sent again under its id, and then the venue accepts it after the rejection."""
    accepted_later = order.valid_us > end.valid_us and order.venue_name not in (None, end.venue_name)
    return end.status == "rejected" and accepted_later


def _may_amend(latest: OrderEvent, event: OrderEvent) -> bool:
    """An id is used once a day while its order lives, so another quantity under it is another version."""
    return not (
        latest.ended or _differ(latest.venue_name, event.venue_name) or _differ(latest.key_name, event.key_name)
    )


def _predecessor(event: OrderEvent, name: str | None, versions: dict[str, list[OrderEvent]]) -> OrderEvent | None:
    def is_alike(other: OrderEvent) -> bool:
        return other.side == event.side and other.scope in (None, event.scope or event.session)

    named = versions.get(name, []) if name else []
    nearest = _nearest(event, name, named) if named else None
    if nearest is None or is_alike(nearest):
        return nearest
    # That day the id also served the other side of a quote, or another session.
    return _nearest(event, name, [other for other in named if other.day == nearest.day and is_alike(other)]) or nearest


def _nearest(event: OrderEvent, name: str | None, named: list[OrderEvent]) -> OrderEvent | None:
    position = bisect_right(named, event.index, key=attrgetter("index"))
    earlier = (named[index] for index in reversed(range(position)))
    later = (named[index] for index in range(position, len(named)))
    before, after = (
        next((other for other in run if other.symbol == event.symbol and other is not event), None)
        for run in (earlier, later)
    )
    if name == event.name and event.status == "accepted":
        return before  # An amendment in place: the later rows under this id follow from it.
    if after and after.valid_us - event.valid_us <= SKEW_US and (before is None or before.day < event.day):
        return after
    if before is None and after and after.day == event.day:
        return after
    if before is None and len(same_day := [other for other in named if other.day == event.day]) == 1:
        return None if same_day[0] is event else same_day[0]
    return before


def _find_root(event: OrderEvent, events: list[OrderEvent]) -> None:
    path: dict[OrderEvent, None] = {}
    while event.root < 0 and event.parent >= 0 and event not in path:
        path[event] = None
        event = events[event.parent]
    if event.root < 0:
        event.root, event.looped = event.index, event in path
    for child in reversed(path):
        if child.root < 0:
            child.root, child.depth = event.root, event.depth + 1
            if child.is_version:
                child.valid_us = max(child.valid_us, event.valid_us)
        event = child


def _join_roots(events: list[OrderEvent], same_orders: Sequence[tuple[OrderEvent, OrderEvent]]) -> None:
    """Joins chains that bring the same key, and inferred orders with whatever shares an id with them."""
    joined: dict[int, int] = {}

    def find(root: int) -> int:
        while root in joined:
            joined[root] = joined.get(joined[root], joined[root])
            root = joined[root]
        return root

    def join(event: OrderEvent, other: OrderEvent | None) -> None:
        if other and (a := find(event.root)) != (b := find(other.root)):
            joined[max(a, b)] = min(a, b)

    for event, earlier in same_orders:
        join(event, earlier)
    first: dict[Hashable, OrderEvent] = {}
    for event in events:
        if event.key_name:
            join(event, first.setdefault(event.key_name, event))
    if inferred := [event for event in events if event.inferred]:
        for event in events:
            for name in () if event.inferred else (event.name, event.venue_name, event.orig):
                first[name, event.symbol, event.day] = event
        registered: dict[Hashable, OrderEvent] = {
            (e.name, e.venue_name, e.symbol, e.side, e.day): e for e in events if e.venue_name and not e.inferred
        }
        for event in inferred:
            if own := registered.get((event.name, event.venue_name, event.symbol, event.side, event.day)):
                join(event, own)  # Its client id alone may also be another session's.
                continue
            for name in filter(None, (event.name, event.venue_name)):
                join(event, first.setdefault((name, event.symbol, event.day), event))
            # With no order file, only this keeps an order that works through midnight in one piece.
            join(event, first.get((event.name, event.symbol, event.side, event.day - 1)))
            first[event.name, event.symbol, event.side, event.day] = event
    if joined:
        for event in events:
            event.root = find(event.root)
