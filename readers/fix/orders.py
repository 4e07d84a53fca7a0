"""Follows each order through a firm's FIX log, and writes its history as order rows."""

from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import NamedTuple

import polars as pl

from journal.domain.time import DAY_US
from readers import schemas
from readers.columns import BAD_MULTIPLIER
from readers.fix.trades import damage
from readers.fix.wire import tag
from readers.spec import Spec
from readers.specs import ORDERS
from readers.values.numbers import is_negative, is_zero

REQUESTS = {"D": "new", "AB": "new", "G": "replace", "AC": "replace", "F": "cancel"}
ENDS = {"4": "cancelled", "8": "rejected", "C": "expired"}
# Lists, crosses and their changes hold several orders in one message.
UNREAD = ["E", "s", "t"]
# A report need not repeat what its order said.
EVENTS = Spec(
    "orders",
    tuple(replace(column, may_be_empty=column.name not in ("venue", "time")) for column in ORDERS.columns),
    checks=((is_negative(pl.col("qty")), "qty is negative"), BAD_MULTIPLIER),
)


class Row(NamedTuple):
    line: int
    venue: str
    client_order_id: str | None
    orig_client_order_id: str | None
    venue_order_id: str | None
    key: str | None
    symbol: str | None
    side: str | None
    qty: str | None
    valid_us: int
    resolution_us: int
    status: str
    currency: str | None
    account: str | None
    instrument_type: str | None
    multiplier: str | None
    expiry: str | None
    strike: str | None
    put_call: str | None
    isin: str | None
    cusip: str | None
    sedol: str | None
    session: str | None


def event_columns(found: pl.DataFrame) -> pl.DataFrame:
    """The messages that may say something of an order, each with its `event`."""
    kind = tag(150).fill_null(tag(39))
    is_report = (tag(35) == "8") & damage().is_null() & tag(442).ne_missing("2")
    event = (
        pl.when(tag(35).is_in([*REQUESTS, *UNREAD]))
        .then(tag(35).replace(REQUESTS))
        # The refusal of a repeated id says nothing of the order that first used it.
        .when(~is_report | pl.col("action").is_in(["bust", "correct", "unknown"]) | (tag(103) == "6"))
        .then(None)
        .when(pl.col("action") == "new")
        .then(pl.lit("fill"))
        .when((tag(20) == "3") | kind.is_in(["I", "6", "E"]))
        .then(None)
        .otherwise(kind.replace_strict(ENDS | {"5": "replaced", "D": "replaced"}, default="report"))
    )
    return (
        found.with_columns(event=event)
        .drop_nulls("event")
        .with_columns(
            orig_client_order_id=pl.when(~tag(41).is_in(["0", "NONE"]), tag(41).ne_missing(tag(11))).then(tag(41)),
            qty=pl.when(~is_zero(tag(38))).then(tag(38)),
            fault=damage().fill_null(
                pl.when(tag(35).is_in(UNREAD))
                .then(pl.lit("Tieout does not read order lists or crosses"))
                .when(
                    tag(35) != "8",
                    pl.any_horizontal(
                        tag(11).is_null(), (pl.col("event") == "new") & (pl.col("symbol").is_null() | tag(54).is_null())
                    ),
                )
                .then(pl.lit("the order lacks its id, symbol or side (tags 11, 55, 54)"))
            ),
        )
    )


