"""Checks what the fold reads against the log, and what it keeps against a replay. Run them in one snapshot."""

from collections import Counter
from collections.abc import Iterator, Set

import msgspec
import polars as pl
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Sum
from django.db.models.functions import Length

from journal import bulk
from journal.domain.log_events import BatchEvent
from journal.models import Batch, Entry, Part
from recon.domain import caches
from recon.domain.book import NEVER_US, Grace
from recon.domain.fold import Fold, fold
from recon.domain.log_events import BatchCompleted, BatchWithdrawn, Binding
from recon.models import Alias, BatchStatus, Book, ChildFill, OrderEvent, Revocation, Ruling, Tally, Work
from recon.queries import books, neighbourhood, statements
from recon.queries.neighbourhood import Neighbourhood
from recon.queries.stored import View, is_withdrawn, no_ids


def mark_faults() -> Iterator[str]:
    events: dict[str, type[BatchEvent]] = {
        BatchStatus.Kind.WITHDRAWN: BatchWithdrawn,
        BatchStatus.Kind.COMPLETE: BatchCompleted,
    }
    told = {
        (entry.seq, entry.read(event).id, kind)
        for kind, event in events.items()
        for entry in Entry.objects.filter(kind=event.KIND)
    }
    for seq, batch_id, kind in sorted(told ^ set(BatchStatus.objects.values_list("seq", "batch_id", "kind"))):
        yield f"The mark '{kind}' on batch {batch_id} does not agree with log entry {seq}."


def ruling_faults() -> Iterator[str]:
    told: Counter[tuple[int, str, int, str | None, int]] = Counter()
    undone = set()
    for entry in Entry.objects.filter(Q(payload__contains='"directives":') | Q(payload__contains='"revokes":')):
        binds = msgspec.convert(entry.body, Binding)
        for each in binds.directives:
            told.update((entry.seq, each.kind, fill_id, each.key, len(each.fill_ids)) for fill_id in each.fill_ids)
        if binds.revokes:
            undone.add((binds.revokes, entry.seq))
    kept = Counter(Ruling.objects.values_list("decision", "kind", "fill_id", "key", "size").iterator())
    for decision in sorted({ruling[0] for ruling in (told - kept) + (kept - told)}):
        yield f"The rulings of decision {decision} differ from its log entry."
    revoked, binding = set(Revocation.objects.values_list("decision", "seq")), {ruling[0] for ruling in told}
    for decision, seq in sorted((revoked - undone) | {pair for pair in undone - revoked if pair[0] in binding}):
        yield f"The revocation of decision {decision} does not agree with log entry {seq}."


def venues_behind() -> set[str]:
    """The venues whose books await a change to what they already hold, and so cannot equal a replay.

    New rows that wait are no such change: they are in no book yet. A busy venue nearly always has some.
    """
    changes = Work.objects.filter(Q(part=None) | Q(part__batch__statuses__isnull=False))
    behind = set(changes.values_list("venue", flat=True).union(Book.objects.filter(due_us=0).values_list("venue")))
    if statements.exist() and (behind or Work.objects.filter(first_bin__gt=0).exists()):
        return behind.union(Book.objects.values_list("venue", flat=True).distinct())  # A statement spans them all.
    return behind


def cache_faults(raised: Set[int]) -> Iterator[str | Fold]:
    """Replays the settled venues, yielding each fold for the caller's own checks and a sentence for each fault."""
    view, behind = View.at(), sorted(venues_behind())
    tallies = []
    for ids, around in _neighbourhoods(view, Book.objects.exclude(venue__in=behind)):
        folded = fold(around.book_set(), Grace(NEVER_US, raised))
        fresh = caches.books(folded).select(books.COLUMNS)
        if (book_id := _first_difference(around.books, fresh, "id")) is not None:
            yield f"Book {book_id} differs from a replay of its rows."
        kept_aliases = bulk.select_among(Alias, "book_id", around.books["id"])
        aliases = caches.aliases(folded.book_set.registry, folded.book_set.fills, folded.book_set.live, fresh)
        if (book_id := _first_difference(kept_aliases, _as_wary(aliases, kept_aliases), "book_id")) is not None:
            yield f"The aliases of book {book_id} differ from a replay of its rows."
        tallies.append(caches.tally(folded.fills.filter(pl.col("book").is_in(ids.implode()))))
        yield folded
    kept = bulk.select(Tally, "venue <> ALL(%s)", [behind])
    replayed = pl.concat([kept.clear(), *(tally.select(kept.columns) for tally in tallies)])
    replayed = replayed.group_by("hour_us", "venue", "state").agg(pl.col("count").sum())
    if (venue := _first_difference(kept, replayed, "venue")) is not None:
        yield f"The tallies of {venue} differ from a replay."
    if alias := Alias.objects.filter(~Exists(Book.objects.filter(id=OuterRef("book_id")))).values("book_id")[:1]:
        yield f"There are aliases of book {alias[0]['book_id']}, which does not exist."
    if not behind:
        yield from _unplaced_rows()


def _neighbourhoods(view: View, kept: QuerySet[Book]) -> Iterator[tuple[pl.Series, Neighbourhood]]:
    """Each book once, with whatever has to be folded beside it."""
    if view.statements:
        done = no_ids()
        for ids in books.in_chunks(kept):
            if len(ids := ids.filter(~ids.is_in(done.implode()))):
                around = neighbourhood.of_books(view, ids)
                ids = around.books["id"].filter(~around.books["id"].is_in(done.implode()))
                done = pl.concat([done, ids])
                yield ids, around
        return
    sizes = kept.values_list("venue").annotate(size=Sum(Length("states")) + Count("id")).order_by("venue")
    for venue, size in sizes:
        if size <= books.FILLS_PER_CHUNK:
            # No row bears on another venue's, so a venue that is read whole needs no search for related books.
            whole = books.frame("venue = %s", [venue])
            rows = (whole[column].explode(empty_as_null=False) for column in ("fill_ids", "event_ids"))
            yield whole["id"], Neighbourhood(view, view.events(*rows), whole)
        else:
            yield from ((ids, neighbourhood.of_books(view, ids)) for ids in books.in_chunks(kept.filter(venue=venue)))


def _as_wary(replayed: pl.DataFrame, kept: pl.DataFrame) -> pl.DataFrame:
    """An order that has filled in its tail may still be kept as one that could be working. That hides nothing."""
    wary = kept.filter("may_carry").select("name", "book_id", is_wary=True)
    both = replayed.join(wary, on=["name", "book_id"], how="left")
    return both.with_columns(may_carry=pl.coalesce("is_wary", "may_carry"))


def _first_difference(kept: pl.DataFrame, fresh: pl.DataFrame, label: str) -> object:
    both = pl.concat([kept, fresh.select(kept.columns)])
    return both.filter(~both.hash_rows().is_duplicated())[label].min()


def _unplaced_rows() -> Iterator[str]:
    parts = Part.objects.filter(batch__in=Batch.objects.exclude(is_withdrawn()))
    for model, length in ((ChildFill, Length("states")), (OrderEvent, F("event_ids__len"))):
        stored = parts.filter(table=model.LOG_NAME).aggregate(rows=Sum("count"))["rows"] or 0
        placed = Book.objects.aggregate(rows=Sum(length))["rows"] or 0
        pending = Work.objects.filter(part__table=model.LOG_NAME).aggregate(rows=Sum("rows"))["rows"] or 0
        if not stored - pending <= placed <= stored:
            yield f"{model.LOG_NAME} has {stored} rows that count, but the books hold {placed}."
