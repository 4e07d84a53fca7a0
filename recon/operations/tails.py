"""Keeps the tails of live orders, and takes new fills into them. It all runs under the venues' locks."""

import zlib
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from operator import attrgetter

import msgspec
import polars as pl
import zstandard
from django.db import connection

from journal import bulk, sql
from journal.domain.time import DAY_US, HOUR_US
from recon.domain import clocks, states, tails
from recon.domain.book import Grace, Outcome, set_aside
from recon.domain.book_set import as_fills
from recon.domain.fills import Fill
from recon.domain.findings import Finding
from recon.domain.fold import Fold
from recon.domain.matching import Earlier
from recon.domain.settling import Amiss
from recon.domain.sources import Venue, venues_of
from recon.domain.tails import Tail
from recon.models import LiveTail, Segment
from recon.operations.tally import Changes
from recon.queries import neighbourhood
from recon.queries.stored import View

RECHECK = 2  # The `due_us` of a book whose tail has to be tied out again at once.
_KEPT_US = 2 * DAY_US
# A book's row lists at least its latest fills, since requests may commit in another order than that of their ids.
_LISTED, _SEGMENT_FILLS = 16, 48
# A tail that another release wrote is passed over, and its book is folded whole.
_LAYOUT = zlib.crc32(repr((Tail.__struct_fields__, Earlier.__struct_fields__, Fill.__struct_fields__)).encode())
_DECODER = msgspec.json.Decoder(Tail)

# The tails that this process saved last, by their bytes. Each is taken out when it is read, since it is then changed.
_last_saved: dict[bytes, Tail] = {}
_MOST_REMEMBERED = 10_000

_FIND = """
SELECT tail.content, book.due_us IS NOT DISTINCT FROM %s, book.venue, book.opened_us, book.last_us,
       book.fill_ids, book.match_ids,
       right(book.states, cardinality(book.fill_ids)), octet_length(book.states) - cardinality(book.fill_ids)
FROM recon_livetail tail JOIN recon_book book ON book.id = tail.book_id
WHERE (tail.signatures && %s::bigint[] OR tail.book_id = ANY(%s::bigint[])) AND tail.layout = %s
  AND (book.due_us IS NOT DISTINCT FROM tail.due_us OR book.due_us = %s) AND book.due_us IS DISTINCT FROM 0
"""
# OFFSET keeps to the index. The planner would rather read a whole young table, and then keep that plan.
_REPEATED = """
SELECT exec_id FROM unnest(%s::text[]) AS asked (id), LATERAL (
    SELECT * FROM recon_childfill WHERE exec_id = asked.id COLLATE "C" OFFSET 0
) AS fill WHERE valid_us >= %s GROUP BY exec_id, venue, source_side, source, valid_us / %s HAVING count(*) > 1
"""
# Only the changed end of a book's lists is sent. `spilt` entries leave their start, and those up to `kept` stay.
_SAVE = """
WITH new AS (
    SELECT * FROM ROWS FROM (
        json_to_recordset(%s::json) AS (id bigint, last_us bigint, due_us bigint, until_us bigint, earlier int,
                                        spilt int, kept int, fill_ids bigint[], match_ids bigint[], letters text),
        unnest(%b::bytea[])
    ) AS new (id, last_us, due_us, until_us, earlier, spilt, kept, fill_ids, match_ids, letters, content)
), books AS (
    UPDATE recon_book book SET last_us = new.last_us, due_us = new.due_us,
        fill_ids = book.fill_ids[spilt + 1:kept] || new.fill_ids,
        match_ids = book.match_ids[spilt + 1:kept] || new.match_ids,
        states = left(book.states, earlier + kept) || letters
    FROM new WHERE book.id = new.id AND book.id = ANY(%s::bigint[])
)
UPDATE recon_livetail tail SET due_us = new.due_us, until_us = new.until_us, content = new.content
FROM new WHERE tail.book_id = new.id AND tail.book_id = ANY(%s::bigint[])
"""


