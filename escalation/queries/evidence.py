"""The fills behind an exception, as the matcher sees them, and the other exceptions that might explain it."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl
from django.db.models import F, Q
from django.db.models.functions import Abs

from escalation.domain.gate.case_file import STATEMENT_REACH_US
from escalation.domain.state import CaseState
from escalation.models import Case
from escalation.queries import cases
from journal.domain.time import DAY_US, SECOND_US
from journal.errors import Missing, Refused
from recon.domain import caches, states
from recon.domain.book_set import BookSet
from recon.domain.events import Events
from recon.domain.fills import Fill
from recon.domain.findings import FindingClass
from recon.domain.groups import Tolerance
from recon.domain.overfill import Version
from recon.models import ChildFill, ClockSample, OrderEvent
from recon.queries import books, neighbourhood
from recon.queries.fills import book_holding
from recon.queries.neighbourhood import Neighbourhood
from recon.queries.stored import View, no_ids

MOST_CANDIDATES = 6
MOST_VERSIONS = 50


@dataclass(frozen=True)
class Evidence:
    fills: list[Fill]  # Those that the exception names and the live ones of their order, in order of time.
    named: list[Fill]
    states: dict[int, str]
    match_ids: dict[int, int]
    tolerance: Tolerance
    versions: list[Version]
    event_ids: list[int]

    def chain(self) -> list[OrderEvent]:
        """The order's latest rows, the oldest first."""
        return list(OrderEvent.objects.filter(id__in=self.event_ids).order_by("-valid_us", "-id")[:MOST_VERSIONS])[::-1]


def case_numbered(case_id: int) -> Case:
    case = Case.objects.filter(id=case_id).first()
    if case is None:
        raise Missing(f"There is no exception {case_id}.")
    return case


def of(case: Case) -> Evidence:
    around = _around([case])
    book_set = around.book_set()
    is_named = pl.col("id").is_in(case.fill_ids)
    is_live = (pl.col("id") == pl.col("stands_for")) & ~pl.col("void")
    fills = _fills(book_set, is_named if case.statement else is_named | is_live)
    placed = caches.placements(around.books)
    named_ids = set(case.fill_ids)
    named = [fill for fill in fills if fill.id in named_ids]
    pairings = book_set.venues[case.venue].pairings if named and not case.statement else {}
    return Evidence(
        fills=fills,
        named=named,
        states={fill_id: states.NAMES[letter] for fill_id, letter in placed.select("id", "state").iter_rows()},
        match_ids=dict(placed.filter(pl.col("state") != states.CLOSED).select("id", "match_id").iter_rows()),
        tolerance=next(iter(pairings.values()), Tolerance()),
        versions=[Version(*row) for row in book_set.registry.versions.drop("book").iter_rows()],
        event_ids=book_set.registry.events["id"].to_list(),
    )


def fills_named_by(among: Sequence[Case | CaseState]) -> list[Fill]:
    wanted = [fill_id for case in among for fill_id in case.fill_ids]
    return _fills(_around(among).book_set(), pl.col("id").is_in(wanted))


def counterparts(case: Case, wanted: Q | None = None) -> list[Case]:
    """The exceptions that might hold the pair of one of its fills. The likeliest is first."""
    other_side = Q()
    if case.firm_fill_ids:
        other_side |= ~Q(exchange_fill_ids=[])
    if case.exchange_fill_ids:
        other_side |= ~Q(firm_fill_ids=[])
    kind = FindingClass.MISSING_PAIR if case.kind == FindingClass.UNKNOWN_KEY else FindingClass.UNKNOWN_KEY
    nearby = Q(first_us__lte=case.last_us + DAY_US, last_us__gte=case.first_us - DAY_US, symbol=case.symbol)
    at_once = Q(first_us__lte=case.last_us + SECOND_US, last_us__gte=case.first_us - SECOND_US)
    if case.statement:
        # Its pair may be in another account, on another day, or under another symbol or side.
        within = Q(first_us__lte=case.last_us + STATEMENT_REACH_US, last_us__gte=case.first_us - STATEMENT_REACH_US)
        same_record = Q(venue=case.venue, statement=case.statement) | Q(
            statement=None, exchange_fill_ids=[], kind=FindingClass.MISSING_PAIR
        )
        found = cases.still_open().filter(
            other_side, same_record, wanted or within & (Q(symbol=case.symbol) | Q(qty=case.qty))
        )
        return list(found.exclude(id=case.id).order_by(Abs(F("value") - case.value), "id")[:MOST_CANDIDATES])
    # A line may cover fills of another order too.
    kinds = Q(kind=kind) | Q(kind=FindingClass.MISSING_PAIR, statement=None) & (wanted or nearby)
    found = (
        cases.still_open().filter(other_side, wanted or (nearby | at_once), kinds, venue=case.venue).exclude(id=case.id)
    )
    return list(
        found.order_by(
            "kind" if kind == FindingClass.MISSING_PAIR else "-kind", Abs(F("first_us") - case.first_us), "id"
        )[:MOST_CANDIDATES]
    )


