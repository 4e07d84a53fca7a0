"""Draws up case files, many at a time. Nothing here writes."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from decimal import Decimal

import polars as pl
from django.db.models import Q

from escalation.domain.gate import aliases, units
from escalation.domain.gate.candidates import introduce, relate, relate_on_statements
from escalation.domain.gate.case_file import (
    STATEMENT_REACH_US,
    CaseFile,
    LoneFile,
    Written,
)
from escalation.domain.gate.position_file import PositionFile
from escalation.domain.state import CaseState
from escalation.models import Case
from escalation.queries import evidence, positions
from escalation.queries.nearness import Nearness
from journal import bulk, queries
from journal.domain.time import DAY_US
from recon.domain import events
from recon.domain.book import Book
from recon.domain.book_set import BookSet
from recon.domain.findings import Cause, FindingClass
from recon.domain.numbers import to_units
from recon.domain.settings import Settings
from recon.domain.sources import Venue
from recon.models import Alias, ChildFill
from recon.models import Book as StoredBook
from recon.queries import neighbourhood, replay
from recon.queries.stored import View, no_ids

_MOST_CITED = 200
_OTHER_ORDERS = 100  # So many of an instrument's latest orders show in what units a source counts it.
_ID_KINDS: dict[str, str] = {
    events.IdKind.CLIENT_ORDER: "client_order_id",
    events.IdKind.VENUE_ORDER: "venue_order_id",
    events.IdKind.KEY: "key",
}


class Dossier:
    """The files of some open exceptions, and of those near enough to bear on them."""

    @classmethod
    def of(cls, cases: Sequence[CaseState], *, sparing: bool = False) -> "Dossier":
        """If `sparing`, it does not read the fills of an exception that nothing could pair: see `LoneFile`."""
        view = View.at()
        on_positions, held = positions.files_of([case for case in cases if case.is_position])
        on_orders = [case for case in cases if not (case.is_position or case.statement)]
        nearness = Nearness(on_orders, view.settings)
        lone = {case.id: case for case in on_orders if sparing and nearness.is_lone(case)}
        found = nearness.with_neighbours([case for case in on_orders if case.id not in lone], besides=lone)
        found |= _with_counterparts([case for case in cases if case.statement and not case.is_position])
        book_ids = pl.Series([case.book_id for case in found.values() if not case.statement], dtype=pl.Int64)
        around = neighbourhood.gather(view, view.events(no_ids(), no_ids()), book_ids, False) if found else None
        dossier = cls(found, around.book_set() if around else None)
        dossier.cases |= on_positions | lone
        dossier.files |= _on_positions(on_positions, held, view.settings) | _lone_files(lone.values(), view.settings)
        return dossier

    @classmethod
    def with_cited(cls, case: CaseState, fill_ids: list[int]) -> "Dossier":
        """For an answer that may cite the fills of any of its venue's open exceptions."""
        naming = Q(firm_fill_ids__overlap=fill_ids) | Q(exchange_fill_ids__overlap=fill_ids)
        at_venue = Case.objects.filter(venue=case.venue, status=Case.Status.OPEN).exclude(kind=FindingClass.OVER_FILL)
        cited = list(at_venue.filter(naming).exclude(id=case.id).order_by("id")[:_MOST_CITED]) if fill_ids else []
        dossier = cls.of([case, *(other.as_state for other in cited)])
        for other in cited:
            if case.id in dossier.files and other.id in dossier.files:
                introduce(dossier.files[case.id], dossier.files[other.id])
        return dossier

    def __init__(self, cases: dict[int, CaseState], book_set: BookSet | None) -> None:
        self.seq = queries.head_seq()
        self.cases = cases
        self.files: dict[int, CaseFile] = {}
        if book_set:
            self._draw_up(book_set)

    def _draw_up(self, book_set: BookSet) -> None:
        books = {book.id: book for book in book_set.books([case.book_id for case in self.cases.values()])}
        fill_ids = pl.Series([fill_id for case in self.cases.values() for fill_id in case.fill_ids], dtype=pl.Int64)
        written = _written(fill_ids)
        live = {fill.id: (place, fill) for book in books.values() for place, fill in enumerate(book.fills)}
        for case in self.cases.values():
            # Settings may have changed since the last fold. Then the exception is about to be revised.
            if not case.statement and case.book_id in books and all(fill_id in live for fill_id in case.fill_ids):
                fills = [fill for _, fill in sorted(map(live.__getitem__, case.fill_ids), key=lambda item: item[0])]
                self.files[case.id] = CaseFile(
                    case.id, case.version, case.kind, case.causes, case.worth, books[case.book_id], fills, written
                )
        on_statements = [case for case in self.cases.values() if case.statement]
        self.files |= _on_statements(on_statements, book_set.settings, written)
        on_orders = [file for file in self.files.values() if not file.on_statement]
        strays, orders = ([file for file in on_orders if file.is_stray is wanted] for wanted in (True, False))
        if strays and orders:
            ids = order_ids(book_set, [file.book.id for file in orders])
            for file in orders:
                file.order_ids = ids[file.book.id]
        if strays:
            _add_namesakes(strays)
            _add_repeats(strays)
        _add_other_orders([file for file in orders if Cause.QUANTITY in file.causes])
        relate(on_orders)
        relate_on_statements(self.files.values())


