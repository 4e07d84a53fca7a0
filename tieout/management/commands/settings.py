import tomllib
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import msgspec

from access.domain.roles import COMMAND_LINE
from journal.errors import Refused
from tieout.management.base import TieoutCommand


class Command(TieoutCommand):
    help = (
        "Show the settings of venues and sources, or save those in a TOML file.\n"
        "An entry in the file takes the place of the saved one for the same venue or source. The change is logged."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", nargs="?", type=Path, metavar="FILE.toml")
        parser.add_argument("--second-person", choices=("on", "off"), help="off makes this a one-person desk")

    def handle(self, *args: Any, **options: Any) -> None:
        from escalation.operations import policy
        from escalation.operations.settings import save
        from recon.domain.settings import Settings, parse
        from recon.queries import settings as stored

        if switch := options["second_person"]:
            policy.set_second_person(switch == "on", COMMAND_LINE.name)
            self.stdout.write(f"Second approval is {switch}.")
            if not options["file"]:
                return
        if not (path := options["file"]):
            self.stdout.write(msgspec.toml.encode(stored.in_force()).decode() or "# Nothing is set.")
            return
        try:
            data = tomllib.loads(path.read_text("utf-8-sig"), parse_float=str)
        except ValueError as error:
            raise Refused(f"{path}: {error}") from None
        version = save(parse(data, Settings, str(path)), COMMAND_LINE.name)
        self.stdout.write(f"Settings are at version {version}.")
