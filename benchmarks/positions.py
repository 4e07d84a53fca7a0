"""Times two days of a clearer's positions against the firm's own, with a few wrong on the second."""

import random
from argparse import ArgumentParser
from pathlib import Path

from benchmarks.harness import add_seed, scratch_folder, scratch_home
from tieout.management.arguments import positive

ACCOUNTS = 20
ONE_WRONG_IN = 1_000

Held = dict[tuple[str, str], int]


def write(path: Path, day: str, held: Held) -> Path:
    rows = (f"{day},{account},{symbol},{qty},41.25,USD\n" for (account, symbol), qty in held.items())
    path.write_text("date,account,symbol,qty,price,currency\n" + "".join(rows))
    return path


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.positions", description=__doc__)
    add_seed(parser)
    parser.add_argument("--positions", type=positive, default=100_000, help="a side (default: %(default)s)")
    options = parser.parse_args()
    chance = random.Random(options.seed)
    places = [(f"P{n % ACCOUNTS}", f"S{n // ACCOUNTS}X") for n in range(options.positions)]
    print(f"Seed {options.seed}\n\n| Work | Time | Peak memory | Result |\n|---|--:|--:|---|", flush=True)
    with scratch_folder() as folder, scratch_home() as home:
        for day, faults in (("2026-12-14", 0), ("2026-12-15", len(places) // ONE_WRONG_IN)):
            ours = {place: chance.randint(1, 90_000) * chance.choice((1, -1)) for place in places}
            theirs = ours | {place: ours[place] + chance.randint(1, 500) for place in chance.sample(places, faults)}
            files = ("--positions", write(folder / f"theirs-{day}.csv", day, theirs))
            own = ("--firm-positions", write(folder / f"ours-{day}.csv", day, ours))
            run = home.tieout("reconcile", *files, *own, allowed=(0, 1))
            figures = f"{run.seconds:.1f} s | {run.peak_mb:,.0f} MB"
            result = f"{faults:,} wrong, {len(home.export('exceptions')):,} exceptions"
            print(f"| {len(places):,} positions a side, {day} | {figures} | {result} |", flush=True)


if __name__ == "__main__":
    main()
