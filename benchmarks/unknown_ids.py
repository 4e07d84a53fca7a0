"""Orders in one symbol and ten minutes, whose venue names each by an id that the firm never learnt."""

from collections.abc import Iterator
from pathlib import Path
from random import Random

from tieout.simulation.rows import COLUMNS, Kind, Row, timestamp, write_rows
from tieout.simulation.scenario import Scenario

SPAN_US = 600_000_000


def write(folder: Path, seed: int, orders: int) -> None:
    write_rows(folder, sorted(_rows(Random(seed), orders)))


def _rows(random: Random, orders: int) -> Iterator[Row]:
    for number in range(orders):
        at_us = Scenario().opens_us + SPAN_US * number // orders
        terms = {"side": random.choice(("buy", "sell")), "qty": str(100 * random.randint(1, 9))}
        fill = terms | {"price": f"{50 + random.randint(-50, 50) / 100:.2f}"}
        yield _row("orders", at_us, terms | {"client_order_id": f"C{number}"})
        yield _row("firm", at_us + 5_000, fill | {"client_order_id": f"C{number}", "exec_id": f"F{number}"})
        venue_id = f"{random.getrandbits(48):012X}"
        yield _row("exchange", at_us + 6_000, fill | {"venue_order_id": venue_id, "exec_id": f"E{number}"})


def _row(kind: Kind, at_us: int, cells: dict[str, str]) -> Row:
    cells = {"venue": "XNYS", "symbol": "ACME", "currency": "USD", "time": timestamp(at_us), **cells}
    return Row(at_us, kind, tuple(cells.get(column, "") for column in COLUMNS[kind]))
