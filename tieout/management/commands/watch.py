from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from journal.errors import Refused
from tieout.management.arguments import add_origin, add_timezone, positive
from tieout.management.base import TieoutCommand


class Command(TieoutCommand):
    help = "Store each statement that is dropped into a folder."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, metavar="FOLDER")
        parser.add_argument(
            "--as",
            dest="kind",
            choices=["exchange", "firm", "orders", "clock"],
            default="exchange",
            help="what the files hold (default: %(default)s)",
        )
        parser.add_argument(
            "--steady",
            type=positive,
            default=5,
            metavar="SECONDS",
            help="how long a file must stay unchanged before it is taken (default: %(default)s)",
        )
        add_origin(parser)
        add_timezone(parser)

    def handle(self, *args: Any, folder: Path, steady: int, **options: Any) -> None:
        from intake.operations.watching import Watcher
        from tieout.management.polling import poll

        if not folder.is_dir():
            raise Refused(f"{folder}: there is no such folder.")
        watcher = Watcher(folder.absolute(), *(options[name] for name in ("kind", "venue", "source", "timezone")))
        self.stdout.write(f"Watching {watcher.folder} (Ctrl-C stops it)")
        self.stdout.flush()
        poll(lambda: watcher.look, steady, steady)
