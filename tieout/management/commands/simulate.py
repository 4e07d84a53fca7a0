import datetime as dt
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from journal.errors import Refused
from tieout.management.arguments import positive
from tieout.management.base import TieoutCommand
from tieout.simulation.day import TRUTH_FILE, Day
from tieout.simulation.rows import COLUMNS
from tieout.simulation.scenario import Scenario
from tieout.simulation.statements import STYLES, ClearedDay

DEFAULT = Scenario()


class Command(TieoutCommand):
    help = "Write a simulated trading day, with the truth about its breaks."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--output", type=Path, required=True, metavar="DIR", help="folder for the files")
        add("--seed", type=int, default=DEFAULT.seed, help="the same seed gives the same day (default: %(default)s)")
        add("--fills", type=positive, default=DEFAULT.fills, help="of both sides together (default: %(default)s)")
        add("--date", type=date, default=DEFAULT.date, help="YYYY-MM-DD (default: %(default)s)")
        for name, default, meaning in (
            ("break", DEFAULT.break_rate, "a real break"),
            ("recoverable", DEFAULT.recoverable_rate, "a damaged id or a venue's own encoding"),
            ("decoy", DEFAULT.decoy_rate, "look-alikes to mislead an agent"),
        ):
            explanation = f"share of orders with {meaning} (default: %(default)s)"
            add(f"--{name}-rate", type=float, default=default, metavar="SHARE", help=explanation)
        add("--kinds", nargs="+", default=(), metavar="KIND", help="plant only these, such as wrong-price")
        add("--restart-ids", action="store_true", help="start order and exec ids again each day")
        add("--summarising", action="store_true", help="a harder day: five of the venues add up executions")
        explanation = "write instead a day and its clearer's statement, with a line for each fill, order, price or day"
        add("--statement", choices=STYLES, help=explanation)
        explanation = "also write a month of clients' deals, with partners and programmes, to DIR/rebates"
        add("--deals", type=positive, metavar="COUNT", help=explanation)

    def needs_database(self, options: dict[str, Any]) -> bool:
        return False

    def handle(self, *args: Any, output: Path, kinds: list[str], **options: Any) -> None:
        chosen = ("seed", "fills", "date", "break_rate", "recoverable_rate", "decoy_rate", "restart_ids", "summarising")
        day = Day(Scenario(kinds=frozenset(kinds), **{name: options[name] for name in chosen}))
        # A real day's files may well have these names.
        if not (output / TRUTH_FILE).exists() and any(
            (output / f"{kind}.csv").exists() for kind in (*COLUMNS, "clearing")
        ):
            raise Refused(f"{output} holds files that the simulator would overwrite: choose another folder.")
        if options["deals"] and not (output / TRUTH_FILE).exists() and (output / "rebates").exists():
            raise Refused(f"{output / 'rebates'} may hold real deals: choose another folder.")
        if options["statement"]:
            self._write_cleared_day(output, options)
            return
        counts = day.write(output)
        for kind in COLUMNS:
            self.stdout.write(f"{counts[kind]:>12,} rows   {output / kind}.csv")
        self.stdout.write(f"{len(day.truth):>12,} cases  {output / TRUTH_FILE}")
        if options["deals"]:
            from tieout.simulation.deals import Stream

            until = dt.datetime.combine(options["date"], dt.time(), dt.UTC)
            Stream(options["seed"], options["deals"], until).write(output / "rebates")
            self.stdout.write(f"{options['deals']:>12,} deals  {output / 'rebates'}")

    def _write_cleared_day(self, output: Path, options: dict[str, Any]) -> None:
        chosen = {name: options[name] for name in ("seed", "fills", "date")}
        records = ClearedDay(**chosen, style=options["statement"], fault_rate=options["break_rate"]).make()
        for kind, count in records.write(output).items():
            self.stdout.write(f"{count:>12,} rows   {output / kind}.csv")
        self.stdout.write(f"{len(records.truth):>12,} cases  {output / TRUTH_FILE}")


def date(text: str) -> dt.date:
    return dt.date.fromisoformat(text)
