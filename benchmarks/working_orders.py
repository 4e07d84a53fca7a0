"""Live orders that work for a long time: how soon the API shows an over-fill, and what an order's length costs."""

import http.client
import json
import os
import statistics
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from queue import Queue
from random import Random
from urllib.parse import urlsplit

from benchmarks.harness import Home, add_seed, scratch_home, timed
from benchmarks.service import SIDE_OF, Batch, Sender, Service, running
from tieout.management.arguments import positive
from tieout.simulation.rows import Kind, timestamp

VENUE = "XNYS"
SIDES: tuple[Kind, Kind] = ("firm", "exchange")
ORDER_SIZE = 10**8
POLL_SECONDS = 0.002
NEW, BROKEN, REPLACED = "new", ", of which one is a break", ", just after a replace"
LONG_ORDERS = ("", BROKEN, REPLACED)
Record = dict[str, str]

_ISSUE_READER = """
from access.domain.roles import COMMAND_LINE
from access.operations import accounts, tokens
accounts.create_account(COMMAND_LINE, "reader", "operator")
print(tokens.issue_token(COMMAND_LINE, "reader", "personal", username="reader")[1])
"""


class Desk:
    """Makes rows. There are no clock samples, so the window is 150 ms and a busy order never pauses for that long."""

    _numbers = count(1)  # Shared, since a venue uses an exec id once a day.

    def __init__(self, seed: int) -> None:
        self._random = Random(seed)
        self.now_us = time.time_ns() // 1000

    def order(self) -> Record:
        terms = {"symbol": "ACME", "side": "buy", "currency": "USD", "qty": str(ORDER_SIZE)}
        return {"client_order_id": f"C{next(self._numbers)}", "time": timestamp(self.now_us - 10**6), **terms}

    def execute(self, order: Record, gap_us: int, qty: int | None = None) -> tuple[Record, Record]:
        """The firm's record of a fill and the exchange's, whose clock is a little off."""
        random, number = self._random, next(self._numbers)
        self.now_us += gap_us
        fill = order | {"qty": str(qty or random.choice((100, 100, 200, random.randint(1, 500))))}
        fill["price"] = f"{50 + random.randint(-20, 20) / 100:.2f}"
        return (
            fill | {"exec_id": f"F{number}", "time": timestamp(self.now_us)},
            fill | {"exec_id": f"E{number}", "time": timestamp(self.now_us + random.randint(-2000, 2000))},
        )


def batch(kind: Kind, records: list[Record]) -> Batch:
    return Batch(VENUE, kind, len(records), json.dumps(records).encode())


