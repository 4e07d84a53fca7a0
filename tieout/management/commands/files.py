from argparse import ArgumentParser
from typing import Any

from tieout.management.arguments import positive
from tieout.management.base import TieoutCommand


class Command(TieoutCommand):
    help = "List the files that have been loaded, newest first, with the number that `withdraw` takes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--last", type=positive, default=50, metavar="N", help="how many (default: %(default)s)")

    def handle(self, *args: Any, **options: Any) -> None:
        from intake.queries import loaded
        from tieout.management import summary

        self.stdout.write("\n".join(summary.of_files(loaded.files()[: options["last"]])))