@dataclass
class Working:
    """An order's tail, and the end of its book's lists. `earlier` fills come before these, in segments."""

    tail: Tail
    has_new_sample: bool  # Of its venue's clock, since it was last tied out.
    venue: str
    opened_us: int
    last_us: int
    fill_ids: list[int]
    match_ids: list[int]
    letters: str
    earlier: int
    arrivals: list[Fill] = field(default_factory=list)

    def admits(self, fill: Fill) -> bool:
        is_listable = not self.earlier or fill.id > self.fill_ids[0]
        is_current = fill.valid_us >= max(self.opened_us, self.last_us // DAY_US * DAY_US)
        return is_listable and is_current and self.tail.admits(fill)


@dataclass(frozen=True)
class Advanced:
    """What tying out some tails found, in the terms of a `Fold`."""

    venues: dict[str, Venue]
    findings: list[Finding]
    tails: dict[int, Tail]
    failures: dict[int, Exception]

    def book_of(self, fill_id: int) -> int | None:
        return None  # No fill has moved.

    def receipts(self, book_ids: list[int]) -> dict[int, tuple[int, int]]:
        return {book_id: self.tails[book_id].receipts for book_id in book_ids}


def claim(view: View, fills: pl.DataFrame, working: dict[int, Working], now_us: int) -> dict[int, Working]:
    """Gives these tails the fills whose signatures they expect, and gives back those for which the tail is enough."""
    if not working:
        return {}
    owners = {signature: id for id, each in working.items() for signature in each.tail.every_signature}
    is_taken = pl.Series([signature in owners for signature in fills["signature"].to_list()], dtype=pl.Boolean)
    if view.statements:
        is_taken &= fills.select(tails.is_after_statements(view.statements)).to_series()
    fills = fills if is_taken.all() else fills.filter(is_taken)
    fills, refused = _with_windows(view, fills, working)
    refused.update(id for id, each in working.items() if (each.tail.settled_due_us or now_us + 1) <= now_us)
    known = _exec_ids_in_use(fills)
    for fill, signature, seen_us in zip(as_fills(fills), *fills[["signature", "seen_us"]], strict=True):
        book = working[owners[signature]]
        book.arrivals.append(fill)
        book.last_us = max(book.last_us, seen_us)
        if fill.exec_id in known or not book.admits(fill):
            refused.add(book.tail.book_id)
    return {book_id: book for book_id, book in working.items() if book_id not in refused}


def find(signatures: pl.Series, book_ids: pl.Series) -> dict[int, Working]:
    """The sound tails that expect these signatures, or are of these books."""
    working = {}
    for content, *book in sql.rows(_FIND, RECHECK, bulk.array(signatures), bulk.array(book_ids), _LAYOUT, RECHECK):
        tail = _last_saved.pop(content, None) or _DECODER.decode(zstandard.decompress(content))
        working[tail.book_id] = Working(tail, *book)
    return working


def _with_windows(view: View, fills: pl.DataFrame, working: dict[int, Working]) -> tuple[pl.DataFrame, set[int]]:
    """The new fills with their windows. Where a clock sample has come since, the open ones get theirs again.

    Also gives the books in which a window has grown back over what had settled.
    """
    open_fills = [(book, fill) for book in working.values() if book.has_new_sample for fill in book.tail.fills]
    times = fills[["venue", "valid_us"]]
    if open_fills:
        columns = [[book.venue for book, _ in open_fills], [fill.valid_us for _, fill in open_fills]]
        times = pl.concat([times, pl.DataFrame(columns, times.schema, orient="col")])
    windows = clocks.with_windows(times, view.clock(times), view.settings)[["dispersion_us", "slack_us"]]
    refused = set()
    for (book, fill), window in zip(open_fills, windows[fills.height :].iter_rows(), strict=True):
        if window != (fill.dispersion_us, fill.slack_us):
            fill.dispersion_us, fill.slack_us = window
            book.tail.paired = 0
            if not book.tail.admits(fill):
                refused.add(book.tail.book_id)
    blurred = pl.max_horizontal("resolution_us", "blur_us")
    return fills.hstack(windows[: fills.height]).with_columns(blurred, orphan=pl.lit(None, pl.String)), refused


def _exec_ids_in_use(fills: pl.DataFrame) -> set[str]:
    """Those of these fills' exec ids that another row of their day has too, or that a bust or correction names."""
    if fills.is_empty():
        return set()
    first_day_us = min(fills["stamp_us"].to_list()) // DAY_US * DAY_US
    found = sql.rows(_REPEATED, bulk.array(fills["exec_id"].unique()), first_day_us, DAY_US)
    repeated = {exec_id for (exec_id,) in found}
    return repeated.union(neighbourhood.naming_exec_ids(fills)["exec_id"])


def advance(view: View, working: dict[int, Working], grace: Grace) -> tuple[Advanced, Changes]:
    """Ties out each tail with its arrivals and saves its book. Also gives the change to the tally."""
    venues = venues_of_tails(view, working.values())
    findings, failures, rows, segments = [], {}, [], []
    saved: dict[bytes, Tail] = {}
    pack = packer()
    tally: Changes = Counter()
    for book in working.values():
        tail, venue = book.tail, venues[book.venue]
        try:
            tail, tied, outcome = tails.advanced(tail, book.arrivals, venue, grace)
        except Exception as error:
            # The next round folds it whole, which sets it aside if there is a fault and it is still there.
            failures[tail.book_id] = error
            tied, outcome = tail.fills + book.arrivals, set_aside(tail.book(venue, tail.fills), grace)
            outcome.due_us = 0
        findings += outcome.findings
        kept = _relist(book, tied, outcome, tally)
        spilt = _settled_start(book, tail, kept)
        if spilt:
            lists = {"fill_ids": book.fill_ids[:spilt], "match_ids": book.match_ids[:spilt]}
            segments.append(Segment(book_id=tail.book_id, position=book.earlier, **lists))
        times = {"last_us": book.last_us, "due_us": outcome.due_us, "until_us": tail.until_us}
        ends = {"fill_ids": book.fill_ids[kept:], "match_ids": book.match_ids[kept:], "letters": book.letters[kept:]}
        rows.append({"id": tail.book_id, "earlier": book.earlier, "spilt": spilt, "kept": kept, **times, **ends})
        saved[pack(tail)] = tail
    book_ids = bulk.array(pl.Series(list(working), dtype=pl.Int64))
    sql.run(_SAVE, msgspec.json.encode(rows).decode(), list(saved), book_ids, book_ids)
    Segment.objects.bulk_create(segments)
    if len(_last_saved) > _MOST_REMEMBERED:
        _last_saved.clear()
    _last_saved.update(saved)
    return Advanced(venues, findings, {book_id: book.tail for book_id, book in working.items()}, failures), tally


def venues_of_tails(view: View, books: Iterable[Working]) -> dict[str, Venue]:
    seen: set[tuple[str, bool, str]] = set()
    first_us = []
    for book in books:
        records = {(fill.firm, fill.source) for fill in book.tail.fills + book.arrivals}
        records.update((firm, source) for firm, source, _ in book.tail.filled)
        seen.update((book.venue, firm, source) for firm, source in records)
        first_us += [book.last_us, *(fill.valid_us for fill in book.tail.fills[:1] + book.arrivals)]
    reports = view.reports({venue for venue, _, _ in seen}, min(first_us))
    venues = venues_of(view.settings, view.statements.with_order_ids(reports), seen)
    for name, venue in venues.items():
        venue.awaits_statements = view.statements.bear_on(name)
    return venues


def _relist(book: Working, tied: list[Fill], outcome: Outcome, tally: Changes) -> int:
    """Puts the outcome in the book's lists, which are in order of id. Gives how many at their start are unchanged."""
    fill_ids, match_ids, letters = book.fill_ids, book.match_ids, list(book.letters)
    kept = len(fill_ids)
    for fill in sorted(tied, key=attrgetter("id")):
        letter, match_id = outcome.states.get(fill.id, states.WAITING), outcome.match_ids.get(fill.id, 0)
        at = bisect_left(fill_ids, fill.id)
        if at == len(fill_ids) or fill_ids[at] != fill.id:
            fill_ids.insert(at, fill.id)
            match_ids.insert(at, 0)
            letters.insert(at, "")
        if (match_id, letter) != (match_ids[at], letters[at]):
            hour_us = book.tail.stamps_us.get(fill.id, fill.valid_us) // HOUR_US * HOUR_US
            tally[hour_us, book.venue, letter] += 1
            if letters[at]:
                tally[hour_us, book.venue, letters[at]] -= 1
            match_ids[at], letters[at], kept = match_id, letter, min(kept, at)
    book.letters = "".join(letters)
    return kept


def _settled_start(book: Working, tail: Tail, unchanged: int) -> int:
    """How many entries to move from a book's row to a segment, so that later rounds need not write them again."""
    if len(book.fill_ids) - len(tail.fills) < _LISTED + _SEGMENT_FILLS:
        return 0
    first_open = min((fill.id for fill in tail.fills), default=book.fill_ids[-1])
    count = min(bisect_left(book.fill_ids, first_open) - _LISTED, unchanged)
    return count if count >= _SEGMENT_FILLS else 0


def packer() -> Callable[[Tail], bytes]:
    """A compressor takes longer to make than to use, and cannot be shared between threads."""
    compressor = zstandard.ZstdCompressor(level=-1)
    return lambda tail: compressor.compress(msgspec.json.encode(tail))


def renew(fold: Fold, prepared: pl.DataFrame, aliases: pl.DataFrame, grace: Grace) -> None:
    """Makes tails for the live orders of a fold. `forget` has removed those that they had."""
    if not (book_ids := tails.worth_keeping(fold, aliases, grace.now_us - _KEPT_US)):
        return
    stamps: dict[int, dict[int, int]] = defaultdict(dict)
    placed = fold.fills.filter(pl.col("book").is_in(book_ids), pl.col("id") == pl.col("stands_for"))
    plain = prepared.join(placed.filter(pl.col("linked").is_null()).select("id", "book"), on="id")
    signatures = tails.signatures_by_book(tails.with_signatures(plain))
    corrections = placed.filter(pl.col("stamp_us") != pl.col("valid_us"))
    for book_id, fill_id, stamp_us in corrections.select("book", "id", "stamp_us").iter_rows():
        stamps[book_id][fill_id] = stamp_us
    receipts, due, pack = fold.receipts(book_ids), dict(fold.due.iter_rows()), packer()
    amiss = Amiss.of(fold.findings, placed.filter(pl.col("match_id").is_null())["id"])
    rows = []
    for book in fold.book_set.books(book_ids):
        if tail := tails.opened(book, amiss, receipts[book.id], stamps[book.id], grace):
            tail.expect(signatures[book.id])
            times = {"made_us": grace.now_us, "until_us": tail.until_us, "due_us": due.get(book.id)}
            saved = {"signatures": tail.every_signature, "layout": _LAYOUT, "content": pack(tail)}
            rows.append(LiveTail(book_id=book.id, venue=book.venue.name, **times, **saved))
    LiveTail.objects.filter(venue__in=fold.venues, made_us__lt=grace.now_us - _KEPT_US).delete()
    LiveTail.objects.bulk_create(rows)


def forget(book_ids: pl.Series) -> pl.Series:
    """Removes the tails and segments of books that are being folded whole. Gives those that had segments."""
    with connection.cursor() as cursor:
        cursor.execute(
            "WITH tails AS (DELETE FROM recon_livetail WHERE book_id = ANY(%(ids)s::bigint[])) "
            "DELETE FROM recon_segment WHERE book_id = ANY(%(ids)s::bigint[]) RETURNING book_id",
            {"ids": bulk.array(book_ids)},
        )
        return pl.Series([book_id for (book_id,) in cursor.fetchall()], dtype=pl.Int64)