@dataclass
class OrderBook:
    """What the log has said so far. Ids are scoped by the firm's own CompID, as FIX scopes them."""

    versions: dict[tuple[str, str | None], Row] = field(default_factory=dict)
    # A quote may use one id for both of its sides.
    sides: dict[tuple[str, str | None, str | None], Row] = field(default_factory=dict)
    by_venue_id: dict[str | None, Row] = field(default_factory=dict)
    requests: dict[tuple[str, str | None], Row] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)

    def follow(self, events: pl.DataFrame) -> pl.DataFrame:
        """`events` has the order columns, with `event`."""
        ids = [*map(pl.col, ("session", "client_order_id", "venue_order_id", "symbol")), pl.col("valid_us") // DAY_US]
        is_fill = pl.col("event") == "fill"
        # A report may be logged after a fill that it preceded, so an order is as old as its earliest trace.
        events = events.with_columns(earliest_us=pl.col("valid_us").min().over(ids)).filter(
            ~is_fill | pl.struct(*ids).is_first_distinct()
        )
        self.rows = []
        for *values, event, earliest_us in events.select(*Row._fields, "event", "earliest_us").rows():
            row = Row(*values)
            session = row.session or ""
            if event == "new":
                self._sent(session, row)
            elif event in ("replace", "cancel"):
                self.requests[session, row.client_order_id] = row
            elif row.client_order_id or row.venue_order_id:
                self._reported(session, row, event, earliest_us)
        return pl.DataFrame(self.rows, schema=schemas.ORDERS, orient="row")

    def _write(self, session: str, row: Row) -> Row:
        self.rows.append(row)
        if row.client_order_id:
            self.versions[session, row.client_order_id] = self.sides[session, row.client_order_id, row.side] = row
        if row.venue_order_id:
            self.by_venue_id[row.venue_order_id] = row
        return row

    def _version(self, session: str, client_order_id: str | None, side: str | None) -> Row | None:
        latest, of_side = (
            self.versions.get((session, client_order_id)),
            self.sides.get((session, client_order_id, side)),
        )
        return of_side if latest and of_side and _same_day(latest, of_side) else latest

    def _sent(self, session: str, row: Row) -> None:
        known = self._version(session, row.client_order_id, row.side)
        self.requests.pop((session, row.client_order_id), None)
        is_resend = known and known.status == "accepted" and _same_day(known, row) and _terms(known) == _terms(row)
        if not is_resend:
            self._write(session, row._replace(orig_client_order_id=None))

    def _reported(self, session: str, row: Row, event: str, earliest_us: int) -> None:
        request = self.requests.get((session, row.client_order_id))
        orig_id = row.orig_client_order_id or (request.orig_client_order_id if request else None)
        own = self._version(session, row.client_order_id, row.side)
        if own and _is_another_order(own, row, event):
            own = None
        known = own or self._version(session, orig_id, row.side)
        if not known and (same := self.by_venue_id.get(row.venue_order_id)) and not _is_another_order(same, row, event):
            known = same if same.symbol == (row.symbol or same.symbol) else None
        if event == "rejected" and orig_id and not own:
            return  # It is the replace or cancel that was rejected.
        if not known:
            if not (row.symbol and row.side):
                return
            first = row._replace(orig_client_order_id=orig_id, valid_us=earliest_us)
            known = own = first if event == "rejected" else self._write(session, first)
        if event in ENDS.values():
            if known.status != event:
                self._write(session, _successor(known, row)._replace(status=event, qty=known.qty))
        elif event == "replaced":
            self._replaced(session, known, row, request)
        elif own and row.venue_order_id not in (None, own.venue_order_id) and own.status == "accepted":
            # An acknowledgement is dated as its order, so that no fill can fall between the two.
            self._write(session, own._replace(line=row.line, venue_order_id=row.venue_order_id))
        elif not own and not request and row.client_order_id and known.status == "accepted":
            # A drop copy may show a replace only by the new id on a later report.
            self._replaced(session, known, row._replace(valid_us=earliest_us), None)

    def _replaced(self, session: str, known: Row, row: Row, request: Row | None) -> None:
        version = _successor(known, row)._replace(qty=row.qty or (request.qty if request else None) or known.qty)
        if _terms(version) == _terms(known) and version.venue_order_id == known.venue_order_id:
            return
        if request and version.qty and known.qty and Decimal(version.qty) > Decimal(known.qty):
            # The venue may fill an increase before it says that it has accepted it.
            version = version._replace(valid_us=max(known.valid_us, min(version.valid_us, request.valid_us)))
        self._write(session, version)


def _terms(row: Row) -> tuple[object, ...]:
    return row.client_order_id, row.symbol, row.side, row.qty and Decimal(row.qty)


def _same_day(one: Row, other: Row) -> bool:
    return one.valid_us // DAY_US == other.valid_us // DAY_US


def _is_another_order(known: Row, row: Row, event: str) -> bool:
    """Whether a report's id was last used for an order that it cannot be about."""
    if not known.venue_order_id or event == "replaced":
        return False
    differs = (row.symbol or known.symbol, row.side or known.side) != (known.symbol, known.side)
    renumbered = row.venue_order_id not in (None, known.venue_order_id)
    return (differs and renumbered) or (not _same_day(known, row) and (differs or renumbered))


def _successor(known: Row, row: Row) -> Row:
    has_new_id = row.client_order_id not in (None, known.client_order_id)
    return known._replace(
        line=row.line,
        client_order_id=row.client_order_id or known.client_order_id,
        orig_client_order_id=known.client_order_id if has_new_id else known.orig_client_order_id,
        venue_order_id=row.venue_order_id or known.venue_order_id,
        valid_us=max(row.valid_us, known.valid_us),
        resolution_us=row.resolution_us,
        status="accepted",
    )
