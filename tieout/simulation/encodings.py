"""Right fills that the venue writes in its own way. Each is an exception until a setting says how to read it."""

import dataclasses
from decimal import Decimal

from tieout.simulation import shapes
from tieout.simulation.breaks import Plant
from tieout.simulation.desk import Desk
from tieout.simulation.market import BONDS, CME, CRYPTO, LONDON, OPTIONS, VENUES
from tieout.simulation.ticket import Fill, Ticket
from tieout.simulation.truth import Case, missing_pair

HOUR_US = 3_600_000_000
UNITS_PER_CONTRACT = 100
FEE_RATE = Decimal("0.001")


def _exchange_fills(ticket: Ticket) -> list[Fill]:
    return [shapes.one_to_one(ticket).exchange[0] for _ in range(ticket.random.choice((1, 1, 2, 4)))]


def _recoverable(ticket: Ticket, *causes: str) -> list[Case]:
    return [Case([missing_pair(ticket, ticket.fills, *causes)], "suggest-match", ticket.client_order_id)]


def symbol_spelling(desk: Desk) -> list[Case]:
    ticket = desk.open([venue for venue in VENUES if venue not in (OPTIONS, BONDS)], unique_ids=True)
    for fill in _exchange_fills(ticket):
        fill.symbol = ticket.instrument.other_spelling
    return _recoverable(ticket, "instrument")


def pence(desk: Desk) -> list[Case]:
    """Prices in pence, on rows that say pounds."""
    ticket = desk.open([LONDON])
    for fill in _exchange_fills(ticket):
        fill.price = fill.price.scaleb(2)
    return _recoverable(ticket, "price")


def contracts(desk: Desk) -> list[Case]:
    """Two orders in a swap that the venue always counts in contracts, since one alone might be a slipped zero."""
    swap = dataclasses.replace(CRYPTO.instruments[-1], symbol="XRP-USDT-SWAP", lot=Decimal(UNITS_PER_CONTRACT))
    tickets = [desk.open([CRYPTO], instrument=swap) for _ in range(2)]
    for ticket in tickets:
        for fill in _exchange_fills(ticket):
            fill.qty /= UNITS_PER_CONTRACT
    return [case for ticket in tickets for case in _recoverable(ticket, "quantity")]


def hour_shift(desk: Desk) -> list[Case]:
    """Local time written as if it were UTC."""
    ticket = desk.open()
    for fill in _exchange_fills(ticket):
        fill.at_us += HOUR_US * (2 if ticket.venue.utc_offset_hours else 1)
    return _recoverable(ticket, "time")


def rounded_average(desk: Desk) -> list[Case]:
    ticket = desk.open()
    size, executions = ticket.draw_qty(), []
    # The last leg is a tick away and weighs thirds or sevenths, so the average is never a round price.
    weights = desk.random.choice(((1, 2), (1, 1, 1), (3, 4), (2, 3, 2)))
    for number, weight in enumerate(weights, 1):
        ticket.pause()
        price = ticket.move_price() if number == len(weights) else ticket.price
        executions.append((ticket.record("firm", ticket.authorise(size * weight), price).qty, price))
    summary = shapes.summarise(ticket, "exchange", executions)
    summary.price = summary.price.quantize(ticket.instrument.tick)
    return _recoverable(ticket, "price")


def fee_from_quantity(desk: Desk) -> list[Case]:
    ticket = desk.open([CRYPTO])
    ticket.side = "buy"
    for fill in _exchange_fills(ticket):
        fee = fill.qty * FEE_RATE
        fill.qty, fill.fee, fill.fee_currency = fill.qty - fee, f"{fee:f}", fill.symbol.partition("-")[0]
    return _recoverable(ticket, "quantity")


def spread_legs(desk: Desk) -> list[Case]:
    """The firm books a calendar spread, and the venue its two legs."""
    near, far = desk.random.choice((CME.instruments[:2], CME.instruments[2:]))
    ticket = desk.open([CME], instrument=near, unique_ids=True)
    ticket.instrument = dataclasses.replace(near, symbol=f"{near.symbol}-{far.symbol}")
    ticket.pause()
    qty, far_price = ticket.draw_qty(), ticket.price + far.price - near.price
    # A CSV file cannot mark a leg, so the order has room for both.
    ticket.authorise(2 * qty)
    ticket.record("firm", qty, ticket.price - far_price)
    ticket.record("exchange", qty, ticket.price).symbol = near.symbol
    far_leg = ticket.record("exchange", qty, far_price)
    far_leg.symbol, far_leg.side = far.symbol, "sell" if ticket.side == "buy" else "buy"
    return _recoverable(ticket)


ENCODINGS: tuple[Plant, ...] = (
    symbol_spelling,
    pence,
    contracts,
    hour_shift,
    rounded_average,
    fee_from_quantity,
    spread_legs,
)
