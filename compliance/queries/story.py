"""One order's whole story: its rows as they were stored, withdrawn ones too, and all that was done about it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl
from django.db.models import Q, QuerySet

from compliance.queries import trail
from escalation.domain.case_events import CASE_EVENTS, PREFIX
from escalation.queries import policy
from journal.domain.time import DAY_US, from_us, iso
from journal.errors import Missing
from journal.models import Batch, Entry, Part
from journal.writers import Table, frames_of
from recon.domain import caches, states
from recon.domain.numbers import plain
from recon.models import BatchStatus, Book, ChildFill, OrderEvent
from recon.queries import books, originals, settings

MOST_FILLS = 200
WITHDRAWN = "withdrawn"
_ORDER_IDS = ("client_order_id", "venue_order_id", "key")
_COLUMNS = {
    "entry": pl.Int64,
    **dict.fromkeys(("at", "by", "what"), pl.String),
    **dict.fromkeys(("policy_version", "settings_version", "line"), pl.Int64),
    **dict.fromkeys(("row", "source_side", "id", "valid_time", "qty", "price", "state"), pl.String),
    **dict.fromkeys(("original_header", "original"), pl.String),
}


@dataclass(frozen=True)
class Step:
    told: trail.Told
    policy_version: int
    settings_version: int
    # For a stored batch: this order's rows in it. Fills that were ever in dispute come first.
    events: list[OrderEvent]
    fills_with_states: list[tuple[ChildFill, str]]  # Each as it is now.
    is_withdrawn: bool

    @property
    def fills(self) -> list[ChildFill]:
        return [fill for fill, _ in self.fills_with_states]

    @property
    def fills_by_line(self) -> list[tuple[ChildFill, str]]:
        return sorted(self.fills_with_states, key=lambda pair: pair[0].line)

    @property
    def lines(self) -> list[int]:
        return sorted({event.line for event in self.events} | {fill.line for fill in self.fills})


@dataclass(frozen=True)
class Story:
    key: str
    opening: OrderEvent
    stands: bool  # False if the order's own rows have all been withdrawn.
    steps: list[Step]
    fills_left_out: int


def of(key: str, most_fills: int | None = MOST_FILLS) -> Story:
    book = books.order_with_key(key)
    own = Q(id__in=book.event_ids) if book else _withdrawn(OrderEvent) & (Q(key=key) | Q(minted_key=key))
    events = list(OrderEvent.objects.filter(own).order_by("valid_us", "id"))
    if not events:
        raise Missing("No order has that key.")
    case_entries = list(Entry.objects.filter(trail.about([book] if book else [], key)))
    stakes = (entry.read(CASE_EVENTS).at_stake for entry in case_entries if entry.kind.startswith(PREFIX))
    disputed = {fill_id for stake in stakes for fill_id in (*stake.firm_fill_ids, *stake.exchange_fill_ids)}

    state_of = _states(book)
    # Of a very large order, the fills that were not plainly matched tell the most.
    ranked = sorted(state_of, key=lambda id: (id not in disputed, state_of[id] == "matched", id))
    fills = list(ChildFill.objects.filter(id__in=ranked[:most_fills]))
    alike = _alike(events, fills, book)
    events += OrderEvent.objects.filter(_withdrawn(OrderEvent), alike).exclude(own)
    amending = Q(venue=events[0].venue, ref_exec_id__in={fill.exec_id for fill in fills} - {None})
    amending &= Q(valid_us__gte=events[0].valid_us)
    gone = ChildFill.objects.filter(_withdrawn(ChildFill), alike | amending | Q(id__in=disputed)).order_by("id")
    left_out = len(ranked) + gone.count()
    fills += gone[:most_fills]
    fills.sort(key=lambda fill: (fill.id not in disputed, state_of.get(fill.id) == "matched", fill.id))
    with_states = [(fill, state_of.get(fill.id, WITHDRAWN)) for fill in fills]
    return Story(key, events[0], book is not None, _steps(events, with_states, case_entries), left_out - len(fills))


def _states(book: Book | None) -> dict[int, str]:
    placed = caches.placements(books.by_id(pl.Series([book.id] if book else [], dtype=pl.Int64)))
    return {fill_id: states.NAMES[letter] for fill_id, letter in placed.select("id", "state").iter_rows()}


def _withdrawals() -> QuerySet[BatchStatus]:
    return BatchStatus.objects.filter(kind=BatchStatus.Kind.WITHDRAWN)


def _withdrawn(model: type[ChildFill | OrderEvent]) -> Q:
    """By ranges of ids, which the table is indexed by."""
    parts = Part.objects.filter(table=model.LOG_NAME, batch_id__in=_withdrawals().values("batch_id"))
    return Q(Q(id__in=[]), *(Q(id__range=(part.first_id, part.last_id)) for part in parts), _connector=Q.OR)


def _alike(events: list[OrderEvent], fills: list[ChildFill], book: Book | None) -> Q:
    """Withdrawn rows are in no book, so they are known by the order's ids. Those may come round on other days."""
    rows: list[ChildFill | OrderEvent] = [*events, *fills]
    names = (Q(**{f"{name}__in": {getattr(row, name) for row in rows} - {None}}) for name in _ORDER_IDS)
    first_us, last_us = events[0].valid_us, max(events[-1].valid_us, book.last_us if book else 0)
    days = Q(valid_us__gte=first_us // DAY_US * DAY_US, valid_us__lt=(last_us // DAY_US + 1) * DAY_US)
    return Q(*names, _connector=Q.OR) & days & Q(venue=events[0].venue)


def _steps(events: list[OrderEvent], fills: list[tuple[ChildFill, str]], case_entries: list[Entry]) -> list[Step]:
    events_in, fills_in = defaultdict(list), defaultdict(list)
    for event in events:
        events_in[event.batch_id].append(event)
    for fill, state in fills:
        fills_in[fill.batch_id].append((fill, state))
    batch_ids = dict(Batch.objects.filter(id__in=[*events_in, *fills_in]).values_list("seq", "id"))
    withdrawn = set(_withdrawals().filter(batch_id__in=batch_ids.values()).values_list("batch_id", flat=True))
    # A batch's subject also finds its withdrawal, and whoever proposed and approved that.
    entries = {*Entry.objects.filter(subject__in=[f"batch:{id}" for id in batch_ids.values()]), *case_entries}
    changes = Entry.objects.filter(kind__in=[policy.CHANGED, settings.CHANGED]).order_by("seq")
    versions = {policy.CHANGED: [0], settings.CHANGED: [0]}
    for seq, kind in changes.values_list("seq", "kind"):
        versions[kind].append(seq)
    # A change of settings folds the past again, so it is part of the story.
    since = Q(seq__gt=min(batch_ids), tags__contains=[f"venue:{events[0].venue}"])
    entries.update(changes.filter(since, kind=settings.CHANGED))

    def step(told: trail.Told) -> Step:
        in_force = (seqs[bisect_right(seqs, told.entry.seq) - 1] for seqs in versions.values())
        batch_id = batch_ids.get(told.entry.seq, 0)
        return Step(
            told, next(in_force), next(in_force), events_in[batch_id], fills_in[batch_id], batch_id in withdrawn
        )

    return list(map(step, trail.told(sorted(entries, key=lambda entry: entry.seq))))


def table(key: str) -> Table:
    """A line for each step, and under it one for each of its rows, however many there are."""
    return Table(frames_of(_lines(of(key, most_fills=None)), _COLUMNS), ("qty", "price"))


def _lines(story: Story) -> Iterator[dict[str, Any]]:
    for step in story.steps:
        entry = step.told.entry
        when = {"entry": entry.seq, "at": iso(entry.at), "by": entry.actor}
        versions = {"policy_version": step.policy_version, "settings_version": step.settings_version}
        yield {**when, "what": " ".join([step.told.sentence, *step.told.particulars]), **versions}
        for original in originals.of([fill.id for fill in step.fills], [event.id for event in step.events], most=None):
            texts = dict(original.rows)
            for row in sorted(_rows(step), key=lambda row: row["line"]):
                yield {**when, **row, "original_header": original.header, "original": texts.get(row["line"])}


def _rows(step: Step) -> Iterator[dict[str, Any]]:
    def common(row: ChildFill | OrderEvent) -> dict[str, Any]:
        qty = None if row.qty is None else plain(row.qty)
        return {"line": row.line, "valid_time": iso(from_us(row.valid_us)), "qty": qty}

    for event in step.events:
        named = {"row": f"order {event.status}", "id": event.client_order_id or event.venue_order_id}
        yield {**common(event), **named, "state": WITHDRAWN if step.is_withdrawn else None}
    for fill, state in step.fills_with_states:
        named = {"row": "fill" if fill.action == "new" else f"{fill.action} {fill.ref_exec_id}", "id": fill.exec_id}
        yield {**common(fill), **named, "source_side": fill.source_side, "price": plain(fill.price), "state": state}
