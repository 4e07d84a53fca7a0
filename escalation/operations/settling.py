"""Folds books and records what is found, in one transaction. Commands, workers and decisions all come here."""

import logging
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

import polars as pl
from django.db import transaction

from escalation.domain.state import CaseState
from escalation.models import Case
from escalation.operations import events, findings, holding, positions
from escalation.queries import cases
from journal import log, queries, statistics
from journal.domain.time import SECOND_US, to_us
from journal.spool import Spool
from recon.domain.book import NEVER_US, Grace
from recon.domain.findings import Finding
from recon.domain.fold import Folded
from recon.domain.matching import NeedsWholeOrder
from recon.models import Book
from recon.operations import conventions, folding
from recon.queries import statements

logger = logging.getLogger(__name__)

_IMMINENT_US = 2 * SECOND_US
_AFTER_ANY_GRACE = timedelta(days=3650)


@dataclass
class Settled:
    venues: set[str] = field(default_factory=set)
    fills: int = 0
    changed: list[CaseState] = field(default_factory=list)
    looped: list[str] = field(default_factory=list)  # Orders whose replace chain loops, by venue and id.
    unfounded: set[int] = field(default_factory=set)  # Over-fills that are no longer found, and await a person.


def settle(at_hand: Spool | None = None, on_round: Callable[[Settled], None] = lambda settled: None) -> None:
    """Takes in all that is stored, and all whose grace has ended, waiting for any other process that is at it."""
    while venues := folding.venues_with_work(to_us(queries.now())):
        statistics.refresh()
        on_round(settle_round(venues, wait=True, at_hand=at_hand))
    statistics.refresh()


def settle_own_work(also_at: Iterable[str] = ()) -> Settled:
    """For a rehearsal: takes in what this transaction has stored, and with it whatever else its venues have.

    It leaves other venues alone, and ends even while feeds keep sending.
    """
    total = Settled(venues=set(also_at))
    for venue in sorted(total.venues.intersection(folding.venues_with_work(to_us(queries.now())))):
        total.unfounded |= settle_round([venue], wait=True).unfounded
    while behind := folding.venues_with_own_work() | folding.venues_with_stale_books(total.venues):
        total.venues |= behind
        total.unfounded |= settle_round(behind, wait=True).unfounded
    return total


def end_grace_of_open_exceptions(venues: Iterable[str]) -> None:
    """For a rehearsal. A row that still waits may do nothing now, and lower an exception's value when grace ends."""
    waiting = Book.objects.filter(venue__in=venues, due_us__isnull=False, id__in=cases.still_open().values("book_id"))
    if books := dict(waiting.values_list("id", "venue")):
        folding.lock(*books.values())
        _fold_and_record(folding.around_books(books), queries.now() + _AFTER_ANY_GRACE)


def settle_imminent(on_round: Callable[[Settled], None]) -> None:
    """Waits out grace that is about to end, as a statement's arrival leaves it, so that a verdict is not a race."""
    horizon_us = to_us(queries.now()) + _IMMINENT_US
    while (due_us := folding.next_due_us()) is not None and due_us <= horizon_us:
        time.sleep(max(0, due_us - to_us(queries.now())) / SECOND_US)
        settle(on_round=on_round)


def settle_round(venues: Iterable[str], *, wait: bool, at_hand: Spool | None = None) -> Settled:
    """One bounded round. Unless told to wait, it passes over the venues that another process is folding."""
    mine = folding.next_venues(list(venues))
    # A rehearsal keeps each round's locks, and two that shared a lock could not then both have it alone.
    if not (log.is_rehearsing() and statements.exist()):
        with suppress(folding.SpansVenues), transaction.atomic():
            locked = folding.lock_apart(mine, wait)
            return _settle_locked(locked, at_hand, apart=True) if locked else Settled()
    with transaction.atomic():
        folding.lock_all()
        return _settle_locked(mine, at_hand, apart=False)


