"""Two ways to run the real engine inside the test's process. Both take (kind, row) pairs and give export lines."""

import io
from collections import defaultdict

import polars as pl

import readers.files
from journal import bulk
from journal.domain.time import DAY_US, from_us
from readers.options import ReadOptions
from recon.domain import events, identifying, registration, states
from recon.domain.book import Grace
from recon.domain.book_set import BookSet, Context
from recon.domain.fold import fold
from recon.domain.numbers import plain
from recon.domain.reference import Reference
from recon.domain.settings import Settings
from recon.domain.sources import ReportedSpan
from recon.domain.statement_records import Statements
from recon.domain.statements import restating
from recon.models import ChildFill, ClockSample, OrderEvent, Ruling
from recon.operations.ingest import SIDE_OF
from recon.operations.reported_days import DEFAULT_SOURCE
from tests import books


def by_kind(rows):
    found = defaultdict(list)
    for kind, row in rows:
        found[kind].append(row)
    return found


class Stored:
    """Through PostgreSQL, where each load folds only the books that it touches."""

    def load(self, rows):
        books.reconcile(**by_kind(rows))

    def export(self, table):
        return books.exported(table)


class InMemory:
    """The readers and the pure core alone. It folds all that was loaded, with all grace over."""

    def __init__(self, settings=None, infer_orders=False):
        self._infer_orders = infer_orders
        self._settings = settings or Settings()
        self._tables = {model: bulk.schema_of(model).to_frame() for model in (ChildFill, OrderEvent, ClockSample)}
        self._batches = 0
        self._folded = None

    def load(self, rows):
        self._folded = None
        for kind, of_kind in by_kind(rows).items():
            self._batches += 1
            file = io.BytesIO(books.as_csv(kind, of_kind).encode())
            for chunk in readers.files.read(file, f"{kind}.csv", kind, ReadOptions()).chunks():
                assert chunk.rejects.is_empty(), chunk.rejects["reason"][0]
                source = pl.col("source").fill_null(DEFAULT_SOURCE)
                self._add(ChildFill, chunk.fills.with_columns(source, source_side=pl.lit(SIDE_OF[kind])))
                self._add(ClockSample, chunk.clock)
                if self._infer_orders and kind == "firm":
                    orders = registration.inferred_orders(chunk.fills)
                    self._add(OrderEvent, orders.with_columns(registration.mint_keys(orders.height), inferred=True))
                if count := chunk.orders.height:
                    self._add(OrderEvent, chunk.orders.with_columns(registration.mint_keys(count), inferred=False))

    def book_set(self):
        fills, orders = (
            self._tables[model].with_columns(
                received_us="batch_id",
                complete=True,
                counts=True,
                compared=True,
                replaced=False,
                omitted=pl.lit(None, pl.Boolean),
                fee_columns=pl.lit("[]"),
            )
            for model in (ChildFill, OrderEvent)
        )
        links = pl.DataFrame(schema={"fill_id": pl.Int64, "linked": pl.String, "teaches": pl.Boolean})
        known = self._settings, Reference(identifying.directory_of(identifying.notes(fills), self._settings))
        prepared = events.Events(events.prepare_fills(fills, links, *known), events.prepare_orders(orders, *known))
        rulings = bulk.schema_of(Ruling).to_frame()
        return BookSet(
            prepared,
            Context(
                self._settings,
                self._tables[ClockSample],
                _reports(fills),
                rulings,
                Statements(_delivered(fills), self._settings),
            ),
        )

    def export(self, table):
        self._folded = self._folded or fold(self.book_set(), Grace(), screened=True)
        assert not self._folded.failures
        return self._fill_lines() if table == "fills" else list(map(_exception_line, self._folded.findings))

    def _add(self, model, rows):
        first_id = 1 + sum(table.height for table in self._tables.values())
        rows = rows.with_columns(id=first_id + pl.int_range(pl.len()), batch_id=pl.lit(self._batches, pl.Int64))
        self._tables[model] = pl.concat([self._tables[model], rows.select(bulk.schema_of(model).names())])

    def _fill_lines(self):
        keys = self._folded.book_set.registry.orders.select("book", "key")
        placed = self._folded.fills.select("id", "book", "state", "match_id").join(keys, on="book", how="left")
        return [
            line | {"state": states.NAMES[line["state"]], "valid_time": from_us(line["valid_us"]).isoformat()}
            for line in self._tables[ChildFill].drop("key").join(placed, on="id").sort("id").to_dicts()
        ]


def books_of(rows, settings=None):
    engine = InMemory(settings)
    engine.load(rows)
    book_set = engine.book_set()
    return list(book_set.books(book_set.heads["book"]))


def story(**rows_by_kind):
    """Takes the rows that `tests.books.reconcile` does, and gives each exception's class, causes and exec ids."""
    engine = InMemory()
    engine.load((kind, row) for kind, rows in rows_by_kind.items() for row in rows)
    return sorted(
        " ".join([each["class"], *each["causes"], *each["firm_exec_ids"], *each["exchange_exec_ids"]])
        for each in engine.export("exceptions")
    )


def _reports(fills):
    days = (
        fills.filter(action="new")
        .group_by("venue", "source_side", "source", "received_us", day=pl.col("valid_us") // DAY_US)
        .agg(first_us=pl.col("valid_us").min(), last_us=pl.col("valid_us").max())
    )
    return [ReportedSpan(**row, live=False) for row in days.drop("day").to_dicts()]


def _delivered(fills):
    return [
        each
        for (received_us,), rows in fills.filter("no_order_ids").group_by("received_us")
        for each in restating.delivered(
            restating.days(restating.outline(rows)).with_columns(is_clearer=pl.col("venue") == "clearing"), received_us
        )
    ]


def _exception_line(finding):
    worth = finding.worth
    return {
        "class": finding.kind,
        "status": "open",
        **{name: getattr(finding, name) for name in ("causes", "venue", "key", "client_order_id", "side", "account")},
        "firm_exec_ids": [fill.exec_id for fill in finding.fills if fill.firm and fill.exec_id],
        "exchange_exec_ids": [fill.exec_id for fill in finding.fills if not fill.firm and fill.exec_id],
        "symbol": worth.symbol,
        "qty": plain(worth.qty),
        "value": plain(worth.value),
        "risk_delta": {"position": plain(worth.position), "cash": plain(worth.cash)},
    }
