"""Reads what positions are compared from."""

import hashlib
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time
from functools import cached_property

import msgspec
import polars as pl
from django.db.models import Exists, Max, OuterRef, Q

from journal import bulk, log, sql
from journal.domain.time import DAY_US, to_us
from journal.models import Batch, Entry, Part
from recon.domain import identifying
from recon.domain.book import FOREVER_US, NEVER_US
from recon.domain.conventions import Stream
from recon.domain.instruments.directory import Directory
from recon.domain.log_events import BookingOvertaken
from recon.domain.numbers import to_units
from recon.domain.positions import bookings, frames, preparing, statements
from recon.domain.positions.statements import Reported, Scope
from recon.domain.settings import EXCHANGE, FIRM
from recon.domain.sources import DEFAULT_SOURCE
from recon.domain.trade_dates import MOST_DAYS_AHEAD
from recon.models import (
    Adjustment,
    BatchStatus,
    Book,
    Holding,
    HoldingDay,
    InstrumentNote,
    Revocation,
    Ruling,
    Tally,
    TradedDay,
    Work,
)
from recon.models.caches import THIS_TRANSACTION
from recon.queries import books, reference, replay
from recon.queries import settings as stored_settings
from recon.queries.stored import View, is_withdrawn

# A span that holds no book.
ASKS_TO_COMPARE = Q(last_us=NEVER_US)


def clearers() -> list[str]:
    """All that have ever sent positions."""
    theirs = HoldingDay.objects.filter(source_side=EXCHANGE)
    return list(theirs.values_list("venue", flat=True).distinct().order_by("venue"))


def start_us(day: date) -> int:
    return to_us(datetime.combine(day, time(0), UTC))


