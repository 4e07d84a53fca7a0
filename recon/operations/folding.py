"""Keeps the books up with what is stored. All of it runs in the caller's transaction, under the venues' locks."""

from collections import Counter
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field, replace

import polars as pl
from django.db import connection
from django.db.models import Exists, OuterRef, Q

from journal import bulk, locks, sql
from journal.background import Submit, in_background
from journal.spool import Spool
from recon.domain import caches, states
from recon.domain.book import NEVER_US, Grace
from recon.domain.events import Events
from recon.domain.fold import Fold, fold
from recon.domain.tails import with_signatures
from recon.models import Alias, Book, LiveTail, ReportedDay, Segment, Tally, Work
from recon.models.caches import THIS_TRANSACTION
from recon.operations import kept_aliases, replaces, rounds, shared_keys, slices, tails, tally
from recon.queries import books, neighbourhood, pending, statement_days, statements
from recon.queries.neighbourhood import Neighbourhood
from recon.queries.stored import View, no_ids

DUE_BOOKS_PER_ROUND = 20_000  # Most of them raise an exception, which weighs far more than a row.
MOST_ROWS_APART = 20_000  # More are no feed's, and would be read only to find that a statement bears on them.
STALE = 0  # The `due_us` of a book that has to be folded again at once.

_PREFIX = "venue:"
_EVERY_VENUE = "venues"

_WITH_WORK = "SELECT venue FROM recon_work UNION SELECT venue FROM recon_book WHERE due_us <= %s"
_DUE = """
SELECT id, octet_length(states), due_us = 0 FROM recon_book WHERE venue = ANY(%s) AND due_us <= %s
ORDER BY venue, due_us, id LIMIT %s
"""


@dataclass(frozen=True)
class Round:
    around: Neighbourhood
    # Stored rows are still to come, so what looks like a break now may not be one.
    partial: bool
    former_book_ids: Sequence[int] = ()  # Where exceptions about its fills may still be filed.
    working: dict[int, tails.Working] = field(default_factory=dict)  # Other books, for which their tails are enough.


class SpansVenues(Exception):
    """A statement may bear on this round. Roll it back, and take it again under `lock_all`."""


def lock(*venues: str) -> None:
    """No two folds of one venue overlap. Whoever changes a venue's books or exceptions holds its lock."""
    if _share_unless_statements_exist():
        locks.hold(*(_PREFIX + venue for venue in venues))
    else:
        lock_all()


def lock_all() -> None:
    locks.hold(_EVERY_VENUE)


def lock_apart(venues: Iterable[str], wait: bool) -> list[str]:
    """For a round that is taken `apart`. Gives the venues that it has locked: all, or else those that were free."""
    names = [_PREFIX + venue for venue in venues]
    if wait:
        locks.share(_EVERY_VENUE)
        locks.hold(*names)
    else:
        names = locks.hold_free(names) if locks.share_free(_EVERY_VENUE) else []
    return [name.removeprefix(_PREFIX) for name in names]


def _share_unless_statements_exist() -> bool:
    """A statement spans venues, so from the first one on, any fold may reach any venue's books."""
    if statements.exist():
        return False
    locks.share(_EVERY_VENUE)
    return not statements.exist()  # The first is stored under `lock_all`, and this may have waited for it.


def venues_with_work(now_us: int) -> list[str]:
    return sorted(venue for (venue,) in sql.rows(_WITH_WORK, now_us))


def venues_with_own_work() -> set[str]:
    """Where this transaction has itself left work."""
    return set(Work.objects.filter(transaction_id=THIS_TRANSACTION).values_list("venue", flat=True))


def venues_with_stale_books(among: Iterable[str]) -> set[str]:
    stale = Book.objects.filter(due_us=STALE)
    return set((stale if statements.exist() else stale.filter(venue__in=list(among))).values_list("venue", flat=True))


def next_due_us() -> int | None:
    return Book.objects.filter(due_us__isnull=False).order_by("due_us").values_list("due_us", flat=True).first()


def all_venues() -> list[str]:
    known = (model.objects.values_list("venue", flat=True) for model in (Tally, Work, ReportedDay))
    return sorted(Book.objects.values_list("venue", flat=True).union(*known))


def next_venues(venues: Sequence[str]) -> list[str]:
    """Those that the next round can take whole. A statement spans venues, so beside one they all go together."""
    if len(venues) < 2 or statements.exist():
        return list(venues)
    sizes = pending.rows_by_venue()
    return rounds.venues_first({venue: sizes.get(venue, 0) for venue in venues})


