"""A harder day's orders: five of the venues add up executions, each in its own way."""

from collections import defaultdict
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

from tieout.simulation import shapes
from tieout.simulation.breaks import begin, broken
from tieout.simulation.desk import Desk
from tieout.simulation.market import CME, CRYPTO, LONDON, TOKYO, XETRA
from tieout.simulation.ticket import Fill, SourceSide, Ticket
from tieout.simulation.truth import Case

SWEEP_SHARE = 0.35  # Of executions that follow the one before within microseconds.
MOST_EXECUTIONS = 400
AVERAGE_UNIT = Decimal("1e-8")


class Execution(NamedTuple):
    at_us: int
    qty: Decimal
    price: Decimal


Lines = list[list[Execution]]
Style = Callable[[Ticket, list[Execution]], Lines]


def by_execution(ticket: Ticket, executions: list[Execution]) -> Lines:
    return [[execution] for execution in executions]


def by_run(ticket: Ticket, executions: list[Execution]) -> Lines:
    lines: Lines = []
    for execution in executions:
        if not lines or ticket.random.random() < 0.35:
            lines.append([])
        lines[-1].append(execution)
    return lines


def by_price(ticket: Ticket, executions: list[Execution]) -> Lines:
    lines = defaultdict(list)
    for execution in executions:
        lines[execution.price].append(execution)
    return list(lines.values())


def by_order(ticket: Ticket, executions: list[Execution]) -> Lines:
    return [executions]


# How the firm writes an order's executions at each venue, and how the venue does.
STYLES: dict[str, tuple[Style, Style]] = {
    LONDON.name: (by_execution, by_run),
    XETRA.name: (by_execution, by_price),
    TOKYO.name: (by_execution, by_order),
    CME.name: (by_run, by_execution),
    CRYPTO.name: (by_run, by_run),
}


def clean_order(ticket: Ticket) -> None:
    if ticket.venue.name not in STYLES:
        shapes.clean_order(ticket)
        return
    executions = _executions(ticket, min(int(4 * ticket.random.paretovariate(1.8)) - 3, MOST_EXECUTIONS))
    ended_us = ticket.now_us
    ours, theirs = (style(ticket, executions) for style in STYLES[ticket.venue.name])
    if max(len(ours), len(theirs)) < len(executions) and _look_like_late_twins(ours, theirs):
        ours = by_execution(ticket, executions)
    for line in ours:
        _write(ticket, "firm", line)
    for line in theirs:
        _write(ticket, "exchange", line)
    ticket.now_us = ended_us
    if ticket.random.random() < 0.15:
        ticket.leave_unfilled()
        ticket.end("cancelled")


def _look_like_late_twins(ours: Lines, theirs: Lines) -> bool:
    """Whether two different lines have one size, where neither is whole in the other record. No rule could clear it."""
    ours_only, theirs_only = (
        {sum(execution.qty for execution in line) for line in lines if line not in others}
        for lines, others in ((ours, theirs), (theirs, ours))
    )
    return not ours_only.isdisjoint(theirs_only)


def _executions(ticket: Ticket, count: int) -> list[Execution]:
    """Sizes repeat and prices come back, so that chance groups are possible."""
    random, executions = ticket.random, list[Execution]()
    for _ in range(count):
        if executions and random.random() < SWEEP_SHARE:
            ticket.now_us += random.randint(1, 40)
        else:
            ticket.pause()
        ticket.price += ticket.instrument.tick * random.choice((-1, 0, 0, 1))
        executions.append(Execution(ticket.now_us, ticket.authorise(ticket.draw_qty()), ticket.price))
    return executions


def _write(ticket: Ticket, side: SourceSide, line: list[Execution]) -> Fill:
    ticket.now_us = line[-1].at_us
    qty = sum((execution.qty for execution in line), Decimal(0))
    if len({execution.price for execution in line}) == 1:
        return ticket.record(side, qty, line[0].price)
    average = sum((execution.qty * execution.price for execution in line), Decimal(0)) / qty
    return ticket.record(side, qty, average.quantize(AVERAGE_UNIT))


def _summary_with_legs(ticket: Ticket) -> tuple[Fill, list[Fill]]:
    executions = []
    for _ in range(ticket.random.randint(3, 7)):
        ticket.pause()
        executions.append(Execution(ticket.now_us, ticket.authorise(ticket.draw_qty()), ticket.move_price()))
    legs = [_write(ticket, "firm", [execution]) for execution in executions]
    return _write(ticket, "exchange", executions), legs


def wrong_average(desk: Desk) -> list[Case]:
    ticket = begin(desk)
    summary, legs = _summary_with_legs(ticket)
    summary.price += ticket.instrument.tick * desk.random.choice((-3, -1, 1, 8))
    return broken(ticket, [*legs, summary], "price")


def lost_leg(desk: Desk) -> list[Case]:
    ticket = begin(desk)
    summary, legs = _summary_with_legs(ticket)
    ticket.lose([legs.pop(desk.random.randrange(len(legs) - 1))])
    return broken(ticket, [*legs, summary], "quantity")


SUMMARY_BREAKS = (wrong_average, lost_leg)
