from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from journal.errors import Refused
from tieout.management.arguments import add_origin
from tieout.management.base import TieoutCommand

POLL_SECONDS = 0.05


class Command(TieoutCommand):
    help = "Store a FIX log as it grows, through rotation and restarts."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument(
            "--as",
            dest="kind",
            choices=["exchange", "firm"],
            default="exchange",
            help="a venue's drop copy (the default), or the firm's own log, which yields its orders too",
        )
        add_origin(parser)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        from intake.operations.following import Follower
        from tieout.management.polling import poll

        if file.exists() and not file.is_file():
            raise Refused(f"{file}: it is not a file.")
        # Not resolved: the name may be a link that is pointed at each day's log.
        path = file.absolute()
        self.stdout.write(f"{'Following' if path.exists() else 'Waiting for'} {path} (Ctrl-C stops it)")
        self.stdout.flush()
        poll(lambda: Follower(path, options["kind"], options["venue"], options["source"]).step, POLL_SECONDS, 0)