def take(venues: Sequence[str], now_us: int, at_hand: Spool | None, apart: bool) -> Round:
    """Takes the next round of these venues' work. Work that lands meanwhile is a new row, for the next round.

    Beside statements, a round takes every venue's work under `lock_all`. One that is taken `apart` has only its own
    venues' locks, which is enough until it meets a statement's day: then it raises `SpansVenues`.
    """
    view = View.at()
    is_joint, is_wary = (bool(view.statements) and apart == each for each in (False, True))
    work = pending.work(None if is_joint else venues)
    if is_wary and (sum(item.rows for item in work) > MOST_ROWS_APART or any(map(_is_of_a_statement, work))):
        raise SpansVenues
    decided, stored = [item for item in work if item.fill_ids], [item for item in work if item.part]
    for item in work:
        if item.part is None and not item.fill_ids:
            _mark_changed(item)
    if is_joint:
        arrivals, book_ids, later = slices.first(view, stored, now_us, at_hand)
    else:
        now, later = rounds.earliest(stored)
        arrivals = rounds.read(view, now, later, at_hand)
        due = [] if later else sql.rows(_DUE, list(venues), now_us, DUE_BOOKS_PER_ROUND)
        if is_wary and (later or sum(rows for _, rows, is_stale in due if is_stale) > MOST_ROWS_APART):
            raise SpansVenues
        book_ids = books.that_fit([(book_id, rows) for book_id, rows, _ in due])
    done = {item.id for item in work} - {item.id for item in later}
    sql.run("DELETE FROM recon_work WHERE id = ANY(%s::bigint[])", list(done))
    if later:
        Work.objects.bulk_update(later, ["first_us", "first_bin", "rows"], batch_size=500)
    if decided:
        moved = pl.Series([fill_id for item in decided for fill_id in item.fill_ids], dtype=pl.Int64).unique()
        arrivals += view.events(moved.filter(~moved.is_in(arrivals.fills["id"].implode())), no_ids())
    former_book_ids = [book_id for item in decided for book_id in item.former_book_ids]
    working: dict[int, tails.Working] = {}
    # Decided fills are no arrivals, and a file's fills are never like a feed's.
    if not (later or decided or at_hand):
        arrivals, book_ids, working = _with_tails(view, arrivals, book_ids, now_us)
    around, working = _gather_the_rest(view, arrivals, book_ids, working, whole_days=is_joint)
    if is_wary and _meets_a_statement(around, venues):
        raise SpansVenues
    return Round(around, bool(later) and not is_joint, former_book_ids, working)


def _is_of_a_statement(item: Work) -> bool:
    return item.every_venue or item.first_bin > 0


def _meets_a_statement(around: Neighbourhood, venues: Sequence[str]) -> bool:
    fills = around.events.fills
    if fills.is_empty():
        return False
    # A decision may have closed fills of several venues together.
    is_wider = fills["no_order_ids"].any() or not set(fills["venue"].unique()) <= set(venues)
    return is_wider or bool(statement_days.Finder(around.view, fills).sought(around.books))


def _mark_changed(item: Work) -> None:
    changed = Book.objects.filter(last_us__gte=item.first_us, first_us__lte=item.last_us)
    changed = changed.filter(venue__in=all_venues() if item.every_venue else [item.venue])
    if item.day_key:
        changed = changed.filter(day_keys__contains=item.day_key)
    if item.symbols is not None:
        amiss = Q(states__contains=states.EXCEPTION) | Q(due_us__isnull=False)
        changed = changed.filter(amiss | Q(symbol__in=item.symbols) | Q(unsettled=True))
    if item.only_waiting:
        changed = changed.filter(due_us__gt=STALE)
    if item.only_windows:
        unaffected = LiveTail.objects.filter(book_id=OuterRef("id"), until_us__lt=item.first_us)
        changed.filter(Exists(unaffected)).exclude(due_us=STALE).update(due_us=tails.RECHECK)
        changed = changed.exclude(Exists(unaffected))
    changed.update(due_us=STALE)


def _with_tails(
    view: View, arrivals: Events, due_ids: pl.Series, now_us: int
) -> tuple[Events, pl.Series, dict[int, tails.Working]]:
    """The arrivals that are in no book yet, the books that are due now, and the tails that are enough for theirs."""
    if not (arrivals.fills.height or arrivals.orders.height or len(due_ids)):
        return arrivals, due_ids, {}
    fills = with_signatures(arrivals.fills)
    working = tails.find(fills["signature"].unique(), due_ids)
    expected = {signature for book in working.values() for signature in book.tail.every_signature}
    unexpected = pl.Series([each is not None and each not in expected for each in fills["signature"]], dtype=pl.Boolean)
    if arrivals.orders.height or unexpected.any():
        continued, event_ids = replaces.take_in(view, Events(fills.filter(unexpected), arrivals.orders))
        if len(continued):
            arrivals = Events(arrivals.fills, arrivals.orders.filter(~pl.col("id").is_in(event_ids.implode())))
            due_ids = pl.concat([due_ids, continued]).unique()
            working |= tails.find(no_ids(), continued)
    return arrivals, due_ids, tails.claim(view, fills, working, now_us)


