"""The demo's home at any size: a day with many exceptions, a desk's work on it, and something of every other kind."""

import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path

from access.domain.roles import Actor
from benchmarks.harness import Home, add_seed, run, scratch_folder

# About one exception for every twenty fills: 50,000 in a million.
BREAK_RATE = 0.39
DECIDED_ONE_IN = 50
_MARK = "made-by-a-benchmark"


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--fills", type=int, default=1_000_000)
    parser.add_argument("--home", type=Path, help="keep the large home here, or use the one that an earlier run kept")
    add_seed(parser)


@contextmanager
def worked_home(fills: int, seed: int, kept: Path | None = None) -> Iterator[Home]:
    with scratch_folder() as folder:
        home = Home(kept.resolve() if kept else folder / "home")
        if not home.path.exists():
            home.tieout("migrate")
            # In another process, so that this one's memory and caches are those of one that has done nothing.
            run(sys.executable, "-m", __name__, home.path, fills, seed)
        elif not (home.path / _MARK).exists():
            sys.exit(f"{home.path} was not made by a benchmark, which would write to it. Name a new folder.")
        (home.path / _MARK).touch()
        yield home


def _work(home: Home, fills: int, seed: int) -> None:
    home.set_up_django()
    from django.db import connection

    from agents.operations import suggestions
    from escalation.queries import cases
    from intake.operations import uploads
    from journal.queries import head_seq
    from tieout.demo import story

    with scratch_folder() as folder:
        demo = story.Demo(datetime.now(UTC), folder, seed, fills, BREAK_RATE)
        for step in story.STEPS:
            step(demo)
            if step is story.trade:
                _sign_off_every_venue(demo.people)
        suggested = cases.still_open().filter(
            suggestion__action__startswith="suggest", proposal__isnull=True, owner=None
        )
        chosen = list(suggested.order_by("id").values_list("id", flat=True))[::DECIDED_ONE_IN]
        suggestions.confirm_each(demo.people["operator"], chosen, head_seq())
        rows = (folder / "firm.csv").read_bytes().splitlines(keepends=True)[:1000]
        uploads.receive(demo.people["supervisor"], [("blotter.csv", BytesIO(b"".join(rows)))])
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")  # As autovacuum would, within a minute of the load.


def _sign_off_every_venue(people: dict[str, Actor]) -> None:
    """Before the rest of the story, which then shows as changes to these days."""
    from compliance.operations import signing_off
    from compliance.queries import days

    why = "Being chased."
    for day in days.recent()[0]:
        asked = signing_off.request(
            people["second-supervisor"], day.venue, day.day, {}, other_reason=why, nothing_to_report=True, note=why
        )
        signing_off.approve(people["supervisor"], asked.version)


if __name__ == "__main__":
    _work(Home(Path(sys.argv[1])), int(sys.argv[2]), int(sys.argv[3]))
