from dataclasses import dataclass
from typing import BinaryIO, Literal

from journal.errors import Refused
from readers.content import naming, start_of
from readers.options import ReadOptions
from readers.preview import Preview
from rebates.domain import programmes

MAX_BYTES = 1 << 16


@dataclass(frozen=True)
class ProgrammeFile:
    name: str
    format: str
    original: bytes
    programme: programmes.Programme
    effective_us: int | None


def read_programme(stream: BinaryIO, name: str, format: Literal["toml", "json"] = "toml") -> ProgrammeFile:
    written = start_of(stream, MAX_BYTES + 1)
    with naming(name):
        if len(written) > MAX_BYTES:
            raise Refused(f"it is larger than {MAX_BYTES >> 10} KiB, which no programme is")
        return ProgrammeFile(name, format, written, *programmes.parse(written, format))


def preview(stream: BinaryIO, name: str, options: ReadOptions) -> Preview:
    """A row for each tier."""
    try:
        programme = read_programme(stream, name).programme
    except Refused as refusal:
        return Preview(refusal=str(refusal).removeprefix(f"{name}: "))
    shared = {"programme": programme.name, "currency": programme.currency}
    rows = [{**shared, "from_lots": f"{tier.from_lots:f}", "per_lot": f"{tier.per_lot:f}"} for tier in programme.tiers]
    return Preview("toml", rows=rows, row_count=len(rows))
