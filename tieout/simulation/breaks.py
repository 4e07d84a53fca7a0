"""Real errors: somebody's books are wrong. Each sits among correct fills of its own order."""

from collections.abc import Callable, Sequence
from decimal import Decimal

from tieout.simulation import shapes
from tieout.simulation.desk import Desk
from tieout.simulation.market import CME, LONDON, NASDAQ, TOKYO, VENUES, XETRA, Venue
from tieout.simulation.ticket import Fill, Ticket
from tieout.simulation.truth import Case, Expected, missing_pair, over_fill, unknown_key

Plant = Callable[[Desk], list[Case]]

# Here no other fill depends on a firm's fill to teach the venue's order id.
_SELF_IDENTIFYING = (NASDAQ, LONDON, XETRA, TOKYO, CME)


def begin(desk: Desk, venues: Sequence[Venue] = VENUES, *, unique_ids: bool = False) -> Ticket:
    ticket = desk.open(venues, unique_ids=unique_ids)
    shapes.trade(ticket, desk.random.choice((0, 0, 1, 3)))
    return ticket


def carry_on(ticket: Ticket, unpaired: list[Fill]) -> None:
    shortfall = sum((fill.lead for fill in unpaired if not fill.action), Decimal(0))
    shapes.trade(ticket, ticket.random.choice((0, 0, 1, 2, 6)), shortfall)


def broken(ticket: Ticket, unpaired: list[Fill], cause: str) -> list[Case]:
    carry_on(ticket, unpaired)
    return [Case([missing_pair(ticket, unpaired, cause)], "suggest-break", ticket.client_order_id)]


def _over_filled(ticket: Ticket, *exceptions: Expected) -> list[Case]:
    return [Case(list(exceptions), "escalate", ticket.client_order_id)]


def _pair(ticket: Ticket) -> tuple[Fill, Fill]:
    (firm,), (exchange,) = shapes.one_to_one(ticket)
    return firm, exchange


def lost_by_exchange(desk: Desk) -> list[Case]:
    ticket = begin(desk)
    firm, exchange = _pair(ticket)
    ticket.lose([exchange])
    return broken(ticket, [firm], "no-exchange-fill")


def lost_by_firm(desk: Desk) -> list[Case]:
    ticket = begin(desk, _SELF_IDENTIFYING)
    firm, exchange = _pair(ticket)
    ticket.lose([firm])
    return broken(ticket, [exchange], "no-firm-fill")


def many_lost(desk: Desk) -> list[Case]:
    ticket = begin(desk, _SELF_IDENTIFYING)
    pairs = [_pair(ticket) for _ in range(desk.random.randint(3, 30))]
    ticket.lose([firm for firm, _ in pairs])
    return broken(ticket, [exchange for _, exchange in pairs], "no-firm-fill")


def lost_in_burst(desk: Desk) -> list[Case]:
    ticket = begin(desk)
    shapes.burst(ticket)
    lost = ticket.record("firm", ticket.authorise(ticket.draw_qty()), ticket.move_price())
    return broken(ticket, [lost], "no-exchange-fill")


def busted_by_exchange_alone(desk: Desk) -> list[Case]:
    ticket = begin(desk)
    firm, exchange = _pair(ticket)
    shapes.amend(ticket, exchange, "bust", exchange.price)
    return broken(ticket, [firm], "no-exchange-fill")


def wrong_price(desk: Desk) -> list[Case]:
    ticket = begin(desk)
    firm, exchange = _pair(ticket)
    exchange.price += ticket.instrument.tick * desk.random.choice((-40, -5, -1, 1, 2, 10, 300))
    return broken(ticket, [firm, exchange], "price")


def offsetting_prices(desk: Desk) -> list[Case]:
    """The order's totals agree, and both fills are wrong."""
    ticket = begin(desk)
    # With an error of one tick, the two fills could as well have swapped times.
    qty, error, fills = ticket.draw_qty(), ticket.instrument.tick * desk.random.randint(2, 9), []
    for sign in (1, -1):
        ticket.pause()
        (firm,), (exchange,) = shapes.execute(ticket, ticket.authorise(qty), ticket.move_price())
        exchange.price += sign * error
        fills += [firm, exchange]
    return broken(ticket, fills, "price")


