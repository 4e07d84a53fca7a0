"""The ways in which two correct records of the same executions can differ."""

import dataclasses
from collections.abc import Callable
from decimal import Decimal
from itertools import accumulate
from typing import NamedTuple

from tieout.simulation.ticket import Fill, SourceSide, Ticket


class Step(NamedTuple):
    """Fills that tie out with each other and with nothing else."""

    firm: list[Fill]
    exchange: list[Fill]

    @classmethod
    def of(cls, fills: list[Fill]) -> "Step":
        return cls(
            [fill for fill in fills if fill.source_side == "firm"],
            [fill for fill in fills if fill.source_side == "exchange"],
        )


def execute(ticket: Ticket, qty: Decimal, price: Decimal) -> Step:
    return Step([ticket.record("firm", qty, price)], [ticket.record("exchange", qty, price)])


def one_to_one(ticket: Ticket) -> Step:
    ticket.pause()
    return execute(ticket, ticket.authorise(ticket.draw_qty()), ticket.move_price())


def burst(ticket: Ticket) -> Step:
    """A sweep of the book, so quick that the two clocks put it in different orders."""
    ticket.pause()
    first = len(ticket.fills)
    ticket.move_price()
    for _ in range(ticket.random.randint(2, 9)):
        ticket.now_us += ticket.random.randint(0, 40)
        price = ticket.move_price() if ticket.random.random() < 0.4 else ticket.price
        execute(ticket, ticket.authorise(ticket.draw_qty()), price)
    return Step.of(ticket.fills[first:])


def one_to_many(ticket: Ticket) -> Step:
    """One side books an average, at the time of the first leg or the last."""
    detailed, summarising = _pick_sides(ticket)
    ticket.pause()
    started_us, swept = ticket.now_us, ticket.random.random() < 0.5
    legs = [ticket.record(detailed, ticket.authorise(ticket.draw_qty()), ticket.move_price())]
    for _ in range(ticket.random.randint(1, 6)):
        if swept:
            ticket.now_us += ticket.random.randint(1, 40)
        else:
            ticket.pause()
        legs.append(ticket.record(detailed, ticket.authorise(ticket.draw_qty()), ticket.move_price()))
    ended_us = ticket.now_us
    ticket.now_us = ticket.random.choice((started_us, ended_us, ended_us))
    summary = summarise(ticket, summarising, [(leg.qty, leg.price) for leg in legs])
    ticket.now_us = ended_us
    return Step.of([*legs, summary])


def one_line_per_price(ticket: Ticket) -> Step:
    """The legs alternate between two prices, and the other side adds up each price."""
    detailed, summarising = _pick_sides(ticket)
    first, rounds = len(ticket.fills), ticket.random.randint(2, 3)
    totals = {ticket.move_price(): Decimal(0), ticket.move_price(): Decimal(0)}
    for round_number in range(1, rounds + 1):
        for price in totals:
            ticket.pause()
            totals[price] += ticket.record(detailed, ticket.authorise(ticket.draw_qty()), price).qty
            if round_number == rounds:
                ticket.record(summarising, totals[price], price)
    return Step.of(ticket.fills[first:])


def many_to_many(ticket: Ticket) -> Step:
    """Each side adds up the same executions in its own batches, which end together only at the last."""
    sides = _pick_sides(ticket)
    first, count = len(ticket.fills), ticket.random.randint(3, 5)
    unreported: dict[SourceSide, list[tuple[Decimal, Decimal]]] = {side: [] for side in sides}
    for number in range(count):
        ticket.pause()
        execution = (ticket.authorise(ticket.draw_qty()), ticket.move_price())
        for turn, side in enumerate(sides):
            unreported[side].append(execution)
            if number % 2 == turn or number == count - 1:
                summarise(ticket, side, unreported[side])
                unreported[side] = []
    return Step.of(ticket.fills[first:])


def repeated(ticket: Ticket) -> Step:
    step = one_to_one(ticket)
    (fill,) = ticket.random.choice(step)
    ticket.fills.append(dataclasses.replace(fill, delay_us=ticket.random.randint(1_000, 30_000_000)))
    return step


def corrected(ticket: Ticket) -> Step:
    """One side reports a wrong price and puts it right, at the first or second attempt."""
    step = one_to_one(ticket)
    (fill,) = ticket.random.choice(step)
    right, tick = fill.price, ticket.instrument.tick
    fill.price += 7 * tick
    if ticket.random.random() < 0.3:
        fill = amend(ticket, fill, "correct", right - 3 * tick)
    amend(ticket, fill, "correct", right)
    return step


def busted(ticket: Ticket) -> Step:
    step = one_to_one(ticket)
    for fill in (*step.firm, *step.exchange):
        amend(ticket, fill, "bust", fill.price)
    return Step([], [])


def amend(ticket: Ticket, target: Fill, action: str, price: Decimal) -> Fill:
    event = ticket.record(target.source_side, target.qty, price)
    event.action, event.ref_exec_id = action, target.exec_id
    event.at_us = target.at_us + ticket.random.randint(2_000_000, 600_000_000)
    return event


def summarise(ticket: Ticket, side: SourceSide, executions: list[tuple[Decimal, Decimal]]) -> Fill:
    total = sum((qty for qty, _ in executions), Decimal(0))
    average = sum((qty * price for qty, price in executions), Decimal(0)) / total
    return ticket.record(side, total, average.quantize(ticket.instrument.tick.scaleb(-4)))


def _pick_sides(ticket: Ticket) -> tuple[SourceSide, SourceSide]:
    return ("firm", "exchange") if ticket.random.random() < 0.6 else ("exchange", "firm")


_SHARES: dict[Callable[[Ticket], Step], float] = {
    one_to_one: 90,
    burst: 4,
    one_to_many: 3,
    one_line_per_price: 0.5,
    many_to_many: 0.6,
    repeated: 1,
    corrected: 0.6,
    busted: 0.3,
}
_SHAPES, _CUMULATIVE_SHARES = list(_SHARES), list(accumulate(_SHARES.values()))


def trade(ticket: Ticket, steps: int, lead: Decimal = Decimal(0)) -> None:
    """Adds correct executions of any shape, with a replace before some. `lead` is what an earlier fault left."""
    for shape in ticket.random.choices(_SHAPES, cum_weights=_CUMULATIVE_SHARES, k=steps):
        if ticket.fills and ticket.random.random() < 0.08:
            ticket.leave_unfilled()
            ticket.replace()
        step = shape(ticket)
        if lead and shape in (one_to_many, one_line_per_price, many_to_many):
            # If the running quantities met by chance inside this group, the rules would cut it in two.
            fills = sorted(step.firm + step.exchange, key=lambda fill: fill.at_us)
            if -lead in accumulate(fill.lead for fill in fills):
                ticket.lose(fills)


def clean_order(ticket: Ticket) -> None:
    """Most orders have a few fills, some have hundreds, and some have none."""
    draw = ticket.random.random()
    if draw < 0.01:
        ticket.leave_unfilled()
        ticket.versions[0].status = "rejected"
        return
    if draw > 0.06:
        trade(ticket, min(int(2 * ticket.random.paretovariate(1.6)) - 1, 400))
    if draw < 0.2:
        ticket.leave_unfilled()
        ticket.end("expired" if draw > 0.17 else "cancelled")
