import sys
from argparse import ArgumentParser
from contextlib import nullcontext
from datetime import date
from pathlib import Path
from typing import Any

from journal import queries
from journal.errors import Refused
from tieout.management.base import TieoutCommand

TABLES = ("exceptions", "fills", "rebates", "statements", "log")
FORMATS = ("jsonl", "csv", "xlsx", "parquet")


class Command(TieoutCommand):
    help = "Write out a table as JSON Lines, CSV, XLSX or Parquet."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("table", choices=TABLES)
        parser.add_argument("--format", choices=FORMATS, help="default: as --output ends, else jsonl")
        parser.add_argument("--output", type=Path, metavar="FILE", help="default: standard output")
        parser.add_argument("--status", action="append", default=[], help="such as open; for fills, their state")
        parser.add_argument("--venue", action="append", default=[], metavar="NAME", help="a venue or a clearer")
        parser.add_argument("--from", dest="first_day", type=date.fromisoformat, metavar="DAY", help="the first day")
        parser.add_argument("--to", dest="last_day", type=date.fromisoformat, metavar="DAY", help="the last day")

    def handle(self, *args: Any, **options: Any) -> None:
        from journal import writers
        from tieout.management import exported

        output: Path | None = options["output"]
        ending = output.suffix.lower().lstrip(".") if output else ""
        format = options["format"] or (ending if ending in FORMATS else "jsonl")
        if format in ("xlsx", "parquet") and not output and sys.stdout.isatty():
            raise Refused(f"That cannot be shown on a terminal. Add --output FILE.{format}.")
        days = {name: options[name] for name in ("first_day", "last_day") if options[name]}
        with queries.snapshot():
            table = exported.table(options["table"], exported.Selection(options["status"], options["venue"], **days))
            with output.open("wb") if output else nullcontext(sys.stdout.buffer) as file:
                file.writelines(writers.write(table, format))
