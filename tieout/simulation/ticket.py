"""One simulated order, and both sides' records of it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from random import Random
from typing import Literal

from tieout.simulation.clocks import VenueClock
from tieout.simulation.ids import Ids
from tieout.simulation.market import MULTIPLIERS, Instrument, Link, Venue
from tieout.simulation.rows import Row, timestamp

SourceSide = Literal["firm", "exchange"]

MEAN_PAUSE_US = 2_000_000
LATE_ACKNOWLEDGEMENT_SHARE = 0.3


@dataclass(slots=True)
class Fill:
    source_side: SourceSide
    exec_id: str
    client_order_id: str
    venue_order_id: str
    symbol: str
    side: str
    qty: Decimal
    price: Decimal
    at_us: int
    currency: str
    fee: str = ""
    fee_currency: str = ""
    action: str = ""
    ref_exec_id: str = ""
    delay_us: int = 0
    account: str = ""  # If not its order's.
    overcharge: Decimal = Decimal(0)
    settles_late_by: timedelta = timedelta(0)

    @property
    def lead(self) -> Decimal:
        """What it adds to the firm's running quantity, less the exchange's."""
        return self.qty if self.source_side == "firm" else -self.qty


@dataclass(slots=True)
class Version:
    client_order_id: str
    orig_client_order_id: str
    venue_order_id: str
    at_us: int
    qty: Decimal
    status: str = "accepted"


@dataclass(kw_only=True)
class Ticket:
    """An order in the making. `pause` leaves a gap that no group can span, so each step stands alone."""

    venue: Venue
    instrument: Instrument
    side: str
    account: str
    price: Decimal
    usual_lots: int
    now_us: int
    unique_ids: bool
    day: date
    clock: VenueClock
    ids: Ids
    random: Random
    registered: bool = True
    versions: list[Version] = field(default_factory=list)
    fills: list[Fill] = field(default_factory=list)
    _authorised: Decimal = Decimal(0)

    def __post_init__(self) -> None:
        self.versions.append(Version(self._client_id(), "", self._venue_id(), self.now_us, Decimal(0)))

    @property
    def client_order_id(self) -> str:
        return self.versions[0].client_order_id

    def pause(self) -> None:
        self.now_us += 4 * self.clock.widest_window_us + int(self.random.expovariate(1 / MEAN_PAUSE_US))

    def move_price(self) -> Decimal:
        """Prices move one way within an order, so that no two of its steps can be taken for each other."""
        self.price += self.instrument.tick if self.side == "buy" else -self.instrument.tick
        return self.price

    def draw_qty(self) -> Decimal:
        """Half of all fills have the order's usual size, as an algorithm's slices do."""
        draw = self.random.random()
        return self.instrument.lot * (self.usual_lots if draw < 0.5 else int(self.usual_lots * (draw - 0.5) * 4) + 1)

    def authorise(self, qty: Decimal) -> Decimal:
        """Makes room for `qty` in the version now in force."""
        self._authorised += qty
        self.versions[-1].qty = self._authorised
        return qty

    def record(self, source_side: SourceSide, qty: Decimal, price: Decimal) -> Fill:
        """One side's record of an execution at this moment, by that side's clock and with its ids."""
        version, link = self.versions[-1], self.venue.link
        if source_side == "firm":
            series, at_us = "F", self.now_us
            client_id, venue_id = version.client_order_id, version.venue_order_id if link is Link.TAUGHT else ""
        else:
            series, at_us = "E", self.clock.reading_us(self.now_us)
            client_id = version.client_order_id if link in (Link.ECHOED, Link.BOTH) else ""
            venue_id = "" if link is Link.ECHOED else version.venue_order_id
        exec_id = self.ids.issue(self.venue.name, series, unique=self.unique_ids)
        symbol, currency = self.instrument.symbol, self.venue.currency
        fill = Fill(source_side, exec_id, client_id, venue_id, symbol, self.side, qty, price, at_us, currency)
        self.fills.append(fill)
        return fill

    def lose(self, fills: list[Fill]) -> None:
        lost = set(map(id, fills))
        self.fills = [fill for fill in self.fills if id(fill) not in lost]

    def replace(self) -> None:
        self.pause()
        last = self.versions[-1]
        renumbered = self.venue.link is Link.ACKNOWLEDGED and self.random.random() < 0.5
        venue_id = self._venue_id() if renumbered else last.venue_order_id
        self.versions.append(Version(self._client_id(), last.client_order_id, venue_id, self.now_us, self._authorised))

    def leave_unfilled(self) -> None:
        """The version in force asked for more than it got, so the next may be a reduction."""
        self.versions[-1].qty = self._authorised + self.draw_qty() * self.random.randint(1, 4)

    def end(self, status: str) -> None:
        self.pause()
        last = self.versions[-1]
        ids = (self._client_id(), last.client_order_id) if status == "cancelled" else (last.client_order_id, "")
        self.versions.append(Version(*ids, last.venue_order_id, self.now_us, last.qty, status))

    def rows(self) -> Iterator[Row]:
        if self.registered:
            for version in self.versions:
                yield from self._version_rows(version)
        venue = self.venue
        for fill in self.fills:
            if fill.source_side == "firm":
                time, multiplier = timestamp(fill.at_us), None
            else:
                time = timestamp(fill.at_us, venue.resolution_us, venue.utc_offset_hours)
                multiplier = MULTIPLIERS.get(fill.symbol) if venue.states_multiplier else None
            ids = (venue.name, fill.exec_id, fill.client_order_id, fill.venue_order_id)
            terms = (fill.symbol, fill.side, f"{fill.qty:f}", f"{fill.price:f}", time, fill.currency)
            charges = (fill.account or self.account, fill.fee or self._fee(fill), fill.fee_currency)
            extras = (fill.action, fill.ref_exec_id, str(multiplier or ""), self._settle_date(fill))
            yield Row(fill.at_us + fill.delay_us, fill.source_side, ids + terms + charges + extras)

    def _fee(self, fill: Fill) -> str:
        rate = self.venue.fee_per_unit
        return "" if rate is None else f"{fill.qty * rate + fill.overcharge:f}"

    def _settle_date(self, fill: Fill) -> str:
        days = self.venue.settles_after_days
        return "" if days is None else str(self.day + timedelta(days) + fill.settles_late_by)

    def _version_rows(self, version: Version) -> Iterator[Row]:
        if self.venue.link is not Link.ACKNOWLEDGED or version.status != "accepted":
            yield self._order_row(version, version.at_us, "")
        elif self.random.random() < LATE_ACKNOWLEDGEMENT_SHARE:
            yield self._order_row(version, version.at_us, "")
            acknowledged_us = version.at_us + self.random.randint(200, 1_500_000)
            yield self._order_row(version, acknowledged_us, version.venue_order_id)
        else:
            yield self._order_row(version, version.at_us, version.venue_order_id)

    def _order_row(self, version: Version, at_us: int, venue_id: str) -> Row:
        ids = (self.venue.name, version.client_order_id, version.orig_client_order_id, venue_id)
        terms = (self.instrument.symbol, self.side, f"{version.qty:f}", timestamp(at_us), self.venue.currency)
        return Row(at_us, "orders", (*ids, *terms, self.account, version.status))

    def _client_id(self) -> str:
        return self.ids.issue(self.venue.name, "C", unique=self.unique_ids)

    def _venue_id(self) -> str:
        # An id that only fills teach cannot restart: its first fill's two ids would name different orders.
        unique = self.unique_ids or self.venue.link is not Link.ACKNOWLEDGED
        return self.ids.issue(self.venue.name, "V", unique=unique)
