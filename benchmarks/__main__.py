"""Measures `tieout reconcile` against its targets, and prints a Markdown table. docs/benchmarks.md has the method."""

import dataclasses
import datetime as dt
import json
import os
import platform
import statistics
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import accuracy, large_order, unknown_ids
from benchmarks.harness import Run, add_seed, run, scratch_folder, scratch_home, shuffle_rows, simulated
from benchmarks.rivals.bare_copy import bare_copy_seconds
from tieout.management.arguments import positive
from tieout.simulation.scenario import Scenario
from tieout.simulation.scoring import score
from tieout.simulation.truth import Case


class Line(NamedTuple):
    work: str
    seconds: float | None
    peak_mb: float | None
    result: str = ""
    target: str = ""

    def __str__(self) -> str:
        time = "" if self.seconds is None else f"{self.seconds:.2f} s"
        memory = "" if self.peak_mb is None else f"{self.peak_mb:,.0f} MB"
        return f"| {self.work} | {time} | {memory} | {self.result} | {self.target} |"


def target(text: str, met: bool) -> str:
    return f"{text}: {'met' if met else '**missed**'}"


@dataclasses.dataclass
class Bench:
    options: Namespace
    scenario: Scenario
    cleanup: ExitStack

    @cached_property
    def _day(self) -> tuple[Path, list[Case]]:
        return self.cleanup.enter_context(simulated(self.scenario))

    @property
    def folder(self) -> Path:
        return self._day[0]

    @property
    def truth(self) -> list[Case]:
        return self._day[1]

    @cached_property
    def first_day(self) -> tuple[Run, list[dict[str, Any]]]:
        with scratch_home() as home:
            return home.reconcile(self.folder), home.export("exceptions")

    def reconcile(self) -> Iterator[Line]:
        copy_seconds = bare_copy_seconds(self.folder)
        yield Line(f"Bare COPY of {self.scenario.fills:,} fills", copy_seconds, None)
        ours, exceptions = self.first_day
        ratio = ours.seconds / copy_seconds
        result = f"{ratio:.1f} times the COPY; {accuracy.verdict(self.truth, accuracy.flags_of(exceptions))}"
        goal = target("4 times, 1.5 GB", ratio <= 4 and ours.peak_mb < 1500)
        yield Line("`tieout reconcile`", ours.seconds, ours.peak_mb, result, goal)
        exact = score(self.truth, exceptions)
        goal = target("none missed or false", not exact.missed and not exact.false)
        yield Line("Its exceptions, by class, cause and fill", None, None, str(exact), goal)

    def scripts(self) -> Iterator[Line]:
        for script, work in (("merge_asof", "pandas `merge_asof`"), ("order_totals", "datacompy on order totals")):
            theirs = run(sys.executable, "-m", "benchmarks.rivals.scripts", script, self.folder)
            flags = {(venue, name) for venue, name in json.loads(theirs.output)}
            ratio = self.first_day[0].seconds / theirs.seconds
            result = f"{accuracy.verdict(self.truth, flags)}; Tieout takes {ratio:.1f} times as long"
            goal = target("half its time", ratio <= 0.5) if script == "merge_asof" else ""
            yield Line(work, theirs.seconds, theirs.peak_mb, result, goal)

    def event_store(self) -> Iterator[Line]:
        sample = min(self.options.sample, self.scenario.fills // 2)
        with scratch_home() as home, home.connect() as connection:
            address = {"DBNAME": connection.info.dbname, "HOST": connection.info.host, "USER": connection.info.user}
            environment = {f"POSTGRES_{name}": value for name, value in (address | {"PASSWORD": "unused"}).items()}
            environment |= home.environment | {"PERSISTENCE_MODULE": "eventsourcing.postgres"}
            command = (sys.executable, "-m", "benchmarks.rivals.event_store", self.folder / "firm.csv", sample)
            their_rate = float(run(*command, env=environment).output)
        our_rate = self.scenario.fills / self.first_day[0].seconds
        result = f"{their_rate:,.0f} fills a second; Tieout {our_rate:,.0f}, {our_rate / their_rate:.1f} times as many"
        goal = target("4 times", our_rate >= 4 * their_rate)
        yield Line(f"pyeventsourcing, appending {sample:,} fills", sample / their_rate, None, result, goal)

    def scale(self) -> Iterator[Line]:
        first, _ = self.first_day
        eve = self.scenario.date - dt.timedelta(days=1)
        large = dataclasses.replace(self.scenario, fills=self.options.large or 10 * self.scenario.fills, date=eve)
        with scratch_home() as home:
            with simulated(large) as (folder, truth):
                shuffle_rows(folder, large.seed)
                ours = home.reconcile(folder)
            ratio, allowed = ours.seconds / first.seconds, 1.2 * large.fills / self.scenario.fills
            result = f"{ratio:.1f} times the first day; {score(truth, home.export('exceptions'))}"
            goal = target(f"{allowed:g} times, 1.5 GB", ratio <= allowed and ours.peak_mb < 1500)
            yield Line(f"{large.fills:,} fills, in random order", ours.seconds, ours.peak_mb, result, goal)
            ours = home.reconcile(self.folder)
            ratio = ours.seconds / first.seconds
            result = f"{ratio:.2f} times the first day; {score(truth + self.truth, home.export('exceptions'))}"
            yield Line("One more day on top", ours.seconds, ours.peak_mb, result, target("1.3 times", ratio <= 1.3))

    def large_order(self) -> Iterator[Line]:
        fills = self.options.order_fills
        for shape in (large_order.spaced, large_order.dense, large_order.summarised):
            with scratch_home() as home, scratch_folder() as folder:
                planted = large_order.write(folder, shape, self.scenario.seed, fills)
                ours = home.reconcile(folder)
                named = sum(
                    len(each["firm_exec_ids"] + each["exchange_exec_ids"]) for each in home.export("exceptions")
                )
            work = f"One order of {fills:,} fills, {shape.__name__}"
            yield Line(work, ours.seconds, ours.peak_mb, f"{named:,} fills unpaired, {planted} planted")

    def one_side(self) -> Iterator[Line]:
        # The ordinary day has 105,000 filled orders to a million fills.
        with scratch_home() as home, simulated(dataclasses.replace(self.scenario, summarising=False)) as (folder, _):
            ours = home.reconcile(folder, ("orders", "firm", "clock"))
            result = f"{len(home.export('exceptions')):,} exceptions"
        goal = target("10 s", ours.seconds <= 10)
        yield Line("A day without the exchange's file", ours.seconds, ours.peak_mb, result, goal)

    def unknown_ids(self) -> Iterator[Line]:
        for orders in (1_600, 6_400):
            with scratch_home() as home, scratch_folder() as folder:
                unknown_ids.write(folder, self.scenario.seed, orders)
                ours = home.reconcile(folder, unknown_ids.KINDS)
                strays = [each for each in home.export("exceptions") if each["class"] == "unknown-key"]
            advice = Counter(map(unknown_ids.judged, strays))
            result = ", ".join(f"{count:,} {action}" for action, count in advice.most_common())
            goal = target(f"{orders / 800:g} s", ours.seconds <= orders / 800)
            yield Line(f"{orders:,} orders, every venue id unknown", ours.seconds, ours.peak_mb, result, goal)

    def month(self) -> Iterator[Line]:
        daily = dataclasses.replace(self.scenario, fills=self.options.daily_fills, restart_ids=True)
        times, truth = [], []
        with scratch_home() as home:
            for days in range(32):
                with simulated(dataclasses.replace(daily, date=daily.date + dt.timedelta(days))) as (folder, cases):
                    times.append(home.reconcile(folder).seconds)
                    truth += cases
            exact = score(truth, home.export("exceptions"))
        early, late = statistics.median(times[1:4]), statistics.median(times[29:32])
        result = f"{late / early:.2f} times day 3; {exact}"
        work = f"Day 31 of {daily.fills:,} fills, where ids restart daily"
        yield Line(work, late, None, result, target("1.1 times", late <= 1.1 * early))

    def ten_fills(self) -> Iterator[Line]:
        times = []
        with scratch_home() as home:
            for days in range(5):
                date = self.scenario.date + dt.timedelta(days=days)
                with simulated(dataclasses.replace(self.scenario, fills=10, date=date)) as (folder, _):
                    times.append(home.reconcile(folder, ("orders", "firm", "exchange")).seconds)
        seconds = statistics.median(times)
        yield Line("Ten fills, on an existing home", seconds, None, "median of five", target("2 s", seconds < 2))


ROWS = {
    "reconcile": Bench.reconcile,
    "scripts": Bench.scripts,
    "event-store": Bench.event_store,
    "scale": Bench.scale,
    "large-order": Bench.large_order,
    "one-side": Bench.one_side,
    "unknown-ids": Bench.unknown_ids,
    "month": Bench.month,
    "ten-fills": Bench.ten_fills,
}


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add_seed(parser)
    parser.add_argument("--only", nargs="+", choices=ROWS, default=list(ROWS), help="default: all")
    parser.add_argument("--fills", type=positive, default=1_000_000, help="the usual day (default: %(default)s)")
    parser.add_argument("--large", type=positive, help="the large day (default: ten times the usual)")
    parser.add_argument("--order-fills", type=positive, default=100_000, help="the large order (default: %(default)s)")
    parser.add_argument("--daily-fills", type=positive, default=50_000, help="in the month (default: %(default)s)")
    parser.add_argument("--sample", type=positive, default=50_000, help="for pyeventsourcing (default: %(default)s)")
    options = parser.parse_args()
    print(f"Seed {options.seed}, {os.cpu_count()} cores, Python {platform.python_version()}, {platform.system()}\n")
    print("| Work | Time | Peak memory | Result | Target |\n|---|--:|--:|---|---|", flush=True)
    scenario = Scenario(seed=options.seed, fills=options.fills, summarising=True)
    with ExitStack() as cleanup:
        bench = Bench(options, scenario, cleanup)
        for name in options.only:
            for line in ROWS[name](bench):
                print(line, flush=True)


if __name__ == "__main__":
    main()
