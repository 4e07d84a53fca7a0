"""Compares positions when something that they depend on has changed, and records what differs."""

from collections.abc import Iterator, Sequence, Set
from contextlib import contextmanager
from datetime import datetime

import polars as pl
from django.db import connection
from django.db.models import Q

from access.domain.roles import SYSTEM
from escalation.domain.state import CaseState
from escalation.models import Case
from escalation.operations import findings
from escalation.queries import positions as queries
from journal import bulk, log
from journal import queries as journal
from journal.domain.events import LogEvent
from recon.domain.conventions import Account, pair_accounts
from recon.domain.log_events import AccountsPaired, BookingOvertaken
from recon.domain.positions import findings as position_findings
from recon.domain.positions.comparing import Comparison
from recon.domain.settings import EXCHANGE
from recon.domain.sources import DEFAULT_SOURCE
from recon.models import Position, TradedDay, Work
from recon.operations.positions import ask_to_compare
from recon.queries import positions, reference
from recon.queries.positions import Records


@contextmanager
def after_round(venues: Sequence[str], changed: list[CaseState]) -> Iterator[None]:
    """Wraps a round of matching at these locked venues, which adds to `changed` the exceptions that it changes."""
    horizon = positions.horizon()
    if horizon is None:
        yield
        return
    waiting = Work.objects.filter(venue__in=venues)
    asked = set(waiting.filter(positions.ASKS_TO_COMPARE).values_list("venue", flat=True))
    has_news = waiting.filter(horizon.bears_on_positions).exclude(positions.ASKS_TO_COMPARE).exists()
    yield
    # Comparing has a round of its own, so that it does not keep the log locked after one that has written to it.
    if has_news or any(case.first_us < horizon.until_us for case in changed):
        ask_to_compare()
    elif asked and positions.await_matching(venues):
        ask_to_compare(asked)
    elif asked:
        changed += _compare(asked, journal.now())


def rebuild() -> None:
    TradedDay.objects.all().delete()
    Position.objects.all().delete()
    records = Records()
    clearers = set(positions.clearers())
    _keep(records, queries.compared(records, clearers), clearers)


def _compare(clearers: Set[str], now: datetime) -> list[CaseState]:
    records = Records()
    if paired := _paired_accounts(records):
        log.record(SYSTEM.name, paired)
        records = Records()
    comparisons = queries.compared(records, clearers)
    _keep(records, comparisons, clearers)
    differing = [line for each in comparisons for line in each.differing()]
    book_ids = [position_findings.book_id_of(line["id"]) for line in differing]
    concerned = Q(status=Case.Status.OPEN) | Q(book_id__in=book_ids)
    stored = Case.objects.filter(queries.IS_POSITION, concerned, venue__in=clearers).order_by("id")
    known = [case.as_state for case in stored]
    since = {case.book_id: case.first_us for case in known if case.status == Case.Status.OPEN}
    found = map(position_findings.of_line, differing, map(since.get, book_ids))
    changed = findings.record(findings.changes(None, list(found), known, now), known)
    overtaken: list[LogEvent] = [BookingOvertaken(decision=seq) for each in comparisons for seq in each.overtaken]
    log.record_all((SYSTEM.name, event) for event in overtaken)
    return changed


def _keep(records: Records, comparisons: list[Comparison], clearers: Set[str]) -> None:
    TradedDay.objects.bulk_create(
        records.fresh_days, update_conflicts=True, unique_fields=["venue", "day"], update_fields=["signature", "flows"]
    )
    fresh, kept = queries.as_stored(comparisons), bulk.select(Position, "clearer = ANY(%s)", [list(clearers)])
    gone, new = (a.join(b, on=fresh.columns, how="anti", nulls_equal=True) for a, b in ((kept, fresh), (fresh, kept)))
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM recon_position WHERE id = ANY(%s)", [bulk.array(gone["id"])])
    bulk.write(Position, new)


def _paired_accounts(records: Records) -> AccountsPaired | None:
    """With no fills to go by, a clearer's own names for accounts are paired by the holdings that are equal."""
    ours = {each.account for each in records.reported if each.firm}
    known = set(records.view.reference.conventions.accounts.values())
    unpaired: dict[Account, set[str]] = {}
    for scope in records.scopes:
        strange = scope.accounts - known
        has_map = records.view.settings.source(scope.clearer, EXCHANGE, DEFAULT_SOURCE).accounts
        if ours and strange.isdisjoint(ours) and not has_map and not reference.firms_own(strange):
            unpaired |= {Account(DEFAULT_SOURCE, name): known for name in strange}
    if not unpaired:
        return None
    held = records.holdings.filter(pl.col("qty") != 0)
    firms = held.filter("firm").select("date", "symbol", "qty", firm_account="account")
    lots = held.filter(~pl.col("firm")).join(firms, on=["date", "symbol", "qty"])
    pairs = pair_accounts(
        lots.with_columns(source=pl.lit(DEFAULT_SOURCE), written_account="account", len=1), unpaired
    ).pairs
    return (
        AccountsPaired(source=DEFAULT_SOURCE, pairs={each.name: name for each, name in pairs.items()})
        if pairs
        else None
    )
