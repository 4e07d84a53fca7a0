"""Positions as they compare now, with the open exceptions on fills that explain a part of a difference."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

import polars as pl
from django.db.models import Case as Switch
from django.db.models import Q, QuerySet, TextField, Value, When
from django.db.models.functions import Concat

from escalation.domain.gate.position_file import PositionFile
from escalation.domain.state import CaseState
from escalation.models import Case
from escalation.queries import cases, evidence, history
from escalation.queries import records as on_statements
from journal import bulk
from journal.domain.time import DAY_US, day_start_us, from_us
from recon.domain.findings import Cause, FindingClass
from recon.domain.numbers import to_units
from recon.domain.positions import comparing, frames, preparing
from recon.domain.positions.comparing import Comparison, Inputs
from recon.domain.positions.findings import book_id_of
from recon.models import Position
from recon.queries import positions
from recon.queries.positions import Records

IS_POSITION = Q(book_id__lt=0)
MOST_BOOKS = 300
_MOST_MIRRORS = 10  # Among more, no figure could single one out.

_AMOUNTS = (*comparing.FIGURES, "price", "opening_price", "multiplier")
_Doubt = tuple[date, str | None, str, int]


def inputs(records: Records) -> Inputs:
    doubts = records.renamed(_doubts(max(scope.date for scope in records.scopes)))
    return Inputs(
        records.holdings, records.flows, records.adjustments, doubts, {each.clearer for each in records.scopes}
    )


def compared(records: Records, clearers: Set[str]) -> list[Comparison]:
    scopes = [scope for scope in records.scopes if scope.clearer in clearers]
    if not scopes:
        return []
    known = inputs(records)
    return [comparing.compare(scope, known) for scope in scopes]


def as_stored(comparisons: list[Comparison]) -> pl.DataFrame:
    schema = bulk.schema_of(Position)
    lines = (each.lines.with_columns(map(preparing.as_text, _AMOUNTS)).select(schema.names()) for each in comparisons)
    return pl.concat([schema.to_frame(), *lines])


def _doubts(until: date) -> pl.DataFrame:
    on_fills = cases.still_open().exclude(IS_POSITION).exclude(kind=FindingClass.OVER_FILL)
    is_misplaced = Q(causes__overlap=[Cause.ACCOUNT.value, Cause.TRADE_DATE.value])
    moves = (~Q(position=0) | ~Q(other_positions={})) & (
        Q(trade_date__lte=until) | Q(trade_date=None, first_us__lt=day_start_us(until) + DAY_US)
    )
    misplaced = _misplaced(list(on_fills.filter(is_misplaced).order_by("id")))
    found = history.stored_states(list(on_fills.filter(moves | is_misplaced).values_list("id", flat=True)))
    rows = [
        (case.id, case.sources or [case.venue], *doubt)
        for _, case in sorted(found.items())
        for doubt in misplaced.get(case.id) or _by_risk_delta(case)
        if doubt[0] <= until
    ]
    return pl.DataFrame(rows, frames.DOUBTS, orient="row")


def _by_risk_delta(case: CaseState) -> list[_Doubt]:
    day = case.trade_date or from_us(case.first_us).date()
    changes: dict[str, Any] = {case.symbol: case.position, **case.other_positions}
    return [(day, case.account, symbol, to_units(Decimal(change))) for symbol, change in changes.items()]


def _misplaced(found: list[Case]) -> dict[int, list[_Doubt]]:
    """A trade in another account, or on another day, has no risk delta. It still moves two positions."""
    doubts: dict[int, list[_Doubt]] = {}
    if by_order := [case for case in found if not case.statement]:
        fills = {fill.id: fill for fill in evidence.fills_named_by(by_order)}
        for case in by_order:
            doubts[case.id] = [
                (
                    fill.trade_date,
                    fill.account,
                    fill.symbol,
                    fill.qty if (fill.side == "buy") != fill.firm else -fill.qty,
                )
                for fill in filter(None, map(fills.get, case.fill_ids))
                if fill.trade_date and not fill.orphan
            ]
    if by_day := {case.id: case for case in found if case.statement}:
        for case_id, finding in on_statements.findings_of(by_day.values())[1].items():
            case, place = by_day[case_id], finding.statement
            if place and (place.shown_day or place.shown_account):
                qty = to_units(case.qty) * (1 if case.side == "buy" else -1)
                shown = (place.shown_day or place.day, place.shown_account or place.account, case.symbol, qty)
                doubts[case_id] = [(place.day, place.account, case.symbol, -qty), shown]
    return doubts


def position_of(case: Case) -> Position | None:
    return Position.objects.filter(id=book_id_of(case.book_id)).first()


def exceptions_on(ids: list[int]) -> QuerySet[Case]:
    return Case.objects.filter(book_id__in=map(book_id_of, ids)).order_by("-id")


@dataclass(frozen=True)
class Workings:
    """What lies behind one position's figures."""

    files: list[tuple[int, bool, date]]  # Each with whether it is the firm's, and its date.
    fills: list[dict[str, Any]]
    has_more_fills: bool
    adjustments: list[dict[str, Any]]