def _lone_files(cases: Collection[CaseState], settings: Settings) -> dict[int, CaseFile]:
    venues = {name: Venue(name, settings, [], []) for name in {case.venue for case in cases}}
    files: dict[int, CaseFile] = {}
    for case in cases:
        book = Book(id=case.book_id, venue=venues[case.venue], subject=case.subject, fills=[], terms=None)
        file = files[case.id] = LoneFile(case.id, case.version, case.kind, case.causes, case.worth, book, [], {})
        file.fill_ids = frozenset(case.fill_ids)
    return files


def _on_positions(
    cases: dict[int, CaseState], held: dict[int, PositionFile], settings: Settings
) -> dict[int, CaseFile]:
    venues = {name: Venue(name, settings, [], []) for name in {case.venue for case in cases.values()}}
    files = {}
    for case in map(cases.__getitem__, held):
        book = Book(id=case.book_id, venue=venues[case.venue], subject=case.subject, fills=[], terms=None)
        files[case.id] = CaseFile(
            case.id, case.version, case.kind, case.causes, case.worth, book, [], {}, position=held[case.id]
        )
    for case_id, file in files.items():
        file.related = [files[mirror.case_id] for mirror in held[case_id].mirrors]
    return files


def _on_statements(cases: list[CaseState], settings: Settings, written: dict[int, Written]) -> dict[int, CaseFile]:
    live = {fill.id: fill for fill in evidence.fills_named_by(cases)} if cases else {}
    files = {}
    for case in cases:
        if all(fill_id in live for fill_id in case.fill_ids):
            fills = sorted(map(live.__getitem__, case.fill_ids), key=lambda fill: (fill.valid_us, fill.id))
            venue = Venue(case.venue, settings, [], [])
            book = Book(id=case.book_id, venue=venue, subject=case.subject, fills=fills, terms=None, is_day=True)
            book.symbol, book.client_order_id = case.symbol, case.client_order_id
            files[case.id] = CaseFile(
                case.id, case.version, case.kind, case.causes, case.worth, book, fills, written, on_statement=True
            )
    return files


def _with_counterparts(cases: list[CaseState]) -> dict[int, CaseState]:
    """These exceptions on statements, and the open ones at their price that would undo their position."""
    one_sided = [case for case in cases if case.position]
    found = list(cases)
    if one_sided:
        opposite = Case.objects.exclude(statement=None).filter(
            status=Case.Status.OPEN,
            venue__in={case.venue for case in one_sided},
            position__in={-case.position for case in one_sided},
            price__in={case.price for case in one_sided},
            last_us__gte=min(case.first_us for case in one_sided) - STATEMENT_REACH_US,
            first_us__lte=max(case.last_us for case in one_sided) + STATEMENT_REACH_US,
        )
        found += (case.as_state for case in opposite)
    return {case.id: case for case in reversed(found)}


