"""One order's whole story: its rows as they were stored, and all that was done about it."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Q

from compliance.queries import trail
from escalation.queries import policy
from journal.errors import Missing
from journal.models import Batch, Entry
from recon.domain import states
from recon.models import BatchStatus, Book, ChildFill, OrderEvent
from recon.queries import books, settings

MOST_FILLS = 200


@dataclass(frozen=True)
class Step:
    told: trail.Told
    policy_version: int
    settings_version: int
    # For a stored batch: this order's rows in it.
    events: list[OrderEvent]
    fills_with_states: list[tuple[ChildFill, str]]  # Each as it is now.

    @property
    def fills(self) -> list[ChildFill]:
        return [fill for fill, _ in self.fills_with_states]

    @property
    def lines(self) -> list[int]:
        return sorted({event.line for event in self.events} | {fill.line for fill in self.fills})


@dataclass(frozen=True)
class Story:
    book: Book
    steps: list[Step]
    fills_left_out: int


def of(key: str) -> Story:
    book = books.order_with_key(key)
    if book is None:
        raise Missing("No order has that key.")
    letters = dict(zip(book.fill_ids, book.states, strict=True))
    # Of a very large order, the fills that were not plainly matched tell the most.
    shown = sorted(letters, key=lambda id: states.NAMES[letters[id]] == "matched")[:MOST_FILLS]
    events, fills = defaultdict(list), defaultdict(list)
    for event in OrderEvent.objects.filter(id__in=book.event_ids).order_by("id"):
        events[event.batch_id].append(event)
    for fill in ChildFill.objects.filter(id__in=shown).order_by("id"):
        fills[fill.batch_id].append((fill, states.NAMES[letters[fill.id]]))
    batch_ids = dict(Batch.objects.filter(id__in=[*events, *fills]).values_list("seq", "id"))
    marks = BatchStatus.objects.filter(batch_id__in=batch_ids.values()).values_list("seq", flat=True)
    entries = list(Entry.objects.filter(Q(seq__in=[*batch_ids, *marks]) | trail.about([book], key)).order_by("seq"))
    changes = Entry.objects.filter(kind__in=[policy.CHANGED, settings.CHANGED]).order_by("seq")
    versions = {policy.CHANGED: [0], settings.CHANGED: [0]}
    for seq, kind in changes.values_list("seq", "kind"):
        versions[kind].append(seq)
    # A change of settings folds the past again, so it is part of the story.
    entries += changes.filter(kind=settings.CHANGED, seq__gt=entries[0].seq, tags__contains=[f"venue:{book.venue}"])

    def step(entry: Entry) -> Step:
        policy_version, settings_version = (seqs[bisect_right(seqs, entry.seq) - 1] for seqs in versions.values())
        batch_id = batch_ids.get(entry.seq, 0)
        return Step(trail.Told(entry), policy_version, settings_version, events[batch_id], fills[batch_id])

    return Story(book, [step(entry) for entry in sorted(entries, key=lambda e: e.seq)], len(letters) - len(shown))
