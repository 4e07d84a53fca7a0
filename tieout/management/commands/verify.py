import re
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any, NoReturn

from tieout.management.base import TieoutCommand


class Command(TieoutCommand):
    help = (
        "Check that nothing in the store, or in an audit pack, has been changed.\n"
        "Exit status: 0 all is whole; 1 it is not, and the first fault is named; 2 it could not be checked."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("pack", nargs="?", type=Path, metavar="PACK", help="a pack; it needs no database")
        parser.add_argument(
            "--public-key", metavar="KEY", help="require this signer: a public key's PEM file, or its fingerprint"
        )

    def needs_database(self, options: dict[str, Any]) -> bool:
        return options["pack"] is None

    def handle(self, *args: Any, **options: Any) -> None:
        pinned = None if options["public_key"] is None else _fingerprint(options["public_key"])
        lines = self._of_pack(options["pack"], pinned) if options["pack"] else self._of_store(pinned)
        self.stdout.write("\n".join(lines))

    def _of_store(self, pinned: str | None) -> list[str]:
        from compliance.operations import verifying

        verdict = verifying.verify()
        if verdict.fault:
            self._fail(verdict.fault)
        if pinned not in (None, verdict.signer):
            self._fail("The last checkpoint was not signed by the key expected.")
        if not verdict.entries:
            return ["Whole, and empty."]
        signed = [f"Signed up to entry {verdict.signed_entries:,} by the key with fingerprint {verdict.signer}."]
        whole = f"Whole: {verdict.entries:,} log entries, ending in {verdict.hash}."
        return [whole, *(signed if verdict.signer else []), *verdict.caveats]

    def _of_pack(self, path: Path, pinned: str | None) -> list[str]:
        from journal.domain import packs, signing

        with path.open("rb", buffering=0) as file:
            try:
                manifest = packs.verify(file, pinned)
            except packs.Broken as fault:
                self._fail(str(fault))
        return [
            f"Whole: log entries {manifest.after.seq + 1:,} to {manifest.last.seq:,}, ending in {manifest.last.hash}.",
            f"Signed by the key with fingerprint {signing.fingerprint(manifest.signer)}.",
            "That is the key expected."
            if pinned
            else "Anyone can make a key: compare this one with the firm's, or pin it with --public-key.",
        ]

    def _fail(self, fault: str) -> NoReturn:
        from compliance.domain.verdicts import one_line

        self.stdout.write(f"Not whole. {one_line(fault)}")
        sys.exit(1)


def _fingerprint(key: str) -> str:
    from journal import vault
    from journal.domain import signing

    is_fingerprint = re.fullmatch("[0-9a-fA-F]{64}", key)
    return key.lower() if is_fingerprint else signing.fingerprint(vault.public_key_in(Path(key)))