def workings(position: Position) -> Workings:
    records = Records()
    own = [each for each in records.scopes if each.clearer == position.clearer]
    scope = next((each for each in own if position.account in each.accounts), own[0] if own else None)
    if scope is None:
        return Workings([], [], False, [])
    adjustments = records.adjustments.filter(symbol=position.symbol)
    if adjustments.height:
        # Which of them count, and with what sign, takes the whole comparison.
        counted = comparing.compare(scope, inputs(records)).adjustments
        adjustments = counted.filter(account=position.account, symbol=position.symbol).sort("date")
    clearers = {each.clearer for each in records.scopes}
    fills, is_whole = positions.fills_in(records, [position.symbol], scope, MOST_BOOKS)
    shown = [
        fill
        for fill in fills.sort("valid_us", "id").with_columns(map(preparing.as_text, ("qty", "price"))).to_dicts()
        if comparing.covers(scope, fill["clearer"], fill["account"], clearers)
        and (not position.account or fill["account"] in (None, position.account))
    ]
    days = {(False, position.date), (position.from_firm, position.opening_date)}
    files = {
        (each.batch_id, each.firm, each.date)
        for each in records.reported
        if (each.firm, each.date) in days and (each.firm or each.venue == position.clearer)
        if not position.account or each.account in (None, position.account)
    }
    return Workings(sorted(files), shown, not is_whole, adjustments.with_columns(preparing.as_text("qty")).to_dicts())


def faults() -> Iterator[str]:
    """Checks the kept positions against the stored rows, and the open exceptions against those."""
    if not (clearers := set(positions.clearers())) or positions.are_behind():
        return
    fresh, kept = as_stored(compared(Records(trusts_cache=False), clearers)), bulk.select(Position, "true", [])
    both = pl.concat([fresh, kept])
    for clearer, symbol in both.filter(~both.is_duplicated()).select("clearer", "symbol").unique().head(1).rows():
        yield f"The position in {symbol} at {clearer} differs from a replay of its rows."
    raised = set(cases.still_open().filter(IS_POSITION).values_list("book_id", "position"))
    differing = {(book_id_of(each.id), each.rest) for each in Position.objects.exclude(rest=0)}
    if raised != differing:
        yield "The open exceptions on positions are not those that the positions call for."


def files_of(found: Sequence[CaseState]) -> tuple[dict[int, CaseState], dict[int, PositionFile]]:
    """These open exceptions on positions and their mirrors, each with what an agent is shown of its position."""
    if not found:
        return {}, {}
    opposite = cases.still_open().filter(IS_POSITION, position__in={-case.position for case in found})
    known = {case.id: case for case in (*(each.as_state for each in opposite), *found)}
    lines = Position.objects.in_bulk([book_id_of(case.book_id) for case in known.values()])
    files, alike = {}, defaultdict(list)
    for case in known.values():
        if line := lines.get(book_id_of(case.book_id)):
            ours = line.ours + line.explained
            files[case.id] = PositionFile(
                case.id, line.account, line.symbol, line.date, ours, line.theirs, line.price, line.opening_price
            )
            alike[case.venue, line.account, case.position].append(files[case.id])
    for case_id, file in files.items():
        mirrors = alike[known[case_id].venue, file.account, -known[case_id].position]
        file.mirrors = mirrors if len(mirrors) <= _MOST_MIRRORS else ()
    return known, files


def in_order(found: QuerySet[Position]) -> QuerySet[Position]:
    """Unexplained differences first. A page's cursor needs one column that never repeats."""
    rank = When(~Q(rest=0), then=Value("0")), When(~Q(explained=0), then=Value("1"))
    parts = (Switch(*rank, default=Value("2")), "clearer", Value(" "), "account", Value(" "), "symbol")
    return found.annotate(place=Concat(*parts, output_field=TextField())).order_by("place", "id")
