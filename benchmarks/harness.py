"""What every benchmark needs: a scratch home, a simulated day, and a stopwatch around the real command."""

import gc
import json
import os
import secrets
import subprocess
import sys
import tempfile
import threading
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psycopg

from tieout.cli import GC_THRESHOLD
from tieout.simulation.day import Day
from tieout.simulation.rows import COLUMNS
from tieout.simulation.scenario import Scenario
from tieout.simulation.truth import Case
from tieout.stack.postgres import Cluster

ROOT = Path(__file__).resolve().parent.parent
MAXRSS_UNIT_BYTES = 1 if sys.platform == "darwin" else 1024
MEMORY_SAMPLE_SECONDS = 0.5


@dataclass
class Timing:
    seconds: float = 0.0


@dataclass(frozen=True)
class Run:
    seconds: float
    # The peak resident memory of the command and its second process together. PostgreSQL's is not in it.
    peak_mb: float
    output: str


@contextmanager
def timed() -> Iterator[Timing]:
    timing, started = Timing(), time.perf_counter()
    yield timing
    timing.seconds = time.perf_counter() - started


def run(*command: object, env: dict[str, str] | None = None, allowed: tuple[int, ...] = (0,)) -> Run:
    """Times a process from start to exit, and ends the benchmark if it fails."""
    with tempfile.TemporaryFile("w+") as output, ThreadPoolExecutor(1) as thread:
        ended = threading.Event()
        with timed() as timing:
            process = subprocess.Popen([str(word) for word in command], stdout=output, cwd=ROOT, env=env)
            together = thread.submit(_peak_with_children, process.pid, ended)
            try:
                _, status, usage = os.wait4(process.pid, 0)
            finally:
                ended.set()
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        if process.returncode not in allowed:
            sys.exit(f"{output.read()}\n{command} exited with {process.returncode}")
        return Run(timing.seconds, max(usage.ru_maxrss * MAXRSS_UNIT_BYTES, together.result()) / 1e6, output.read())


def _peak_with_children(pid: int, ended: threading.Event) -> int:
    """In bytes, by sampling, since the system keeps only each process's own peak."""
    peak_kb = 0
    while not ended.wait(MEMORY_SAMPLE_SECONDS):
        listed = map(str.split, subprocess.check_output(["ps", "-Ao", "pid=,ppid=,rss="], text=True).splitlines())
        peak_kb = max(peak_kb, sum(int(size) for own, parent, size in listed if str(pid) in (own, parent)))
    return peak_kb * 1024


@dataclass(frozen=True)
class Home:
    path: Path

    @property
    def environment(self) -> dict[str, str]:
        """Leaves out the caller's own settings, so that no benchmark reaches real books."""
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("TIEOUT_")}
        inherited.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed Tieout does not compile itself at each start.
        return {**inherited, "TIEOUT_HOME": str(self.path)}

    def tieout(self, *arguments: object, allowed: tuple[int, ...] = (0,)) -> Run:
        return run(sys.executable, ROOT / "manage.py", *arguments, env=self.environment, allowed=allowed)

    def reconcile(self, folder: Path, kinds: tuple[str, ...] = tuple(COLUMNS)) -> Run:
        inputs = [word for kind in kinds for word in (f"--{kind}", folder / f"{kind}.csv")]
        return self.tieout("reconcile", *inputs, allowed=(0, 1))

    def export(self, kind: str) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.tieout("export", kind, "--format", "jsonl").output.splitlines()]

    @contextmanager
    def connect(self) -> Iterator[psycopg.Connection[Any]]:
        """The home's database, which keeps running until the block ends."""
        cluster = Cluster(self.path)
        try:
            with psycopg.connect(dbname="postgres", autocommit=True, **cluster.connection_parameters()) as connection:
                yield connection
        finally:
            cluster.release()

    def set_up_django(self) -> None:
        """Points this process at the home. Call it once, before importing any model."""
        import django

        environment = self.environment
        os.environ.clear()
        os.environ.update(environment, DJANGO_SETTINGS_MODULE="tieout.settings")
        gc.set_threshold(GC_THRESHOLD)
        django.setup()


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="tieout-bench-") as folder:
        yield Path(folder)


@contextmanager
def scratch_home() -> Iterator[Home]:
    """A migrated home with the product's own database settings, `fsync` included."""
    with scratch_folder() as folder:
        home = Home(folder / "home")
        home.tieout("migrate")
        try:
            yield home
        finally:
            Cluster(home.path).release()


@contextmanager
def simulated(scenario: Scenario) -> Iterator[tuple[Path, list[Case]]]:
    """A folder that holds the day's files, and the day's truth."""
    with scratch_folder() as folder:
        day = Day(scenario)
        day.write(folder)
        yield folder, day.truth


def shuffle_rows(folder: Path, seed: int) -> None:
    """Rewrites a day's files with their rows in random order, in another process so that its memory is not counted."""
    script = (
        "import random, sys; header, *rows = open(sys.argv[1], 'rb'); random.Random(sys.argv[2]).shuffle(rows); "
        "file = open(sys.argv[1], 'wb'); file.write(header); file.writelines(rows); file.close()"
    )
    for kind in COLUMNS:
        run(sys.executable, "-c", script, folder / f"{kind}.csv", seed)


@contextmanager
def loaded_home(scenario: Scenario) -> Iterator[tuple[Home, list[Case]]]:
    """A scratch home in which the day has been reconciled, and the day's truth."""
    with scratch_home() as home:
        with simulated(scenario) as (folder, truth):
            home.reconcile(folder)
        yield home, truth


def add_seed(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**9), help="default: a fresh one, printed")
