"""Feeds a day to `tieout up` while killing its parts, and checks that the books equal an undisturbed run's."""

import os
import signal
import subprocess
import sys
import time
from argparse import ArgumentParser
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from random import Random
from typing import Any

import psycopg
import redis

from benchmarks.harness import Home, add_seed, loaded_home, scratch_home
from benchmarks.service import PATIENCE_SECONDS, Batch, Sender, Service, batches_of, running, started
from tieout.management.arguments import positive
from tieout.simulation.day import Day
from tieout.simulation.scenario import Scenario
from tieout.stack.broker import Redis
from tieout.stack.postgres import Cluster

BATCHES_PER_FAULT = 12
SENDERS = 3
REPEATED = 0.2
# A batch is sent up to this many places from its own.
DISORDER = 30


@dataclass
class Faults:
    """Each harms only processes that this run has started."""

    home: Home
    service: Service

    def kill_matching_workers(self) -> None:
        self._kill_parts("worker matching")

    def kill_other_workers_and_a_scheduler(self) -> None:
        self._kill_parts("worker agents", "worker rebates", "scheduler")

    def kill_web_server(self) -> None:
        self._kill_parts("tieout web")

    def flush_redis(self) -> None:
        with redis.Redis(unix_socket_path=Redis(self.home.path).socket_path) as client:
            client.flushall()

    def kill_redis(self) -> None:
        os.kill(Redis(self.home.path).pid, signal.SIGKILL)

    def restart_postgres(self) -> None:
        os.kill(Cluster(self.home.path).pid, signal.SIGINT)

    def crash_postgres(self) -> None:
        os.kill(Cluster(self.home.path).pid, signal.SIGKILL)

    def deck(self, random: Random) -> Iterator[Callable[[], None]]:
        """Every fault comes once before any comes again."""
        faults = [getattr(self, name) for name in vars(Faults) if name.startswith(("kill", "flush", "rest", "crash"))]
        while True:
            yield from random.sample(faults, len(faults))

    def _kill_parts(self, *commands: str) -> None:
        listing = subprocess.check_output(["ps", "-ww", "-A", "-o", "pid=,ppid=,args="], text=True)
        rows = [line.split(maxsplit=2) for line in listing.splitlines()]
        parts = [(int(pid), args) for pid, parent, args in rows if int(parent) == self.service.process.pid]
        doomed = [pid for pid, args in parts if any(command in args for command in commands)]
        if not doomed:
            raise ProcessLookupError
        for pid in doomed:
            os.killpg(pid, signal.SIGKILL)