def wrong_quantity(desk: Desk) -> list[Case]:
    ticket = begin(desk)
    firm, exchange = _pair(ticket)
    wrong = desk.random.choice((firm, exchange))
    # An error of under half the fill cannot be taken for a contract size.
    lots = desk.random.randint(1, max(1, int(wrong.qty / ticket.instrument.lot) // 2))
    wrong.qty += ticket.authorise(ticket.instrument.lot * lots)
    return broken(ticket, [firm, exchange], "quantity")


def wrong_time(desk: Desk) -> list[Case]:
    ticket = begin(desk)
    firm, exchange = _pair(ticket)
    late_us = 2 * ticket.clock.widest_window_us + desk.random.choice((0, 1_000_000, 95_000_000))
    desk.random.choice((firm, exchange)).at_us += late_us
    ticket.now_us += late_us
    return broken(ticket, [firm, exchange], "time")


def wrong_side(desk: Desk) -> list[Case]:
    ticket = begin(desk)
    firm, exchange = _pair(ticket)
    exchange.side = "sell" if firm.side == "buy" else "buy"
    return broken(ticket, [firm, exchange], "side")


def wrong_instrument(desk: Desk) -> list[Case]:
    ticket = begin(desk, unique_ids=True)
    firm, exchange = _pair(ticket)
    exchange.symbol = desk.random.choice(
        [each.symbol for each in ticket.venue.instruments if each != ticket.instrument]
    )
    return broken(ticket, [firm, exchange], "instrument")


def wrong_currency(desk: Desk) -> list[Case]:
    ticket = begin(desk)
    firm, exchange = _pair(ticket)
    exchange.currency = "EUR" if firm.currency == "USD" else "USD"
    return broken(ticket, [firm, exchange], "currency")


def conflicting_duplicate(desk: Desk) -> list[Case]:
    ticket = begin(desk)
    _, exchange = _pair(ticket)
    second = ticket.record("exchange", ticket.authorise(exchange.qty), ticket.move_price())
    second.exec_id, second.at_us = exchange.exec_id, exchange.at_us
    return broken(ticket, [second], "conflicting-duplicate")


def orphan_correction(desk: Desk) -> list[Case]:
    ticket = begin(desk)
    _pair(ticket)
    ticket.pause()
    orphan = ticket.record("exchange", ticket.authorise(ticket.draw_qty()), ticket.move_price())
    orphan.action = desk.random.choice(("bust", "correct"))
    orphan.ref_exec_id = desk.ids.issue(ticket.venue.name, "E", unique=True)
    return broken(ticket, [orphan], "orphan-correction")


def unregistered_order(desk: Desk) -> list[Case]:
    """Somebody traded outside the firm's systems."""
    ticket = desk.open(unique_ids=True)
    ticket.registered = False
    pairs = [_pair(ticket) for _ in range(desk.random.choice((1, 1, 2, 12)))]
    ticket.lose([firm for firm, _ in pairs])
    return [Case([unknown_key(ticket, ticket.fills, "unregistered")])]


def anonymous_fill(desk: Desk) -> list[Case]:
    ticket = desk.open(unique_ids=True)
    ticket.registered = False
    ticket.pause()
    fill = ticket.record(desk.random.choice(("firm", "exchange")), ticket.draw_qty(), ticket.price)
    fill.client_order_id = fill.venue_order_id = ""
    return [Case([unknown_key(ticket, [fill], "no-identifier")])]


def crossed_ids(desk: Desk) -> list[Case]:
    """The venue's fill has one order's client id and another's venue id."""
    ticket = desk.open((XETRA, CME), unique_ids=True)
    other = desk.open_twin(ticket)
    other.leave_unfilled()
    firm, exchange = _pair(ticket)
    exchange.client_order_id = other.client_order_id
    exceptions = [unknown_key(ticket, [exchange], "ambiguous"), missing_pair(ticket, [firm], "no-exchange-fill")]
    return [Case(exceptions, "suggest-match", ticket.client_order_id)]


def _fill_beyond_authority(ticket: Ticket) -> shapes.Step:
    ticket.pause()
    return shapes.execute(ticket, ticket.draw_qty(), ticket.move_price())


def _filled_order(desk: Desk) -> Ticket:
    """An order with no room left. It has no bust, since that would make some."""
    ticket = desk.open()
    for _ in range(desk.random.randint(1, 4)):
        _pair(ticket)
    return ticket


def filled_too_much(desk: Desk) -> list[Case]:
    ticket = _filled_order(desk)
    _fill_beyond_authority(ticket)
    return _over_filled(ticket, over_fill(ticket, "trading-system", "exchange"))


def filled_after_cancel(desk: Desk) -> list[Case]:
    ticket = _filled_order(desk)
    ticket.leave_unfilled()
    ticket.end("cancelled")
    _fill_beyond_authority(ticket)
    return _over_filled(ticket, over_fill(ticket, "trading-system", "exchange"))


def filled_before_increase(desk: Desk) -> list[Case]:
    ticket = _filled_order(desk)
    (early,), _ = _fill_beyond_authority(ticket)
    ticket.replace()
    ticket.authorise(early.qty)
    return _over_filled(ticket, over_fill(ticket, "trading-system", "exchange"))


def extra_exchange_fill(desk: Desk) -> list[Case]:
    ticket = _filled_order(desk)
    firm, exchange = _fill_beyond_authority(ticket)
    ticket.lose(firm)
    return _over_filled(ticket, over_fill(ticket, "exchange"), missing_pair(ticket, exchange, "no-firm-fill"))


def extra_firm_fill(desk: Desk) -> list[Case]:
    ticket = _filled_order(desk)
    firm, exchange = _fill_beyond_authority(ticket)
    ticket.lose(exchange)
    return _over_filled(ticket, over_fill(ticket, "trading-system"), missing_pair(ticket, firm, "no-exchange-fill"))


BREAKS: tuple[Plant, ...] = (
    lost_by_exchange,
    lost_by_firm,
    many_lost,
    lost_in_burst,
    busted_by_exchange_alone,
    wrong_price,
    offsetting_prices,
    wrong_quantity,
    wrong_time,
    wrong_side,
    wrong_instrument,
    wrong_currency,
    conflicting_duplicate,
    orphan_correction,
    unregistered_order,
    anonymous_fill,
    crossed_ids,
    filled_too_much,
    filled_after_cancel,
    filled_before_increase,
    extra_exchange_fill,
    extra_firm_fill,
)