def _gather_the_rest(
    view: View, arrivals: Events, due_ids: pl.Series, working: dict[int, tails.Working], whole_days: bool
) -> tuple[Neighbourhood, dict[int, tails.Working]]:
    """What has to be folded whole, and the tails that are left once the books that it takes in are taken out."""
    if not working:
        return neighbourhood.gather(view, arrivals, due_ids, whole_days), {}

    def arriving_in(book_ids: Iterable[int]) -> pl.Expr:
        return pl.col("id").is_in([fill.id for book_id in book_ids for fill in working[book_id].arrivals])

    are_all_taken = sum(len(book.arrivals) for book in working.values()) == arrivals.fills.height
    rest = Events(
        arrivals.fills[:0] if are_all_taken else arrivals.fills.filter(~arriving_in(working)), arrivals.orders
    )
    other_due_ids = pl.Series([book_id for book_id in due_ids if book_id not in working], dtype=pl.Int64)
    around = neighbourhood.gather(view, rest, other_due_ids, whole_days)
    if taken_in := working.keys() & set(around.books["id"]):
        theirs = Events(arrivals.fills.filter(arriving_in(taken_in)), arrivals.orders.clear())
        around = replace(around, events=around.events + theirs)
    return around, {book_id: book for book_id, book in working.items() if book_id not in taken_in}


def around_books(book_ids: Iterable[int]) -> Round:
    return Round(neighbourhood.of_books(View.at(), pl.Series(list(book_ids), dtype=pl.Int64)), partial=False)


def refold(around: Neighbourhood, grace: Grace) -> Fold:
    """Folds a neighbourhood and puts the result in place of its books."""
    book_set = around.book_set()
    outlines = caches.outlines(book_set)
    with in_background() as submit:
        aliases = caches.aliases(book_set.registry, book_set.fills, book_set.live, outlines)
        kept_aliases.replace(bulk.select_among(Alias, "book_id", around.books["id"]), aliases, submit)
        folded = fold(book_set, grace)
        fresh = caches.books(folded, outlines)
        _replace_books(around.books, fresh, submit)
        change = _counted(folded.fills)
        if around.books.height:
            stamps = around.events.fills[["id", "venue", "stamp_us"]]
            change.subtract(_counted(caches.placements(around.books).join(stamps, on="id")))
    tally.adjust(change)
    shared_keys.pass_on(around.other_uses, book_set.context.elsewhere, around.events.orders, around.books, fresh)
    if grace.now_us != NEVER_US:
        tails.renew(folded, around.events.fills, aliases, grace)
    return folded


def _counted(fills: pl.DataFrame) -> tally.Changes:
    counts = caches.tally(fills)[["hour_us", "venue", "state", "count"]]
    return Counter({(hour_us, venue, state): count for hour_us, venue, state, count in counts.iter_rows()})


def advance(round: Round, grace: Grace) -> tails.Advanced:
    """Ties out the round's tails, and puts the result in their books."""
    advanced, change = tails.advance(round.around.view, round.working, grace)
    tally.adjust(change)
    return advanced


def mark_stale(book_ids: Iterable[int]) -> None:
    Book.objects.filter(id__in=list(book_ids)).update(due_us=STALE)


def rebuild(raised: Set[int]) -> None:
    """Makes the caches again from the stored rows, under `lock_all`. Work that was pending stays so."""
    stale = list(Book.objects.filter(due_us=STALE).values_list("id", flat=True))
    _execute("; ".join(f"DELETE FROM {model._meta.db_table}" for model in (Alias, Book, LiveTail, Segment, Tally)))
    view, work = View.at(), rounds.everything()
    at_hand = rounds.spooled(work) if sum(item.rows for item in work) > rounds.ROWS_PER_ROUND else None
    while work and view.statements:
        arrivals, _, work = slices.first(view, work, NEVER_US, at_hand)
        refold(neighbourhood.gather(view, arrivals, no_ids()), Grace(NEVER_US, raised))
    while work:
        rows = Counter[str]()
        for item in work:
            rows[item.venue] += item.rows
        venues = set(rounds.venues_first(rows))
        now, later = rounds.earliest([item for item in work if item.venue in venues])
        refold(neighbourhood.gather(view, rounds.read(view, now, later, at_hand), no_ids()), Grace(NEVER_US, raised))
        work = later + [item for item in work if item.venue not in venues]
    mark_stale(stale)


def _replace_books(kept: pl.DataFrame, fresh: pl.DataFrame, submit: Submit) -> None:
    fresh = fresh.select(books.COLUMNS)
    if kept.height:
        kept_hashes, fresh_hashes = kept.hash_rows(), fresh.hash_rows()
        is_whole = ~pl.col("id").is_in(tails.forget(kept["id"]).implode())
        kept = kept.filter(~(is_whole & kept_hashes.is_in(fresh_hashes.implode())))
        fresh = fresh.filter(~(is_whole & fresh_hashes.is_in(kept_hashes.implode())))
        _execute("DELETE FROM recon_book WHERE id = ANY(%s)", bulk.array(kept["id"]))
    literals = (
        pl.format("{{{}}}", pl.col(name).cast(pl.List(pl.String)).list.join(",")).alias(name) for name in books.LISTS
    )
    bulk.write(Book, fresh.with_columns(literals), submit)


def _execute(statement: str, *params: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(statement, params)
