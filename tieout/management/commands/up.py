import shlex
from argparse import ArgumentParser
from typing import Any

from access.queries.people import supervisor_names
from tieout.management.arguments import add_address, positive
from tieout.management.base import TieoutCommand
from tieout.service import supervisor


class Command(TieoutCommand):
    help = "Run the web server, the workers and the scheduler."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address(parser)
        parser.add_argument(
            "--workers", type=positive, default=2, help="matching workers, and web processes (default: %(default)s)"
        )
        parser.add_argument(
            "--also",
            type=shlex.split,
            action="append",
            default=[],
            metavar="COMMAND",
            help="another command to keep running, such as 'follow dropcopy.log --venue XNYS'",
        )

    def handle(self, *args: Any, host: str, port: int, workers: int, also: list[list[str]], **options: Any) -> None:
        supervisor.serve(host, port, workers=workers, extra=also, announce=self._announce)

    def _announce(self, address: str) -> None:
        self.stdout.write(f"Tieout is at {address} (Ctrl-C stops it)")
        if not supervisor_names():
            self.stdout.write(
                "To make the first account, run in another terminal: tieout account add NAME --role supervisor"
            )
