"""Orders in one symbol and ten minutes whose venue ids are all unknown, from files to the agent's suggestions."""

import csv
from argparse import ArgumentParser
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

from benchmarks.harness import add_seed, scratch_folder, scratch_home

OPENS = datetime(2026, 6, 3, 14, 30, tzinfo=UTC)
COLUMNS = (
    "venue",
    "symbol",
    "side",
    "currency",
    "client_order_id",
    "venue_order_id",
    "exec_id",
    "qty",
    "price",
    "time",
)
KINDS = ("orders", "firm", "exchange")


def write_day(folder: Path, count: int, random: Random) -> None:
    rows: dict[str, list[tuple[object, ...]]] = {kind: [] for kind in KINDS}
    for number in range(count):
        trade, client_id = ("XNYS", "ACME", random.choice(["buy", "sell"]), "USD"), f"C{number:06d}"
        venue_id, at = f"V{random.getrandbits(48):x}", OPENS + timedelta(seconds=random.uniform(0, 600))
        sizes = [100 * random.randint(1, 5) for _ in range(random.randint(1, 3))]
        rows["orders"].append((*trade, client_id, "", "", sum(sizes), "", at.isoformat()))
        for leg, size in enumerate(sizes):
            at += timedelta(seconds=random.uniform(0.2, 3))
            terms = (size, f"{random.uniform(99, 101):.2f}", at.isoformat())
            rows["firm"].append((*trade, client_id, "", f"F{number}-{leg}", *terms))
            rows["exchange"].append((*trade, "", venue_id, f"{client_id[::-1]}/{leg}", *terms))
    for kind in KINDS:
        with (folder / f"{kind}.csv").open("w") as file:
            csv.writer(file).writerows([COLUMNS, *rows[kind]])


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--orders", type=int, nargs="+", default=[10, 1600, 6400])
    add_seed(parser)
    options = parser.parse_args()
    print(f"Seed {options.seed}")
    for count in options.orders:
        with scratch_home() as home, scratch_folder() as folder:
            write_day(folder, count, Random(options.seed))
            seconds = home.reconcile(folder, KINDS).seconds
            answers = Counter(_judged(case) for case in home.export("exceptions") if case["class"] == "unknown-key")
        print(f"{count:>7,} orders: {seconds:5.1f} s, {dict(answers)}")


def _judged(case: dict) -> str:
    suggestion, meant = case["suggestion"], case["exchange_exec_ids"][0].partition("/")[0][::-1]
    if suggestion["action"] != "suggest-match":
        return suggestion["action"]
    return "right match" if suggestion["client_order_id"] == meant else "wrong match"


if __name__ == "__main__":
    main()
