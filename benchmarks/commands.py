"""Times every command that ends by itself and has no benchmark of its own, on a small home and on a large one.

PostgreSQL is kept running, as it is under `tieout up`.
"""

from argparse import ArgumentParser
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.harness import Home, Run, scratch_folder
from benchmarks.worked_home import add_options, worked_home

SMALL_FILLS = 5_000
# In this order, since some use what an earlier one made. A word in braces is filled in.
COMMANDS = (
    "--help",
    "migrate",
    "files",
    "settings",
    "account list",
    "token list",
    "agents stop",
    "agents resume",
    "agents evaluate --past",
    "rebates",
    "checkpoint",
    "export exceptions --output {folder}/exceptions.jsonl",
    "export exceptions --output {folder}/exceptions.csv",
    "export exceptions --output {folder}/exceptions.xlsx",
    "export fills --output {folder}/fills.jsonl",
    "export fills --output {folder}/fills.csv",
    "export fills --output {folder}/fills.parquet",
    "export fills --venue XSWX --output {folder}/few-fills.xlsx",
    "export log --output {folder}/log.jsonl",
    "export rebates --output {folder}/rebates.csv",
    "export statements --output {folder}/statements.csv",
    "ingest --firm {folder}/{name}.csv",
    "reconcile",
    "withdraw {name}.csv --reason Timing",
    "settings {folder}/one-venue.toml",
    "pack --output {folder}/pack.zip",
    "verify {folder}/pack.zip",
    "verify",
    "rebuild",
)
# These exit with 1 to say that something waits for a person, and with 2 while the home has its quarantined rows.
# `agents evaluate` does so once the pages' incident has been confirmed as breaks, which the agent would have matched.
_REPORTING = ("reconcile", "rebates", "agents")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("--only", default="", help="time only the commands that contain this")
    options = parser.parse_args()
    commands = [command for command in COMMANDS if options.only in command]
    with (
        worked_home(SMALL_FILLS, options.seed) as small,
        worked_home(options.fills, options.seed, options.home) as large,
    ):
        print(f"Seed {options.seed}.\n\n| Command | Small s | MB | Large s | MB |\n|---|--:|--:|--:|--:|", flush=True)
        for command, *runs in zip(commands, timings(small, commands), timings(large, commands), strict=True):
            figures = " | ".join(f"{run.seconds:.1f} | {run.peak_mb:,.0f}" for run in runs)
            print(f"| `tieout {command.replace('{folder}/', '').format(name='ten-fills')}` | {figures} |", flush=True)


def timings(home: Home, commands: list[str]) -> Iterator[Run]:
    with scratch_folder() as folder, home.connect():
        name = _write_inputs(folder)
        for command in commands:
            words = [word.format(folder=folder, name=name) for word in command.split()]
            yield home.tieout(*words, allowed=(0, 1, 2) if words[0] in _REPORTING else (0,))


def _write_inputs(folder: Path) -> str:
    """Different each time, so that a kept home has seen neither."""
    now = datetime.now(UTC)
    name = f"ten-fills-{now:%Y%m%d%H%M%S}"
    rows = (f"XSWX,NESN,buy,CHF,{name},{name}-{n},10,84.1{n},{now.isoformat()}\n" for n in range(10))
    (folder / f"{name}.csv").write_text(
        "venue,symbol,side,currency,client_order_id,exec_id,qty,price,time\n" + "".join(rows)
    )
    (folder / "one-venue.toml").write_text(f"[venues.XSWX]\nassumed_dispersion_s = 0.1{now:%M%S}\n")
    return name


if __name__ == "__main__":
    main()
