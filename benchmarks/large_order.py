"""One very large order, in the shapes that tempt a matcher to compare every fill with every other."""

from collections.abc import Callable
from operator import attrgetter
from pathlib import Path

from tieout.simulation import shapes
from tieout.simulation.desk import Desk
from tieout.simulation.market import CRYPTO
from tieout.simulation.rows import write_rows
from tieout.simulation.scenario import Scenario
from tieout.simulation.ticket import Ticket

BROKEN_FILLS = 20
Shape = Callable[[Ticket, int], int]


def spaced(ticket: Ticket, fills: int) -> int:
    """Each pair is alone in its window."""
    return _pairs(ticket, fills, gap_us=3 * ticket.clock.widest_window_us)


def dense(ticket: Ticket, fills: int) -> int:
    """Hundreds of like fills share every window, and there is no gap to cut at."""
    return _pairs(ticket, fills, gap_us=200)


def summarised(ticket: Ticket, fills: int) -> int:
    """The venue reports one average for the firm's run, and lacks the firm's last few fills."""
    legs = []
    for _ in range(fills - 1):
        ticket.now_us += 200_000
        price = ticket.price + ticket.instrument.tick * ticket.random.randint(0, 9)
        legs.append((ticket.record("firm", ticket.authorise(ticket.draw_qty()), price).qty, price))
        if len(legs) == fills - 1 - BROKEN_FILLS:
            shapes.summarise(ticket, "exchange", legs)
    return BROKEN_FILLS


def _pairs(ticket: Ticket, fills: int, gap_us: int) -> int:
    exchange_fills = []
    for _ in range(fills // 2):
        ticket.now_us += gap_us
        price = ticket.move_price() if ticket.random.random() < 0.01 else ticket.price
        exchange_fills += shapes.execute(ticket, ticket.authorise(ticket.draw_qty()), price).exchange
    broken = ticket.random.sample(exchange_fills, BROKEN_FILLS)
    lost, mispriced = broken[::2], broken[1::2]
    ticket.lose(lost)
    for fill in mispriced:
        fill.price *= 2
    return len(lost) + 2 * len(mispriced)


def write(folder: Path, shape: Shape, seed: int, fills: int) -> int:
    """Returns how many fills should be left unpaired."""
    desk = Desk(Scenario(seed=seed))
    ticket = desk.open([CRYPTO])
    ticket.pause()
    unpaired = shape(ticket, fills)
    write_rows(folder, sorted(ticket.rows(), key=attrgetter("written_us")))
    return unpaired
