from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from access.domain.roles import COMMAND_LINE
from tieout.management.base import TieoutCommand


class Command(TieoutCommand):
    help = (
        "Take a file that was loaded by mistake out of the books.\n"
        "It stays on the log, and can then be loaded again: on the other side, say, or in another zone."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="its name, or its number in `tieout files`")
        parser.add_argument("--reason", required=True, help="goes on the log")

    def handle(self, *args: Any, **options: Any) -> None:
        from intake.operations import withdrawal
        from intake.queries import loaded
        from tieout.management import summary

        batch = withdrawal.withdraw(COMMAND_LINE, loaded.file_called(options["file"].name).id, options["reason"])
        self.stdout.write("\n".join([*summary.of_files([batch]), *summary.of_books()]))
