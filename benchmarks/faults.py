"""Feeds a day to `tieout up` while killing and freezing its parts, and compares the books with an undisturbed run's."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import psycopg
import redis

from benchmarks.harness import Home, add_seed, loaded_home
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
FAULT_SECONDS = 3
# Shorter than the default, so that the run does not spend its time waiting for frozen workers to be cut off.
STALL_SECONDS = "5"
LARGEST_DISK_BYTES = 4 << 30

_SILENT_HOLDERS = (
    "SELECT FROM pg_stat_activity JOIN pg_locks USING (pid) WHERE locktype = 'advisory' AND granted "
    "AND state_change < clock_timestamp() - interval '250 milliseconds'"
)


@dataclass
class Faults:
    """Each harms only processes that this run has started."""

    home: Home
    service: Service
    has_small_disk: bool
    frozen_worker: int | None = None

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

    def freeze_a_matching_worker(self) -> None:
        """It is caught holding a lock if it can be, and stays frozen: the other worker must get past it."""
        self.thaw()
        self.frozen_worker = self._parts("worker matching")[0]
        with self.home.connect() as connection:
            for _ in range(20):
                os.killpg(self.frozen_worker, signal.SIGCONT)
                time.sleep(0.03)
                os.killpg(self.frozen_worker, signal.SIGSTOP)
                time.sleep(0.3)
                if connection.execute(_SILENT_HOLDERS).rowcount:
                    return

    def freeze_web_server(self) -> None:
        [web] = self._parts("tieout web")
        os.killpg(web, signal.SIGSTOP)
        time.sleep(FAULT_SECONDS)
        os.killpg(web, signal.SIGCONT)

    def fill_the_disk(self) -> None:
        with tempfile.TemporaryFile(dir=self.home.path, buffering=0) as ballast:
            ends = time.monotonic() + FAULT_SECONDS
            while time.monotonic() < ends:
                try:
                    ballast.write(bytes(1 << 20))
                except OSError:
                    time.sleep(0.01)

    def thaw(self) -> None:
        with suppress(ProcessLookupError):
            if self.frozen_worker:
                os.killpg(self.frozen_worker, signal.SIGCONT)

    def deck(self, random: Random) -> Iterator[Callable[[], None]]:
        """Every fault comes once before any comes again."""
        verbs = ("kill", "flush", "restart", "crash", "freeze", *(["fill"] if self.has_small_disk else []))
        faults = [getattr(self, name) for name in vars(Faults) if name.startswith(verbs)]
        while True:
            yield from random.sample(faults, len(faults))

    def _kill_parts(self, *commands: str) -> None:
        for pid in self._parts(*commands):
            os.killpg(pid, signal.SIGKILL)

    def _parts(self, *commands: str) -> list[int]:
        listing = subprocess.check_output(["ps", "-ww", "-A", "-o", "pid=,ppid=,args="], text=True)
        rows = [line.split(maxsplit=2) for line in listing.splitlines()]
        parts = [(int(pid), args) for pid, parent, args in rows if int(parent) == self.service.process.pid]
        if found := [pid for pid, args in parts if any(command in args for command in commands)]:
            return found
        raise ProcessLookupError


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


def feed_through_faults(home: Home, batches: list[Batch], count: int, random: Random, small_disk: bool) -> Counter[str]:
    done: Counter[str] = Counter()
    feeds = (batch.feed for batch in batches)
    with (
        started(home, "scheduler") as second,
        running(home, feeds, 2, TIEOUT_STALL_SECONDS=STALL_SECONDS) as service,
        ExitStack() as cleanup,
    ):
        faults = Faults(home, service, small_disk)
        cleanup.callback(faults.thaw)
        deck = faults.deck(random)

        def send(share: list[Batch]) -> int:
            sender = Sender(service)
            for batch in share:
                sender.send(batch)
            sender.close()
            if sender.crashes:
                raise RuntimeError("A feed was answered with a 500, where it is owed a 503.")
            return sender.retries

        with ThreadPoolExecutor(SENDERS) as pool:
            for number in range(count):
                first, *rest = batches[len(batches) * number // count : len(batches) * (number + 1) // count]
                # An answer shows that the service is back, so that the next fault has something to break.
                send([first])
                sending = pool.map(send, [rest[share::SENDERS] for share in range(SENDERS)])
                time.sleep(random.uniform(0, 0.4))
                fault = next(deck)
                _until(lambda: fault() or True, OSError, redis.ConnectionError, psycopg.OperationalError)  # noqa: B023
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


def run(seed: int, fills: int, faults: int, small_disk: Path | None = None) -> tuple[Counter[str], list[str]]:
    """Returns what was done, and each way in which the books differ from an undisturbed run's."""
    random, scenario = Random(seed), Scenario(seed=seed, fills=fills, break_rate=0.05)
    with loaded_home(scenario) as (home, _):
        expected = outcome(home)
    with tempfile.TemporaryDirectory(dir=small_disk) as folder:
        home, batches = Home(Path(folder, "home")), disordered(scenario, faults * BATCHES_PER_FAULT, random)
        home.tieout("migrate")
        done = feed_through_faults(home, batches, faults, random, small_disk is not None)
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
    parser.add_argument("--small-disk", type=Path, help="a folder on a file system of its own, which the run fills")
    options = parser.parse_args()
    if options.small_disk and shutil.disk_usage(options.small_disk).total > LARGEST_DISK_BYTES:
        parser.error("--small-disk must be on a file system of 4 GiB or less, that nothing else needs")
    print(f"Seed {options.seed}", flush=True)
    done, differences = run(options.seed, options.fills, options.faults, options.small_disk)
    print(*(f"{count:>9,} {name}" for name, count in done.items()), *differences[:20], sep="\n")
    print(f"{len(differences)} differences from an undisturbed run; `tieout verify` passed.")
    sys.exit(bool(differences))


if __name__ == "__main__":
    main()
