from dataclasses import dataclass
from typing import BinaryIO, Literal

from journal import batches, originals
from journal.errors import Refused
from readers.content import naming
from rebates.domain import programmes

MAX_BYTES = 1 << 16


@dataclass(frozen=True)
class ProgrammeFile:
    name: str
    format: str
    original: bytes
    programme: programmes.Programme
    effective_us: int | None

    @property
    def fingerprint(self) -> str:
        return batches.fingerprint(originals.sha256([self.original]), ["programme"])


def read_programme(stream: BinaryIO, name: str, format: Literal["toml", "json"] = "toml") -> ProgrammeFile:
    written = stream.read(MAX_BYTES + 1)
    with naming(name):
        if len(written) > MAX_BYTES:
            raise Refused(f"it is larger than {MAX_BYTES >> 10} KiB, which no programme is")
        return ProgrammeFile(name, format, written, *programmes.parse(written, format))
