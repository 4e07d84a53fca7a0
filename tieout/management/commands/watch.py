from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from tieout.management.arguments import FILE_KINDS, add_reading, positive
from tieout.management.base import TieoutCommand


class Command(TieoutCommand):
    help = "Store each file that is dropped into a folder, on this machine or by SFTP or S3."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", metavar="FOLDER", help="a path, sftp://user@host/folder or s3://bucket/prefix")
        for kind, holding in FILE_KINDS.items():
            parser.add_argument(
                f"--{kind}",
                dest=kind,
                action="append",
                default=[],
                metavar="PATTERN",
                help=f"names of files of {holding}",
            )
        parser.add_argument(
            "--as",
            dest="other_kind",
            choices=FILE_KINDS,
            help="what any other file holds (default: exchange; with a pattern, other files are passed over)",
        )
        parser.add_argument(
            "--steady",
            type=positive,
            default=5,
            metavar="SECONDS",
            help="how long a file must stay unchanged before it is taken (default: %(default)s)",
        )
        parser.add_argument("--identity", type=Path, metavar="FILE", help="a private key for SFTP")
        parser.add_argument("--known-hosts", type=Path, metavar="FILE", help="default: ~/.ssh/known_hosts")
        add_reading(parser)

    def handle(self, *args: Any, folder: str, steady: int, **options: Any) -> None:
        from intake.operations import drop_folders
        from intake.operations.watching import Watcher
        from tieout.management import inputs
        from tieout.management.polling import poll

        watched = drop_folders.at(folder, identity=options["identity"], known_hosts=options["known_hosts"])
        watched.listing()  # So that a wrong address or host key is refused at once.
        patterns = {kind: options[kind] for kind in inputs.KINDS if options[kind]}
        other_kind: Any = options["other_kind"] or (None if patterns else "exchange")
        watcher = Watcher(watched, lambda *file: inputs.store_opened([file], options), patterns, other_kind)
        self.stdout.write(f"Watching {watched.address} (Ctrl-C stops it)")
        self.stdout.flush()
        poll(lambda: watcher.look, steady, steady)
