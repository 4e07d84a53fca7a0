"""Each record's account of the day that an exception lies in: the firm's, the venues' and the clearers'."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import polars as pl

from escalation.domain import mending
from escalation.models import Case
from escalation.queries.cases import of_books, raised_fill_ids
from journal.domain.time import DAY_US
from recon.domain import states
from recon.domain.book import NEVER_US, Grace
from recon.domain.fills import Fill, notional, total_qty
from recon.domain.findings import Finding
from recon.domain.fold import Fold, fold
from recon.domain.numbers import from_units, plain
from recon.domain.sources import DEFAULT_SOURCE
from recon.domain.statements import index
from recon.models import Book
from recon.queries import neighbourhood, statements
from recon.queries.stored import View

MOST_ROWS = 10


@dataclass(frozen=True)
class Row:
    fill: Fill
    in_question: bool

    @property
    def is_timed(self) -> bool:
        return self.fill.resolution_us < DAY_US


@dataclass(frozen=True)
class Column:
    name: str | None  # None for the firm's only record.
    firm: bool
    disagrees: bool  # With the firm.
    rows: list[Row]
    left_out: int
    qty: Decimal = Decimal(0)
    average: Decimal = Decimal(0)


@dataclass(frozen=True)
class SideBySide:
    days: list[date]
    columns: list[Column]
    finding: Finding | None  # None once the exception is resolved.
    mending: list[mending.Trade]

    @property
    def has_accounts(self) -> bool:
        return len({row.fill.account for column in self.columns for row in column.rows} - {None}) > 1

    @property
    def firm_is_the_odd_one(self) -> bool:
        others = [column for column in self.columns if not column.firm]
        return len(others) > 1 and all(column.disagrees for column in others)


def rounded(average: int) -> Decimal:
    """To the places that a statement writes, or to ten figures if that is finer."""
    exact = from_units(average)
    return Decimal(plain(round(exact, max(6, 9 - exact.adjusted()) if abs(exact) < 1 else 6)))


def findings_of(cases: Iterable[Case]) -> tuple[Fold, dict[int, Finding]]:
    """Folds these exceptions' books again, and gives what is found for each."""
    by_identity = {(case.venue, case.subject, case.kind): case for case in cases}
    around = neighbourhood.of_books(
        View.at(), pl.Series([case.book_id for case in by_identity.values()], dtype=pl.Int64)
    )
    raised = raised_fill_ids(of_books(around.books["id"], Case.Status.OPEN))
    folded = fold(around.book_set(), Grace(NEVER_US, raised))
    found = ((by_identity.get((each.venue, each.subject, each.kind)), each) for each in folded.findings)
    return folded, {case.id: finding for case, finding in found if case}


def side_by_side(case: Case) -> SideBySide | None:
    """None where no statement bears on it."""
    if not _is_near_a_statement(case):
        return None
    folded, findings = findings_of([case])
    finding = findings.get(case.id) if case.status == Case.Status.OPEN else None
    named = folded.fills.filter(
        pl.col("id").is_in([*case.fill_ids, *(finding.statement.closes if finding and finding.statement else ())])
    )
    days = sorted(named["trade_date"].unique())
    accounts = named["account"].unique()
    rows = folded.fills.filter(
        ~pl.col("state").is_in([states.DUPLICATE, states.VOID]),
        pl.col("symbol").is_in(named["symbol"].unique().implode()),
        pl.col("side").is_in(named["side"].unique().implode()),
        pl.col("trade_date").is_in(days),
        pl.col("account").is_in(accounts.implode()).fill_null(True) | accounts.has_nulls(),
    ).sort("valid_us", "id")
    if not (case.statement or rows["no_order_ids"].any() or len(case.sources or ()) > 1):
        return None
    columns = list(_columns(case, rows, {clearer.venue for clearer in folded.book_set.context.statements.clearers}))
    return SideBySide(days, columns, finding, mending.trades(finding.valued) if finding else [])


def _is_near_a_statement(case: Case) -> bool:
    """It spares most exceptions' pages a fold."""
    if not statements.exist():
        return False
    if case.statement or len(case.sources or ()) > 1:
        return True
    keys = Book.objects.filter(id=case.book_id).values_list("day_keys", flat=True).first()
    return bool(keys and index.sought(keys.split(index.BETWEEN_KEYS), View.at().statements.days))


def _columns(case: Case, rows: pl.DataFrame, clearers: set[str]) -> Iterable[Column]:
    """The firm's first and the clearers' last. Venues' own records share a column, as no fill is at two venues."""
    is_clearer = pl.col("venue").is_in(list(clearers))
    rows = rows.with_columns(
        place=pl.when("firm").then(0).when(is_clearer).then(2).otherwise(1),
        record=pl.when(is_clearer).then("venue").when(pl.col("source") != DEFAULT_SOURCE).then("source"),
    )
    sources, named = set(case.sources or [case.venue]), set(case.fill_ids)
    shown: set[str] = set()
    if not rows["firm"].any():
        yield Column(None, True, False, [], 0)
    for (place, record), own in rows.sort("place", "record", maintain_order=True).group_by(
        "place", "record", maintain_order=True
    ):
        names = [str(record)] if record else sorted(own["venue"].unique())
        fills = [Fill(*row) for row in own.select(Fill.__struct_fields__).iter_rows()]
        kept = set(sorted(fills, key=lambda fill: fill.id not in named)[:MOST_ROWS])
        qty, firm = total_qty(fills), place == 0
        shown.update(() if firm else names)
        yield Column(
            name=None if firm and not record else ", ".join(names),
            firm=firm,
            disagrees=not firm and not sources.isdisjoint(names),
            rows=[Row(fill, fill.id in named) for fill in fills if fill in kept],
            left_out=len(fills) - len(kept),
            qty=from_units(qty),
            average=rounded(notional(fills) // qty if qty else 0),
        )
    for name in sorted(sources - shown):
        yield Column(name, False, True, [], 0)
