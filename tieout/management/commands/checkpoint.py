from argparse import ArgumentParser
from typing import Any

from access.domain.roles import COMMAND_LINE
from tieout.management.base import TieoutCommand


class Command(TieoutCommand):
    help = "Sign the head of the log now, and show the signing key's fingerprint."

    def add_arguments(self, parser: ArgumentParser) -> None:
        choice = parser.add_mutually_exclusive_group()
        choice.add_argument("--rotate-key", action="store_true", help="sign with a new key from now on")
        choice.add_argument(
            "--start-again",
            metavar="REASON",
            help="after a restore that lost entries or checkpoints: accept the log as it is, and say so on it",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        from journal import checkpoints, vault

        if options["rotate_key"]:
            checkpoints.rotate_key(COMMAND_LINE.name)
        elif options["start_again"] is not None:
            checkpoints.restart(COMMAND_LINE.name, options["start_again"])
        if signed := checkpoints.sign():
            self.stdout.write(f"Signed entry {signed.seq:,}, {signed.hash}.")
            self.stdout.write(f"Fingerprint: {signed.signer}\nPublic key: {vault.public_key_path(signed.key)}")
        else:
            self.stdout.write("The log is empty, so there is nothing to sign.")
