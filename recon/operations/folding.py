"""Keeps the books up with what is stored. All of it runs in the caller's transaction, under the venues' locks."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from math import ceil

import polars as pl
from django.db import connection
from django.db.models import Q

from journal import bulk, locks
from journal.background import Submit, in_background
from journal.models import Part
from journal.spool import Spool
from recon.domain import caches, states
from recon.domain.book import NEVER_US, Grace
from recon.domain.fold import Fold, fold
from recon.domain.statements.fold import AT_ONCE_US
from recon.models import Alias, Book, ChildFill, OrderEvent, ReportedDay, Tally, Work
from recon.models.caches import THIS_TRANSACTION
from recon.queries import books, neighbourhood, statements
from recon.queries.neighbourhood import Neighbourhood
from recon.queries.stored import View, no_ids

# This bounds the memory of a fold, however large the load.
ROWS_PER_ROUND = 650_000
DUE_BOOKS_PER_ROUND = 20_000  # Most of them raise an exception, which weighs far more than a row.
STALE = 0  # The `due_us` of a book that has to be folded again at once.

_PREFIX = "venue:"
_EVERY_VENUE = "venues"


@dataclass(frozen=True)
class Round:
    around: Neighbourhood
    # Stored rows are still to come, so what looks like a break now may not be one.
    partial: bool
    former_book_ids: Sequence[int] = ()  # Where exceptions about its fills may still be filed.
    days_whole: bool = True  # It holds all the fills of each statement's day that it touches.


def lock(*venues: str) -> None:
    """No two folds of one venue overlap. Whoever changes a venue's books or exceptions holds its lock."""
    if _share_unless_statements_exist():
        locks.hold(*(_PREFIX + venue for venue in venues))
    else:
        lock_all()


def lock_all() -> None:
    locks.hold(_EVERY_VENUE)


def lock_free(venues: Iterable[str]) -> list[str]:
    if _share_unless_statements_exist():
        return [name.removeprefix(_PREFIX) for name in locks.hold_free(_PREFIX + venue for venue in venues)]
    return list(venues) if locks.hold_free([_EVERY_VENUE]) else []


def _share_unless_statements_exist() -> bool:
    """A statement spans venues, so from the first one on, any fold may reach any venue's books."""
    if statements.exist():
        return False
    locks.share(_EVERY_VENUE)
    return not statements.exist()  # The first is stored under `lock_all`, and this may have waited for it.


def venues_with_work(now_us: int) -> list[str]:
    due = Book.objects.filter(due_us__lte=now_us).values_list("venue", flat=True)
    return sorted(Work.objects.values_list("venue", flat=True).union(due))


def venues_with_own_work() -> set[str]:
    """Where this transaction has itself left work."""
    return set(Work.objects.filter(transaction_id=THIS_TRANSACTION).values_list("venue", flat=True))


def venues_with_stale_books(among: Iterable[str]) -> set[str]:
    stale = Book.objects.filter(due_us__in=[STALE, AT_ONCE_US])
    return set((stale if statements.exist() else stale.filter(venue__in=list(among))).values_list("venue", flat=True))


def next_due_us() -> int | None:
    return Book.objects.filter(due_us__isnull=False).order_by("due_us").values_list("due_us", flat=True).first()


def all_venues() -> list[str]:
    known = (model.objects.values_list("venue", flat=True) for model in (Tally, Work, ReportedDay))
    return sorted(Book.objects.values_list("venue", flat=True).union(*known))


def take(venues: Sequence[str], now_us: int, at_hand: Spool | None) -> Round:
    """Takes the next round of these venues' work. Work that lands meanwhile is a new row, for the next round."""
    work = list(Work.objects.filter(venue__in=venues).select_related("part").order_by("first_us", "id"))
    parts: dict[Part, dict[str, int]] = defaultdict(dict)
    taken, decided, rows = [], [], 0
    total = sum(item.rows for item in work)
    share = total / max(1, ceil(total / ROWS_PER_ROUND))
    for item in work:
        if item.fill_ids:
            decided.append(item)
        elif item.part is None:
            changed = Book.objects.filter(last_us__gte=item.first_us, first_us__lte=item.last_us)
            changed = changed.filter(venue__in=all_venues() if item.every_venue else [item.venue])
            if item.day_key:
                changed = changed.filter(day_keys__contains=item.day_key)
            if item.symbols is not None:
                amiss = Q(states__contains=states.EXCEPTION) | Q(due_us__isnull=False)
                changed = changed.filter(amiss | Q(symbol__in=item.symbols) | Q(unsettled=True))
            (changed.filter(due_us__gt=STALE) if item.only_waiting else changed).update(due_us=STALE)
        elif rows < share or item.part in parts:
            parts[item.part][item.venue] = item.rows
            rows += item.rows
        else:
            continue
        taken.append(item.id)
    Work.objects.filter(id__in=taken).delete()
    partial = len(taken) < len(work)
    view = View.at()
    due = Book.objects.filter(due_us__lte=now_us)
    due = (
        due.order_by("due_us", "id")
        if view.statements
        else due.filter(venue__in=venues).order_by("venue", "due_us", "id")
    )
    book_ids = no_ids() if partial else books.first_chunk(due, DUE_BOOKS_PER_ROUND)
    days_whole = not partial and not (view.statements and _some_are_unindexed(besides=book_ids))
    wanted = {part: None if sum(counts.values()) == part.count else list(counts) for part, counts in parts.items()}
    arrivals = view.events_of_parts(wanted, at_hand)
    if decided:
        moved = pl.Series([fill_id for item in decided for fill_id in item.fill_ids], dtype=pl.Int64).unique()
        arrivals += view.events(moved.filter(~moved.is_in(arrivals.fills["id"].implode())), no_ids())
    former_book_ids = [book_id for item in decided for book_id in item.former_book_ids]
    return Round(neighbourhood.gather(view, arrivals, book_ids, days_whole), partial, former_book_ids, days_whole)


