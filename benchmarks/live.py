"""Feeds `tieout up` at a steady rate, through HTTP, Redis and Celery, and measures whether it keeps up."""

import datetime as dt
import os
import re
import threading
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import psycopg

from benchmarks.harness import add_seed, scratch_home
from benchmarks.service import Batch, Sender, Service, batches_of, running
from tieout.management.arguments import positive
from tieout.simulation.day import Day
from tieout.simulation.rows import Row
from tieout.simulation.scenario import Scenario

VENUES = ("XNAS", "XLON", "XETR", "XCME", "XTKS", "CRYPTO")
FILLS = ("firm", "exchange")
WARM_UP_SECONDS = 5
LAP_SECONDS = 65
FIRST_DAY = dt.date(2026, 3, 2)
WATCH_SECONDS = 0.01
# A fold removes a batch's work in the transaction that writes its matches and exceptions.
_NEWS = """
SELECT clock_timestamp(),
       (SELECT coalesce(array_agg(batch_id), '{}') FROM recon_work JOIN journal_part ON first_id = part_id),
       array_agg(id), array_agg(at), array_agg((details->>'fills')::int), max(seq)
FROM journal_batch WHERE seq > %s
"""


@dataclass(frozen=True)
class Folded:
    committed: dt.datetime
    seconds: float  # From its commit until its fold was seen to have committed.
    fills: int


def ticks(options: Namespace) -> Iterator[list[Batch]]:
    """What is sent at each tick of one lap: the same number of fills, with their orders."""
    count = round(min(WARM_UP_SECONDS + options.seconds, LAP_SECONDS) * 1000 / options.batch_ms)
    size = options.rate * options.batch_ms // 1000
    # More than enough, since the other venues' rows are passed over and the rest of the day is never made.
    fills = 2 * count * size * len(VENUES) // options.venues + 5000
    day = Day(Scenario(seed=options.seed, fills=fills, date=FIRST_DAY, duration=dt.timedelta(hours=1)))
    rows = (row for row in day.rows() if row.values[0] in VENUES[: options.venues])
    for _ in range(count):
        held: list[Row] = []
        wanted = size
        while wanted:
            held.append(next(rows))
            wanted -= held[-1].kind in FILLS
        yield batches_of(held)


def on_day(batch: Batch, days_later: int) -> Batch:
    """Simulating takes longer than sending, so a long run sends its first lap again, with later dates and ids."""
    day = FIRST_DAY + dt.timedelta(days=days_later)
    body = batch.body.replace(f"{FIRST_DAY}T".encode(), f"{day}T".encode())
    return batch._replace(body=re.sub(f"{FIRST_DAY:%y%m%d}(?=[A-Z]{{2}}-)".encode(), f"{day:%y%m%d}".encode(), body))


def feed(service: Service, lap: list[list[Batch]], count: int, tick_seconds: float) -> float:
    """Each feed has a connection of its own. Returns how late the last acknowledgement was."""
    began = time.monotonic()

    def send(mine: tuple[str, str]) -> None:
        sender = Sender(service)
        for number in range(count):
            time.sleep(max(began + number * tick_seconds - time.monotonic(), 0))
            for batch in lap[number % len(lap)]:
                if batch.feed == mine:
                    sender.send(on_day(batch, number // len(lap)))
        sender.close()

    with ThreadPoolExecutor(len(service.tokens)) as pool:
        list(pool.map(send, service.tokens))
    return max(time.monotonic() - began - count * tick_seconds, 0)


def watch(connection: psycopg.Connection[Any], all_sent: threading.Event) -> list[Folded]:
    folded, pending, last_seq = [], {}, 0
    while True:
        was_last = all_sent.is_set()
        now, unfolded, ids, times, fills, seq = connection.execute(_NEWS, [last_seq]).fetchall()[0]
        if seq:
            pending.update(zip(ids, zip(times, fills, strict=True), strict=True))
            last_seq = seq
        for batch_id in pending.keys() - set(unfolded):
            committed, count = pending.pop(batch_id)
            folded.append(Folded(committed, (now - committed).total_seconds(), count))
        if was_last and not pending:
            return sorted(folded, key=lambda batch: batch.committed)
        time.sleep(WATCH_SECONDS)


def percentile_ms(batches: list[Folded], share: float) -> str:
    """Over fills, not batches."""
    left = share * sum(batch.fills for batch in batches)
    for batch in sorted(batches, key=lambda batch: batch.seconds):
        if (left := left - batch.fills) <= 0:
            break
    return f"{batch.seconds * 1000:,.0f} ms"


def measure(options: Namespace, schedule: list[list[Batch]], workers: int) -> str:
    feeds = {batch.feed for batches in schedule for batch in batches}
    with scratch_home() as home, home.connect() as connection, running(home, feeds, workers) as service:
        all_sent = threading.Event()
        with ThreadPoolExecutor(1) as pool:
            watching = pool.submit(watch, connection, all_sent)
            try:
                count = round((WARM_UP_SECONDS + options.seconds) * 1000 / options.batch_ms)
                late = feed(service, schedule, count, options.batch_ms / 1000)
            finally:
                all_sent.set()
            folded = watching.result()
        counts = "SELECT sum(count) FILTER (WHERE state IN ('1', 's', 'm')) / sum(count) FROM recon_tally"
        matched = connection.execute(counts).fetchall()[0][0]
    warm = folded[0].committed + dt.timedelta(seconds=WARM_UP_SECONDS)
    folded = [batch for batch in folded if batch.committed >= warm]
    third = len(folded) // 3
    cells = [
        workers,
        f"{options.rate * options.seconds / (options.seconds + late):,.0f}",
        *(percentile_ms(folded, share) for share in (0.5, 0.99)),
        *(percentile_ms(part, 0.5) for part in (folded[:third], folded[-third:])),
        f"{matched:.1%}",
    ]
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.live", description=__doc__)
    add_seed(parser)
    parser.add_argument("--rate", type=positive, default=10_000, help="fills a second (default: %(default)s)")
    parser.add_argument("--seconds", type=positive, default=60, help="after a warm-up (default: %(default)s)")
    parser.add_argument("--batch-ms", type=positive, default=500, help="between batches (default: %(default)s)")
    parser.add_argument("--venues", type=int, choices=range(1, 5), default=2, help="default: %(default)s")
    parser.add_argument("--workers", type=positive, nargs="+", default=[1, 2], help="one run for each (default: 1 2)")
    options = parser.parse_args()
    schedule = list(ticks(options))
    print(f"Seed {options.seed}, {os.cpu_count()} cores, {options.rate:,} fills a second for {options.seconds} s,")
    print(f"{options.venues} venues, each feed sending every {options.batch_ms} ms. Times are from commit to match.\n")
    print(
        "| Workers | Fills a second | p50 | p99 | p50, first third | p50, last third | Matched |\n" + "|--:" * 7 + "|"
    )
    for workers in options.workers:
        print(measure(options, schedule, workers), flush=True)


if __name__ == "__main__":
    main()
