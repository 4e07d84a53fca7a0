import sys
from argparse import ArgumentParser
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from django.utils.module_loading import import_string

from journal import queries
from journal.errors import Refused
from tieout.management.base import TieoutCommand

TABLES = {
    "exceptions": "escalation.queries.exports.exceptions",
    "fills": "escalation.queries.exports.fills",
    "rebates": "rebates.queries.exports.rebates",
    "statements": "rebates.queries.exports.statements",
    "log": "escalation.queries.exports.log",
}
FORMATS = ("jsonl", "csv", "xlsx")


class Command(TieoutCommand):
    help = "Write out a table as JSON Lines, CSV or XLSX."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("table", choices=TABLES)
        parser.add_argument("--format", choices=FORMATS, help="default: as --output ends, else jsonl")
        parser.add_argument("--output", type=Path, metavar="FILE", help="default: standard output")

    def handle(self, *args: Any, **options: Any) -> None:
        from journal import writers

        output: Path | None = options["output"]
        ending = output.suffix.lower().lstrip(".") if output else ""
        format = options["format"] or (ending if ending in FORMATS else "jsonl")
        if format == "xlsx" and not output and sys.stdout.isatty():
            raise Refused("A workbook cannot be shown on a terminal. Add --output FILE.xlsx.")
        with queries.snapshot(), output.open("wb") if output else nullcontext(sys.stdout.buffer) as file:
            file.writelines(writers.write(import_string(TABLES[options["table"]])(), format))