def _written(fill_ids: pl.Series) -> dict[int, Written]:
    schema = pl.Schema({"id": pl.Int64, **dict.fromkeys(Written.__struct_fields__, pl.String)})
    query = f"SELECT {bulk.quoted(schema.names())} FROM recon_childfill WHERE id = ANY(%s)"
    rows = bulk.read(query, [bulk.array(fill_ids.sort())], schema)
    return {
        fill_id: Written(client_id, venue_id, key, symbol, fee and to_units(Decimal(fee)), fee_currency)
        for fill_id, client_id, venue_id, key, symbol, fee, fee_currency in rows.iter_rows()
    }


def order_ids(book_set: BookSet, book_ids: list[int]) -> dict[int, list[tuple[str, str]]]:
    """Each order's ids and their kinds, with those that only its fills have taught."""
    names = pl.concat(
        [
            book_set.registry.aliases,
            *(book_set.fills.select("book", name=column) for column in ("client", "venue_name")),
        ]
    )
    wanted = names.filter(pl.col("book").is_in(book_ids)).drop_nulls().unique().sort("name")
    ids = defaultdict(list)
    for book_id, name in wanted.iter_rows():
        identifier, _, kind_and_venue = name.partition(events.SEPARATOR)
        ids[book_id].append((identifier, _ID_KINDS[kind_and_venue[0]]))
    return ids


def _add_other_orders(files: list[CaseFile]) -> None:
    suspects = defaultdict(list)
    for file in files:
        sources = {fill.firm: fill.source for fill in reversed(file.fills)}
        if len(sources) == 2 and units.contract_size(units.ratio(file.fills, sources[True], sources[False])):
            suspects[file.venue, file.worth.symbol, sources[True], sources[False]].append(file)
    for (venue, symbol, *pairing), alike in suspects.items():
        latest = StoredBook.objects.filter(venue=venue, symbol=symbol, is_order=True).order_by("-last_us", "id")
        book_ids = list(latest.values_list("id", flat=True)[:_OTHER_ORDERS])
        ratios = {book.id: units.ratio(book.fills, *pairing) for book in replay.book_set(book_ids).books(book_ids)}
        for file in alike:
            file.other_orders_ratios = [each for book_id, each in ratios.items() if each and book_id != file.book.id]


def _add_namesakes(strays: list[CaseFile]) -> None:
    asked = pl.DataFrame(
        [
            (file.id, events.name_of(part, kind, file.venue), file.worth.symbol, file.fills[0].valid_us // DAY_US)
            for file in strays
            for part in aliases.parts_of(file.book.unknown_id or "")
            for kind in (events.IdKind.CLIENT_ORDER, events.IdKind.VENUE_ORDER)
        ],
        {"file": pl.Int64, "name": pl.String, "symbol": pl.String, "day": pl.Int64},
        orient="row",
    )
    found = asked.join(bulk.select_among(Alias, "name", asked["name"], "opened_us IS NOT NULL"), on=["name", "symbol"])
    by_file = found.filter(pl.col("day").is_between("first_day", "last_day")).group_by("file").agg("book_id")
    namesakes = dict(by_file.iter_rows())
    for file in strays:
        file.namesakes = namesakes.get(file.id, ())


def _add_repeats(strays: list[CaseFile]) -> None:
    identity = [*map(pl.col, ("venue", "source_side", "source", "exec_id", "symbol", "side")), events.day("valid_us")]
    ids = ["client_order_id", "venue_order_id"]
    fill_ids = pl.Series([fill.id for file in strays for fill in file.fills], dtype=pl.Int64)
    mine = bulk.select_among(ChildFill, "id", fill_ids).drop_nulls("exec_id")
    twins = mine.join(bulk.select_among(ChildFill, "exec_id", mine["exec_id"]), on=identity).filter(
        pl.any_horizontal(pl.col(name).ne_missing(pl.col(f"{name}_right")) for name in ids),
        pl.col("action_right") == "new",
        *(events.units(name) == events.units(f"{name}_right") for name in ("qty", "price")),
    )
    # A row of a withdrawn file was never reported.
    counted = View.at().batch_facts(twins["batch_id_right"]).filter("counts")["batch_id"]
    repeated = set(twins.filter(pl.col("batch_id_right").is_in(counted.implode()))["id"])
    for file in strays:
        file.repeats_a_fill = not repeated.isdisjoint(file.fill_ids)