@dataclass
class Records:
    """What is stored now. Each part is read when it is first asked for."""

    view: View = field(default_factory=View.at)
    trusts_cache: bool = True
    fresh_days: list[TradedDay] = field(default_factory=list)  # Those that had to be worked out.

    @cached_property
    def reported(self) -> list[Reported]:
        days = HoldingDay.objects.filter(batch_id__in=Batch.objects.exclude(is_withdrawn()).values("id"))
        return [
            Reported(batch_id, venue, side == FIRM, day, account and self.account_of(stream, account))
            for batch_id, venue, side, day, account in days.order_by("id").values_list(
                "batch_id", "venue", "source_side", "date", "account"
            )
            for stream in [Stream(venue, side == FIRM, DEFAULT_SOURCE)]
        ]

    @cached_property
    def scopes(self) -> list[Scope]:
        return statements.scopes(self.reported)

    @cached_property
    def holdings(self) -> pl.DataFrame:
        named = preparing.identified(self._written_holdings, self.view.settings, self.directory)
        return statements.standing(named.select(frames.HOLDINGS.names()))

    @cached_property
    def directory(self) -> Directory:
        """With what the statements in hand say. That is not kept, as it may be far more than is ever traded."""
        noted = identifying.notes(self._written_holdings)
        if noted.is_empty():
            return self.view.reference.directory
        return identifying.directory_of(pl.concat([reference.notes(self.view.as_of), noted]), self.view.settings)

    @cached_property
    def adjustments(self) -> pl.DataFrame:
        counted = "batch_id NOT IN (SELECT batch_id FROM recon_mark WHERE kind = 'withdrawn') AND date > %s"
        stored = bulk.select(Adjustment, counted, [min(scope.opening_date for scope in self.scopes)])
        written = preparing.as_their_sources_mean(stored, self.view.settings, self.account_of)
        listed = preparing.identified(written, self.view.settings, self.directory).with_columns(
            decision=pl.lit(None, pl.Int64), clearer=pl.when(pl.col("venue").is_in(clearers())).then("venue")
        )
        booked = [
            (
                None,
                decision,
                each.clearer,
                each.date,
                each.account or None,
                each.symbol,
                each.kind,
                to_units(each.qty),
                False,
            )
            for decision, each in standing_bookings()
        ]
        by_people = self.renamed(pl.DataFrame(booked, frames.ADJUSTMENTS, orient="row"))
        return pl.concat([listed.select(frames.ADJUSTMENTS.names()), by_people])

    @cached_property
    def flows(self) -> pl.DataFrame:
        rolled = [scope for scope in self.scopes if scope.opening_date < scope.date]
        found = [frames.FLOWS.to_frame()]
        if rolled:
            # A trade may be booked as of an earlier day at any time since, and is dated a little ahead at most.
            found += self._traded_since(
                min(scope.opening_date for scope in rolled), max(scope.date for scope in rolled)
            )
        return self.renamed(preparing.in_firms_accounts(pl.concat(found), self.account_of))

    def firms_uncompared(self) -> date | None:
        """The latest date of the firm's own positions, if no clearer has reported as late a one."""
        ours = max((each.date for each in self.reported if each.firm), default=None)
        return ours if ours and all(scope.date < ours for scope in self.scopes) else None

    def renamed(self, rows: pl.DataFrame) -> pl.DataFrame:
        return preparing.renamed(rows, self.directory, max(scope.date for scope in self.scopes).year)

    def account_of(self, stream: Stream, written: str) -> str:
        return self.view.reference.conventions.firm_account(self.view.settings, stream, written)

    @cached_property
    def _written_holdings(self) -> pl.DataFrame:
        theirs = {
            (each.clearer, day) for each in self.scopes for day in (each.date, each.firms_date or each.first_date)
        }
        ours = {scope.firms_date for scope in self.scopes}
        wanted = [
            each for each in self.reported if (each.date in ours if each.firm else (each.venue, each.date) in theirs)
        ]
        batch_ids = {each.batch_id for each in wanted}
        parts = list(Part.objects.filter(batch_id__in=batch_ids, table=Holding.LOG_NAME).order_by("first_id"))
        rows = bulk.select_parts(Holding, parts).filter(pl.col("date").is_in(list({each.date for each in wanted})))
        seqs = dict(Batch.objects.filter(id__in=batch_ids).values_list("id", "seq"))
        rows = rows.with_columns(seq=pl.col("batch_id").replace_strict(seqs, return_dtype=pl.Int64))
        return preparing.as_their_sources_mean(rows, self.view.settings, self.account_of)

    def _traded_since(self, opening: date, last: date) -> Iterator[pl.DataFrame]:
        signatures = _signatures(start_us(opening) - MOST_DAYS_AHEAD * DAY_US)
        kept = TradedDay.objects.filter(signature__in=signatures.values()) if self.trusts_cache else []
        days = {(each.venue, each.day): each for each in kept}
        for (venue, day), signature in signatures.items():
            if (venue, day) not in days:
                days[venue, day] = TradedDay(
                    venue=venue, day=day, signature=signature, flows=_traded_on(self.view, venue, day)
                )
                self.fresh_days.append(days[venue, day])
            flows = pl.read_ipc(bytes(days[venue, day].flows))
            yield flows.filter(pl.col("date").is_between(opening, last, closed="right"))