def _settle_locked(mine: list[str], at_hand: Spool | None, apart: bool) -> Settled:
    changed: list[CaseState] = []
    with positions.after_round(mine, changed):
        settled = _match_round(mine, at_hand, apart)
        changed += settled.changed
    return replace(settled, changed=changed)


def _match_round(mine: list[str], at_hand: Spool | None, apart: bool) -> Settled:
    now = queries.now()
    round = folding.take(mine, to_us(now), at_hand, apart)
    # The tails' exceptions are recorded last, so that the log is not locked while other books are folded.
    advanced = _advance(round, now) if round.working else None
    settled = _fold_and_record(round, now)
    if advanced:
        of_tails = _record(*advanced, now)
        settled.fills += sum(len(book.arrivals) for book in round.working.values())
        settled.changed += of_tails.changed
        settled.unfounded |= of_tails.unfounded
    settled.venues = set(mine)
    return settled


@transaction.atomic
def rebuild() -> None:
    folding.lock_all()
    events.rebuild()
    naming = cases.still_open().only("kind", "statement", "firm_fill_ids", "exchange_fill_ids")
    folding.rebuild(cases.raised_fill_ids(naming.iterator()))
    positions.rebuild()


def _advance(round: folding.Round, now: datetime) -> tuple[Folded, list[Finding], list[CaseState]]:
    book_ids = pl.Series(list(round.working), dtype=pl.Int64)
    known = cases.of_books(book_ids, Case.Status.OPEN)
    advanced = folding.advance(round, Grace(to_us(now), cases.raised_fill_ids(known)))
    if advanced.findings:
        known += cases.of_books(book_ids, Case.Status.RESOLVED)
    return advanced, advanced.findings, known


def _fold_and_record(round: folding.Round, now: datetime) -> Settled:
    around = round.around
    if not (around.events.fills.height or around.events.orders.height):
        return Settled()
    folded_before = around.books["fill_ids"].explode(empty_as_null=False)
    with conventions.learning(around.view, around.events.fills, folded_before) as fills:
        taught = replace(around, events=replace(around.events, fills=fills))
        return _record_fold(replace(round, around=taught), now)


def _record_fold(round: folding.Round, now: datetime) -> Settled:
    around = round.around
    book_ids = pl.concat([around.books["id"], pl.Series(round.former_book_ids, dtype=pl.Int64)])
    known = cases.of_books(book_ids, Case.Status.OPEN)
    raised = cases.raised_fill_ids(known)
    fold = folding.refold(around, Grace(NEVER_US if round.partial else to_us(now), raised))
    found = fold.findings
    if found:  # A new exception may have to point back to a resolved one.
        known += cases.of_books(book_ids, Case.Status.RESOLVED)
    if round.partial:
        folding.mark_stale(finding.book_id for finding in found if finding.kind == "over-fill")
        found = [finding for finding in found if finding.kind != "over-fill"]
        known = [case for case in known if case.kind != "over-fill"]
    looped = fold.book_set.heads.filter("looped").select(pl.concat_str("venue", "client_order_id", separator=" "))
    return replace(_record(fold, found, known, now), fills=fold.fills.height, looped=looped.to_series().to_list())


def _record(fold: Folded, found: list[Finding], known: list[CaseState], now: datetime) -> Settled:
    if not (found or known or fold.failures):
        return Settled()
    # An over-fill follows its fills when they move to another book, and is still its own order's open one.
    known += cases.open_over_fills([finding for finding in found if finding.kind == "over-fill"], besides=known)
    for book_id, error in fold.failures.items():
        if not isinstance(error, NeedsWholeOrder):
            fields = {"book": book_id}
            logger.error("The matcher failed, so a book was set aside.", exc_info=error, extra={"fields": fields})
    changes = findings.changes(fold, found, [case for case in known if case.book_id not in fold.failures], now)
    return Settled(
        changed=findings.record(holding.routed_to_silent_feeds(changes, fold), known),
        unfounded=findings.unfounded(found, known),
    )
