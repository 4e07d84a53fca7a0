"""The fold: from a set of events to each fill's state and the findings. It is all that matching is."""

from dataclasses import dataclass
from typing import Protocol

import polars as pl

from journal.domain.frames import no_rows
from recon.domain import clean_orders, frames, screen, states
from recon.domain.book import Grace, set_aside, tie_out
from recon.domain.book_set import BookSet
from recon.domain.findings import Finding
from recon.domain.sources import Venue
from recon.domain.statements.fold import StatementFold

_WORTH_SCREENING = 600  # Fills. The plain matcher is through fewer before the screen has made its hundred calls.


class Folded(Protocol):
    """What exceptions are recorded from: a `Fold`, or live orders' tails."""

    @property
    def findings(self) -> list[Finding]: ...
    @property
    def failures(self) -> dict[int, Exception]: ...
    @property
    def venues(self) -> dict[str, Venue]: ...
    def book_of(self, fill_id: int) -> int | None: ...
    def receipts(self, book_ids: list[int]) -> dict[int, tuple[int, int]]: ...


@dataclass(frozen=True)
class Fold:
    book_set: BookSet
    fills: pl.DataFrame  # The book_set's fills in order of id, with `state` and `match_id`.
    due: pl.DataFrame  # book, due_us: when to look again at a book that has fills waiting.
    findings: list[Finding]
    failures: dict[int, Exception]  # By book.
    day_keys: pl.DataFrame  # frames.DAY_KEYS

    @property
    def venues(self) -> dict[str, Venue]:
        return self.book_set.venues

    def book_of(self, fill_id: int) -> int | None:
        position = int(self.fills["id"].search_sorted(fill_id))
        found = position < self.fills.height and self.fills["id"][position] == fill_id
        return int(self.fills["book"][position]) if found else None

    def receipts(self, book_ids: list[int]) -> dict[int, tuple[int, int]]:
        """When each book last received an order event, and when a bust or correction."""
        wanted = pl.col("book").is_in(book_ids)
        ordered, amended = (
            dict(rows.filter(wanted).group_by("book").agg(pl.col("received_us").max()).iter_rows())
            for rows in (self.book_set.registry.events, self.fills.filter(pl.col("action") != "new"))
        )
        return {book_id: (ordered.get(book_id, 0), amended.get(book_id, 0)) for book_id in book_ids}


def fold(book_set: BookSet, grace: Grace, *, screened: bool | None = None) -> Fold:
    """Unless `screened`, every book goes to the plain matcher. The result is the same; the default is the quicker."""
    screened = book_set.live.height > _WORTH_SCREENING if screened is None else screened
    suspects = _maybe_over_filled(book_set) if screened else book_set.heads["book"]
    statements = StatementFold(book_set, grace) if book_set.context.statements else None
    deferred = statements.deferred if statements else pl.Series(dtype=pl.Int64)
    with_deferred, left_to_statements = _books_deferring(book_set, deferred)
    plain, left = no_rows(clean_orders.MATCHED), book_set.heads["book"]
    if screened:
        plain = clean_orders.tie_out(book_set, pl.concat([_unusual(book_set, suspects), with_deferred]))
        done = pl.concat([plain["book"], left_to_statements.filter(~left_to_statements.is_in(suspects.implode()))])
        left = left.filter(~left.is_in(done.implode()))
    suspect_ids = set(suspects)
    fill_states: dict[int, str] = {}
    match_ids: dict[int, int] = {}
    due: dict[int, int] = {}
    findings = []
    failures = {}
    for book in book_set.books(left, deferred):
        try:
            outcome = tie_out(book, grace, may_be_over_filled=book.id in suspect_ids)
        except Exception as error:
            outcome, failures[book.id] = set_aside(book, grace), error
        fill_states.update(outcome.states)
        match_ids.update(outcome.match_ids)
        findings += outcome.findings
        if outcome.due_us is not None:
            due[book.id] = outcome.due_us
    decided = pl.DataFrame(
        [list(fill_states), list(map(match_ids.get, fill_states)), list(fill_states.values())],
        {"id": pl.Int64, "match_id": pl.Int64, "state": pl.String},
        orient="col",
    )
    placed = pl.concat([plain[decided.columns], decided])
    deadlines = pl.DataFrame([list(due), list(due.values())], {"book": pl.Int64, "due_us": pl.Int64}, orient="col")
    day_keys = no_rows(frames.DAY_KEYS)
    if statements:
        placed, deadlines, findings, day_keys = statements.finish(placed, deadlines, findings)
    state = (
        pl.when(pl.col("id") != pl.col("stands_for"))
        .then(pl.lit(states.DUPLICATE))
        .when("void")
        .then(pl.lit(states.VOID))
        .otherwise(pl.col("state").fill_null(states.WAITING))
    )
    fills = book_set.fills if book_set.fills["id"].is_sorted() else book_set.fills.sort("id")
    outcomes = fills[["id"]].join(placed, on="id", how="left", maintain_order="left").drop("id")
    return Fold(book_set, fills.hstack(outcomes).with_columns(state=state), deadlines, findings, failures, day_keys)


def _books_deferring(book_set: BookSet, deferred: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The books in which statements alone answer for some fills, and those in which they do for all."""
    if deferred.is_empty():
        return deferred, deferred
    marked = book_set.live.select("book", is_deferred=pl.col("id").is_in(deferred.implode()))
    books = marked.group_by("book").agg(some=pl.col("is_deferred").any(), every=pl.col("is_deferred").all())
    return books.filter("some")["book"], books.filter("every")["book"]


def _maybe_over_filled(book_set: BookSet) -> pl.Series:
    in_cash = [name for name, venue in book_set.venues.items() if "cash" in venue.order_sizing]
    by_quantity = screen.maybe_over_filled(book_set.live, book_set.registry.versions)
    return pl.concat(
        [by_quantity, book_set.shared.over_filled, book_set.heads.filter(pl.col("venue").is_in(in_cash))["book"]]
    )


def _unusual(book_set: BookSet, suspects: pl.Series) -> pl.Series:
    """The books that need the plain matcher, whatever their groups are."""
    strays = book_set.heads.filter(~pl.col("is_order"))["book"]
    with_orphans = book_set.live.select(pl.col("book").filter(pl.col("orphan").is_not_null()))["book"]
    return pl.concat([strays, suspects, book_set.rulings["book"], with_orphans])