def disordered(scenario: Scenario, count: int, random: Random) -> list[Batch]:
    """The day in about `count` batches. Some come twice as they are, and some rows again in other company."""
    rows = list(Day(scenario).rows())
    kinds = len({(row.kind, row.values[0]) for row in rows})
    size = len(rows) * kinds // count + 1
    batches = []
    for start in range(0, len(rows), size):
        batches += batches_of(rows[start : start + size])
        overlapping = batches_of(rows[start + size // 2 : start + size + size // 2])
        batches += [batch for batch in overlapping if random.random() < REPEATED]
    placed = [*enumerate(batches), *(pair for pair in enumerate(batches) if random.random() < REPEATED)]
    return [batch for _, batch in sorted(placed, key=lambda pair: pair[0] + random.uniform(0, DISORDER))]


def feed_through_faults(home: Home, batches: list[Batch], count: int, random: Random) -> Counter[str]:
    done: Counter[str] = Counter()
    with started(home, "scheduler") as second, running(home, (batch.feed for batch in batches), 2) as service:
        deck = Faults(home, service).deck(random)

        def send(share: list[Batch]) -> int:
            sender = Sender(service)
            for batch in share:
                sender.send(batch)
            sender.close()
            return sender.retries

        with ThreadPoolExecutor(SENDERS) as pool:
            for number in range(count):
                first, *rest = batches[len(batches) * number // count : len(batches) * (number + 1) // count]
                # An answer shows that the service is back, so that the next fault has something to break.
                send([first])
                sending = pool.map(send, [rest[share::SENDERS] for share in range(SENDERS)])
                time.sleep(random.uniform(0, 0.4))
                fault = next(deck)
                _until(lambda: fault() or True, OSError, redis.ConnectionError)  # noqa: B023
                done[fault.__name__.replace("_", " ")] += 1
                done["retried requests"] += sum(sending)
        _until(lambda: _is_idle(home), psycopg.OperationalError)
        if second.poll() is not None:
            raise RuntimeError("The second scheduler, which nothing supervises, did not survive.")
    return done


def outcome(home: Home) -> dict[str, Counter[Any]]:
    """What must not depend on the order of arrival, in terms that two homes share."""
    fills = [fill for fill in home.export("fills") if fill["state"] != "duplicate"]
    named = ("source_side", "venue", "exec_id", "action", "qty", "price", "state")
    groups = defaultdict(list)
    for fill in fills:
        if fill["match_id"]:
            groups[fill["match_id"]].append(tuple(str(fill[name]) for name in named))
    found: dict[str, Counter[Any]] = {
        "fills": Counter(tuple(fill[name] for name in named) for fill in fills),
        "matches": Counter(tuple(sorted(group)) for group in groups.values()),
        "exceptions": Counter(),
        "over-fills": Counter(),
    }
    for case in home.export("exceptions"):
        if case["status"] == "open":
            lists = (tuple(sorted(case[name])) for name in ("causes", "firm_exec_ids", "exchange_exec_ids"))
            facts = (case["class"], case["venue"], case["client_order_id"], case["value"], *lists)
            found["over-fills" if case["class"] == "over-fill" else "exceptions"][facts] += 1
    return found


def run(seed: int, fills: int, faults: int) -> tuple[Counter[str], list[str]]:
    """Returns what was done, and each way in which the books differ from an undisturbed run's."""
    random, scenario = Random(seed), Scenario(seed=seed, fills=fills, break_rate=0.05)
    with loaded_home(scenario) as (home, _):
        expected = outcome(home)
    with scratch_home() as home:
        done = feed_through_faults(home, disordered(scenario, faults * BATCHES_PER_FAULT, random), faults, random)
        home.tieout("verify")
        found = outcome(home)
    done.update({name: counts.total() for name, counts in found.items()})
    differences = [f"Missing from {name}: {item}" for name in found for item in expected[name] - found[name]]
    # A fill that overtakes the replace which authorised it is an over-fill in passing, for a person to close.
    del found["over-fills"]
    return done, differences + [f"Extra in {name}: {item}" for name in found for item in found[name] - expected[name]]


def _is_idle(home: Home) -> bool:
    with home.connect() as connection:
        busy = "SELECT EXISTS (SELECT FROM recon_work) OR EXISTS (SELECT FROM recon_book WHERE due_us IS NOT NULL)"
        return not connection.execute(busy).fetchall()[0][0]


def _until(attempt: Callable[[], object], *passing_errors: type[Exception]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(*passing_errors):
            if attempt():
                return
        time.sleep(0.2)
    raise TimeoutError("The service did not recover.")


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.faults", description=__doc__)
    add_seed(parser)
    parser.add_argument("--fills", type=positive, default=200_000, help="default: %(default)s")
    parser.add_argument("--faults", type=positive, default=70, help="default: %(default)s")
    options = parser.parse_args()
    print(f"Seed {options.seed}", flush=True)
    done, differences = run(options.seed, options.fills, options.faults)
    print(*(f"{count:>9,} {name}" for name, count in done.items()), *differences[:20], sep="\n")
    print(f"{len(differences)} differences from an undisturbed run; `tieout verify` passed.")
    sys.exit(bool(differences))


if __name__ == "__main__":
    main()
