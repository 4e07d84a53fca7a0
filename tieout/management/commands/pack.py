import os
import tempfile
from argparse import ArgumentParser
from datetime import date
from pathlib import Path
from typing import Any

from access.domain.roles import COMMAND_LINE
from journal.errors import Refused
from tieout.management.base import TieoutCommand


class Command(TieoutCommand):
    help = "Write a signed audit pack, which `tieout verify FILE.zip` checks with no database."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--output", required=True, type=Path, metavar="FILE.zip")
        for flag, end in (("--from", "first"), ("--to", "last")):
            about = f"the {end} day to cover, in UTC (default: the {end} there is)"
            parser.add_argument(flag, dest=f"{end}_day", type=day, metavar="YYYY-MM-DD", help=about)

    def handle(self, *args: Any, **options: Any) -> None:
        from compliance.operations import packing
        from journal.domain import signing
        from workbench.compliance.pack_report import render_report

        output: Path = options["output"]
        if not output.parent.is_dir() or (output.exists() and not output.is_file()):
            raise Refused(f"{output} must name an ordinary file, in a folder that exists.")
        # An earlier pack of that name stays until the new one is whole.
        with tempfile.TemporaryDirectory(dir=output.parent, prefix=".pack-") as folder:
            draft = Path(folder) / "pack.zip"
            draft.touch(mode=0o600)  # It holds every trade.
            with draft.open("w+b", buffering=0) as file:
                manifest = packing.export(COMMAND_LINE, file, render_report, options["first_day"], options["last_day"])
            os.replace(draft, output)
        self.stdout.write(f"Wrote {output}: log entries {manifest.after.seq + 1:,} to {manifest.last.seq:,}.")
        self.stdout.write(f"Signed by the key with fingerprint {signing.fingerprint(manifest.signer)}.")


def day(text: str) -> date:
    return date.fromisoformat(text)