def over_fill_seconds(home: Home, service: Service, options: Namespace) -> tuple[list[float], float]:
    """For each over-fill, from its acknowledgement until the API lists it; and how far behind the sender fell.

    The longest working order is over-filled by the exchange, and a new order takes its place.
    """
    desk, sender = Desk(options.seed), Sender(service)
    token = home.tieout("shell", "--no-imports", "-c", _ISSUE_READER).output.strip()
    orders = [desk.order() for _ in range(options.orders + options.over_fills)]
    sender.send(batch("orders", orders))
    tick_seconds, each_tick = options.batch_ms / 1000, options.rate * options.batch_ms // 2000
    warm_up, apart = round(options.warm_up / tick_seconds), max(1, round(1 / tick_seconds))
    # At random within each second, or all of them would meet the scheduler's tasks, or none would.
    random = Random(options.seed)
    chosen = {warm_up + apart * second + random.randrange(apart) for second in range(options.over_fills)}
    acknowledged: Queue[tuple[str, float] | None] = Queue()
    turns, began = count(), time.monotonic()
    with ThreadPoolExecutor(1) as pool:
        watching = pool.submit(lambda: list(_watch(service, token, acknowledged)))
        try:
            for tick in range(warm_up + apart * options.over_fills):
                time.sleep(max(0, began + tick * tick_seconds - time.monotonic()))
                working = (orders[next(turns) % options.orders] for _ in range(each_tick))
                executions = [desk.execute(order, 2 * 10**6 // options.rate) for order in working]
                victim = orders.pop(0) if tick in chosen else None
                excess = [desk.execute(victim, 1, ORDER_SIZE)[1]] if victim else []
                sender.send(batch("firm", [ours for ours, _ in executions]))
                sender.send(batch("exchange", [theirs for _, theirs in executions] + excess))
                if victim:
                    acknowledged.put((victim["client_order_id"], time.perf_counter()))
        finally:
            acknowledged.put(None)
        behind = max(0, time.monotonic() - began - (tick + 1) * tick_seconds)
        return watching.result(), behind


def _watch(service: Service, token: str, acknowledged: "Queue[tuple[str, float] | None]") -> Iterator[float]:
    connection = http.client.HTTPConnection(urlsplit(service.address).netloc, timeout=60)
    for order_id, since in iter(acknowledged.get, None):
        while True:
            path = "/api/v1/exceptions/?class=over-fill&sort=-id&limit=3"
            connection.request("GET", path, headers={"Authorization": f"Bearer {token}"})
            if order_id in [each["client_order_id"] for each in json.load(connection.getresponse())["results"]]:
                break
            if time.perf_counter() - since > 60:
                raise TimeoutError(f"The over-fill of {order_id} never showed.")
            time.sleep(POLL_SECONDS)
        yield time.perf_counter() - since


def batch_of_ten_seconds(home: Home, service: Service, options: Namespace) -> dict[str, float]:
    """From sending ten fills until they are folded: the median for a new order, and for each kind of long one."""
    desk, sender = Desk(options.seed + 1), Sender(service)
    orders = {kind: desk.order() for kind in (NEW, *LONG_ORDERS)}
    sender.send(batch("orders", list(orders.values())))
    times: dict[str, list[float]] = {kind: [] for kind in orders}
    with home.connect() as connection:

        def fold(kind: str, fills: int, lost: int = 0) -> None:
            ours, theirs = zip(*(desk.execute(orders[kind], 20_000) for _ in range(fills // 2)), strict=True)
            sender.send(batch("firm", list(ours)))
            sender.send(batch("exchange", list(theirs[lost:])))
            wait()

        def wait() -> None:
            while connection.execute("SELECT FROM recon_work LIMIT 1").rowcount:
                time.sleep(POLL_SECONDS)

        for kind in LONG_ORDERS:
            fold(kind, options.long_order, lost=int(kind == BROKEN))
        while not connection.execute("SELECT FROM escalation_case").rowcount:
            time.sleep(0.1)
        for _ in range(21):
            for kind, order in orders.items():
                if kind == REPLACED:
                    before = {"orig_client_order_id": order["client_order_id"], "time": timestamp(desk.now_us)}
                    orders[kind] = desk.order()
                    sender.send(batch("orders", [orders[kind] | before]))
                    wait()
                with timed() as timing:
                    fold(kind, 10)
                times[kind].append(timing.seconds)
    return {kind: statistics.median(seconds) for kind, seconds in times.items()}


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.working_orders", description=__doc__)
    add_seed(parser)
    for name, default, meaning in (
        ("rate", 1000, "fills a second"),
        ("orders", 50, "working at once"),
        ("batch-ms", 100, "between each side's batches"),
        ("warm-up", 10, "seconds before the first over-fill"),
        ("over-fills", 100, "one a second"),
        ("long-order", 20_000, "fills"),
    ):
        parser.add_argument(f"--{name}", type=positive, default=default, help=f"{meaning} (default: %(default)s)")
    options = parser.parse_args()
    print(f"Seed {options.seed}, {os.cpu_count()} cores\n\n| Work | Result | Target |\n|---|---|---|", flush=True)
    with scratch_home() as home, running(home, [(VENUE, SIDE_OF[kind]) for kind in SIDES], workers=1) as service:
        medians = batch_of_ten_seconds(home, service, options)
        for kind in LONG_ORDERS:
            long, new = medians[kind], medians[NEW]
            result = f"{long * 1000:.0f} ms against a new order's {new * 1000:.0f} ms: {long / new:.2f} times"
            print(f"| Ten fills for an order of {options.long_order:,}{kind} | {result} | The same |")
        seconds, behind = over_fill_seconds(home, service, options)
        p50, p95 = (statistics.quantiles(seconds, n=20, method="inclusive")[index] * 1000 for index in (9, 18))
        work = f"An over-fill reaches the API, at {options.rate:,} fills a second on {options.orders} orders"
        result = f"p50 {p50:.0f} ms, p95 {p95:.0f} ms; the sender ended {behind:.1f} s behind"
        print(f"| {work} | {result} | p95 100 ms; goal 25 ms |")


if __name__ == "__main__":
    main()