def _some_are_unindexed(besides: pl.Series) -> bool:
    """A book that was last folded before there was any statement cannot yet be found by its days."""
    unindexed = Book.objects.filter(due_us=STALE, day_keys=None).values_list("id", flat=True)[: len(besides) + 1]
    return not set(besides).issuperset(unindexed)


def around_books(book_ids: Iterable[int]) -> Round:
    return Round(neighbourhood.of_books(View.at(), pl.Series(list(book_ids), dtype=pl.Int64)), partial=False)


def refold(around: Neighbourhood, grace: Grace) -> Fold:
    """Folds a neighbourhood and puts the result in place of its books."""
    book_set = around.book_set()
    outlines = caches.outlines(book_set)
    with in_background() as submit:
        _replace_aliases(around.books["id"], caches.aliases(book_set, outlines), submit)
        folded = fold(book_set, grace)
        _replace_books(around.books, caches.books(folded, outlines), submit)
        before = caches.placements(around.books).join(around.events.fills.select("id", "venue", "stamp_us"), on="id")
        tallies = caches.tally(before), caches.tally(folded.fills)
    _adjust_tally(*tallies)
    return folded


def mark_stale(book_ids: Iterable[int]) -> None:
    Book.objects.filter(id__in=list(book_ids)).update(due_us=STALE)


def rebuild(raised: Set[int]) -> None:
    """Makes the caches again from the stored rows, under `lock_all`. Work that was pending stays so."""
    stale = list(Book.objects.filter(due_us=STALE).values_list("id", flat=True))
    _execute("DELETE FROM recon_alias; DELETE FROM recon_book; DELETE FROM recon_tally")
    view, timed = View.at(), []
    for row_model in (OrderEvent, ChildFill):
        parts = Part.objects.filter(table=row_model.LOG_NAME)
        times = dict(row_model.objects.filter(id__in=parts.values("first_id")).values_list("id", "valid_us"))
        timed += [(times[part.first_id], part.first_id, part) for part in parts]
    parts_of_round: dict[Part, None] = {}
    rows = 0
    for position, (_, _, part) in enumerate(sorted(timed), start=1):
        parts_of_round[part] = None
        rows += part.count
        if rows >= ROWS_PER_ROUND or position == len(timed):
            refold(neighbourhood.gather(view, view.events_of_parts(parts_of_round), no_ids()), Grace(NEVER_US, raised))
            parts_of_round, rows = {}, 0
    mark_stale(stale)


def _replace_books(kept: pl.DataFrame, fresh: pl.DataFrame, submit: Submit) -> None:
    fresh = fresh.select(books.COLUMNS)
    if kept.height:
        kept_hashes, fresh_hashes = kept.hash_rows(), fresh.hash_rows()
        kept = kept.filter(~kept_hashes.is_in(fresh_hashes.implode()))
        fresh = fresh.filter(~fresh_hashes.is_in(kept_hashes.implode()))
        _execute("DELETE FROM recon_book WHERE id = ANY(%s)", bulk.array(kept["id"]))
    literals = (
        pl.format("{{{}}}", pl.col(name).cast(pl.List(pl.String)).list.join(",")).alias(name) for name in books.LISTS
    )
    bulk.write(Book, fresh.with_columns(literals), submit)


def _replace_aliases(book_ids: pl.Series, fresh: pl.DataFrame, submit: Submit) -> None:
    kept = bulk.select_among(Alias, "book_id", book_ids)
    if kept.height:
        gone = kept.join(fresh, on=kept.columns, how="anti", nulls_equal=True)
        fresh = fresh.join(kept, on=kept.columns, how="anti", nulls_equal=True, maintain_order="left")
        if gone.height:
            _execute(
                "DELETE FROM recon_alias a USING unnest(%s::text[], %s::bigint[]) AS gone (name, book_id) "
                "WHERE a.name = gone.name AND a.book_id = gone.book_id",
                *map(bulk.array, gone.select("name", "book_id")),
            )
    bulk.write(Alias, fresh, submit)


def _adjust_tally(before: pl.DataFrame, after: pl.DataFrame) -> None:
    change = (
        pl.concat([before.with_columns(-pl.col("count")), after])
        .group_by("hour_us", "venue", "state")
        .agg(pl.col("count").sum())
        .filter(pl.col("count") != 0)
    )
    if change.height:
        _execute(
            "MERGE INTO recon_tally t USING unnest(%s::bigint[], %s::text[], %s::text[], %s::bigint[]) "
            "AS c (hour_us, venue, state, count) ON (t.hour_us, t.venue, t.state) = (c.hour_us, c.venue, c.state) "
            "WHEN MATCHED AND t.count + c.count = 0 THEN DELETE "
            "WHEN MATCHED THEN UPDATE SET count = t.count + c.count "
            "WHEN NOT MATCHED THEN INSERT (hour_us, venue, state, count) VALUES (c.hour_us, c.venue, c.state, c.count)",
            *map(bulk.array, change),
        )


def _execute(statement: str, *params: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(statement, params)