def related(case: Case) -> list[Case]:
    """The other exceptions of its order or unknown id, the latest first."""
    kin = Q(book_id=case.book_id) | Q(id=case.previous_id or 0)
    return list(Case.objects.filter(kin).exclude(id=case.id).order_by("-id")[:MOST_CANDIDATES])


def holding(fill_ids: list[int], case_ids: list[int]) -> list[int]:
    """Those of these exceptions that name any of these fills."""
    if not fill_ids:
        raise Refused("Tick the fills to match.")
    return [case.id for case in cases.by_id(case_ids).values() if not set(fill_ids).isdisjoint(case.fill_ids)]


def key_of_order(case: Case, order_id: str) -> str:
    """The order that an id names at this exception's venue. If it was reused, the one that was open that day."""
    orders = list(books.named(order_id, venue=case.venue).filter(is_order=True))
    that_day = [book for book in orders if book.first_us - DAY_US // 2 <= case.first_us <= book.last_us + DAY_US // 2]
    found = that_day or orders
    if len(found) != 1:
        raise Refused(
            f"{case.venue} has {len(found) or 'no'} orders with the id {order_id}." + " Give its key." * bool(found)
        )
    return found[0].subject


def order_named(venue: str, key: str) -> str:
    book = books.order_with_key(key, venue)
    return (book and book.client_order_id) or key


def client_order_id_of(case: Case) -> str:
    given = ChildFill.objects.filter(id=case.fill_ids[0]).values_list("client_order_id", flat=True).first()
    return given or case.unknown_id or ""


def has_clock_sample(case: Case) -> bool:
    return ClockSample.objects.filter(venue=case.venue, valid_us__lte=case.first_us).exists()


def _named_alone(among: Sequence[Case | CaseState]) -> Neighbourhood:
    """A statement's exception may name one line among a day's thousands. Only a correction needs its neighbours."""
    view, ids = View.at(), pl.Series([fill_id for case in among for fill_id in case.fill_ids], dtype=pl.Int64)
    rows = view.events(ids.unique(), no_ids())
    amendments = Events(rows.fills.filter(pl.col("action") != "new"), rows.orders)
    around = neighbourhood.gather(view, amendments, no_ids(), whole_days=False)
    return Neighbourhood(view, around.events + rows, around.books)


def _around(among: Sequence[Case | CaseState]) -> Neighbourhood:
    """The fold has already placed these books' rows, so the books that bear on them need not be read."""
    book_ids = [case.book_id for case in among]
    if any(case.statement for case in among):
        return _named_alone(among)
    kept = books.by_id(pl.Series(book_ids, dtype=pl.Int64))
    held = set(kept["fill_ids"].explode(empty_as_null=False))
    # The fills of a resolved exception may since have moved to another book.
    if moved := [case.fill_ids[0] for case in among if case.fill_ids and case.fill_ids[0] not in held]:
        book_ids += (book.id for book in map(book_holding, moved) if book)
        kept = books.by_id(pl.Series(book_ids, dtype=pl.Int64))
    fill_ids, event_ids = (kept[column].explode(empty_as_null=False) for column in ("fill_ids", "event_ids"))
    view = View.at()
    return Neighbourhood(view, view.events(fill_ids, event_ids), kept)


def _fills(book_set: BookSet, wanted: pl.Expr) -> list[Fill]:
    rows = book_set.fills.filter(wanted).with_columns(pl.col("symbol", "side").fill_null("")).sort("valid_us", "id")
    return [Fill(*row) for row in rows.select(Fill.__struct_fields__).iter_rows()]
