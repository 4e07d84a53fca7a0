"""Times a day against its clearer's statement, in each style, beside the same day against its venues."""

import dataclasses
from argparse import ArgumentParser
from pathlib import Path

from benchmarks.harness import Run, add_seed, scratch_folder, scratch_home
from tieout.management.arguments import positive
from tieout.simulation.statements import STYLES, ClearedDay


def reconcile(folder: Path, other_side: str) -> tuple[Run, list[dict]]:
    with scratch_home() as home:
        files = ("--firm", folder / "firm.csv", f"--{other_side}", folder / f"{other_side}.csv")
        return home.tieout("reconcile", *files, "--infer-orders", allowed=(0, 1)), home.export("exceptions")


def report(work: str, day: ClearedDay, venues_seconds: float | None) -> float:
    """Prints the day's line. Without a time to compare with, it first takes that against the venues."""
    with scratch_folder() as folder:
        records = day.make()
        lines = records.write(folder)["clearing"]
        if venues_seconds is None:
            venues, _ = reconcile(folder, "exchange")
            venues_seconds = venues.seconds
            print(
                f"| {work}, against the venues | {venues.seconds:.1f} s | 1 | {venues.peak_mb:,.0f} MB | |", flush=True
            )
        ours, exceptions = reconcile(folder, "clearing")
    result = f"{len(records.truth):,} faults, {len(records.faults_in(exceptions)):,} missed, false or inexact"
    figures = f"{ours.seconds:.1f} s | {ours.seconds / venues_seconds:.2f} | {ours.peak_mb:,.0f} MB"
    print(f"| {work}, against {lines:,} lines by {day.style} | {figures} | {result} |", flush=True)
    return venues_seconds


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.statements", description=__doc__)
    add_seed(parser)
    parser.add_argument("--fills", type=positive, default=1_000_000, help="the firm's (default: %(default)s)")
    parser.add_argument("--styles", nargs="+", choices=STYLES, default=STYLES, help="default: all")
    options = parser.parse_args()
    print(f"Seed {options.seed}\n\n| Work | Time | Ratio | Peak memory | Result |\n|---|--:|--:|--:|---|", flush=True)
    day = ClearedDay(seed=options.seed, fills=options.fills, fault_rate=0.001)
    crowded = dataclasses.replace(day, fills=max(1, options.fills // 10), instruments=1, accounts=["P1"])
    crowded = dataclasses.replace(crowded, faults=["lost", "mispriced"])
    for work, each in ((f"{day.fills:,} fills", day), (f"{crowded.fills:,} fills in one instrument", crowded)):
        venues_seconds = None
        for style in options.styles:
            venues_seconds = report(work, dataclasses.replace(each, style=style), venues_seconds)


if __name__ == "__main__":
    main()