def _signatures(since_us: int) -> dict[tuple[str, int], str]:
    """For each venue and UTC day, a text that changes whenever its fills, or the way they are read, may have."""
    counts = bulk.select(Tally, "hour_us >= %s", [since_us]).sort("hour_us", "state")
    settings = stored_settings.in_force()
    readings = {
        venue: msgspec.json.encode((settings.bearing_on(venue), _last_withdrawal(venue)), order="deterministic")
        for venue in counts["venue"].unique()
    }
    return {
        (str(venue), int(day)): hashlib.sha256(readings[venue] + repr(rows.rows()).encode()).hexdigest()
        for (venue, day), rows in counts.group_by("venue", pl.col("hour_us") // DAY_US)
    }


def _last_withdrawal(venue: str) -> int | None:
    """Of a file with rows of this venue, or one that told of instruments, which may be traded anywhere."""
    at_venue = Entry.objects.filter(seq=OuterRef("batch__seq"), tags__contains=[f"venue:{venue}"])
    bears = Q(Exists(at_venue)) | Q(batch__parts__table=InstrumentNote.LOG_NAME)
    withdrawals = BatchStatus.objects.filter(bears, kind=BatchStatus.Kind.WITHDRAWN)
    return withdrawals.order_by("-seq").values_list("seq", flat=True).first()


def _traded_on(view: View, venue: str, day: int) -> bytes:
    near = Book.objects.filter(venue=venue, last_us__gte=day * DAY_US, first_us__lt=(day + 1) * DAY_US)
    found = [frames.FLOWS.to_frame()]
    for ids in books.in_chunks(near):
        own = pl.col("book").is_in(ids.implode()) & (pl.col("stamp_us") // DAY_US == day)
        found.append(preparing.flows(preparing.counted(replay.book_set(ids, view).fills).filter(own)))
    buffer = io.BytesIO()
    pl.concat(found).write_ipc(buffer, compression="zstd")
    return buffer.getvalue()


def standing_bookings() -> list[tuple[int, bookings.Booking]]:
    """Each with its decision."""
    overtaken = [entry.read(BookingOvertaken).decision for entry in Entry.objects.filter(kind=BookingOvertaken.KIND)]
    ended = Q(decision__in=Revocation.objects.values("decision")) | Q(decision__in=overtaken)
    rulings = Ruling.objects.filter(fill_id=bookings.NO_FILL).exclude(ended).order_by("decision", "id")
    return [(ruling.decision, bookings.of_ruling(ruling.key or "")) for ruling in rulings]


def fills_in(records: Records, symbols: Sequence[str], scope: Scope, most_books: int) -> tuple[pl.DataFrame, bool]:
    """The firm's latest fills in these names since the scope's opening, and whether those are all of them."""
    since_us = start_us(scope.opening_date) - MOST_DAYS_AHEAD * DAY_US
    near = Book.objects.filter(Q(symbol__in=symbols) | Q(unsettled=True), last_us__gte=since_us)
    book_ids = list(near.order_by("unsettled", "-last_us", "id").values_list("id", flat=True)[: most_books + 1])
    fills = preparing.counted(replay.book_set(book_ids[:most_books], records.view).fills).filter(
        pl.col("symbol").is_in(symbols), pl.col("date").is_between(scope.opening_date, scope.date, closed="right")
    )
    named = preparing.in_firms_accounts(fills.with_columns(account="written_account"), records.account_of)
    return named, len(book_ids) <= most_books


_LATEST_STATEMENT = """
SELECT date, (SELECT at FROM journal_batch b WHERE b.id = batch_id)
FROM (SELECT date, batch_id FROM recon_holdingday WHERE source_side = %s ORDER BY date DESC, id DESC LIMIT 1) AS latest
"""


@dataclass(frozen=True)
class Horizon:
    until_us: int  # A live fill that is any later is of a day that no statement covers yet.

    @property
    def bears_on_positions(self) -> Q:
        """A filter on work."""
        return Q(only_waiting=False) & (Q(first_us__lt=self.until_us) | Q(part__batch__details__live=False))


def horizon() -> Horizon | None:
    """None if no positions were ever loaded."""
    for day, received_at in sql.rows(_LATEST_STATEMENT, EXCHANGE):
        return Horizon(max(start_us(day) + DAY_US, min(to_us(received_at), start_us(day) + 2 * DAY_US)))
    return None


def await_matching(venues: Sequence[str]) -> bool:
    """Whether a file or a change is still being taken in. A rehearsal waits only for its own."""
    pending = Work.objects.filter(
        Q(part__batch__details__live=False) | Q(part=None, last_us=FOREVER_US, first_us=NEVER_US)
    )
    stale = Book.objects.filter(due_us=0)
    if log.is_rehearsing():
        pending, stale = pending.filter(transaction_id=THIS_TRANSACTION), stale.filter(venue__in=venues)
    return pending.filter(only_waiting=False).exists() or stale.exists()


def are_behind() -> bool:
    """Whether the kept positions may rightly differ from a replay: a feed's busts are seen with the next statement."""
    latest_file = Batch.objects.filter(id__in=HoldingDay.objects.values("batch_id")).aggregate(seq=Max("seq"))["seq"]
    is_fed = Batch.objects.filter(seq__gt=latest_file, details__live=True).exists()
    return is_fed or Work.objects.exists() or Book.objects.filter(due_us=0).exists()


def reported_days(venue: str | None = None) -> set[tuple[str, date]]:
    """Each clearer and date for which its positions stand."""
    days = HoldingDay.objects.filter(
        source_side=EXCHANGE, batch_id__in=Batch.objects.exclude(is_withdrawn()).values("id")
    )
    return set((days.filter(venue=venue) if venue else days).values_list("venue", "date").distinct())
