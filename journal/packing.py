"""Writes an audit pack: a run of the log, the rows that it vouches for, and whatever the caller adds."""

import hashlib
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import IO, Any

import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.db.models import QuerySet

from journal import vault, verification
from journal.domain import chain, packs, signing
from journal.domain.log_events import BatchStored
from journal.domain.signing import Checkpoint
from journal.errors import Refused
from journal.models import Entry


class Writer:
    """Use it in one snapshot."""

    def __init__(self, file: IO[bytes]) -> None:
        self.archive = zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1)
        self._members: dict[str, packs.Member] = {}

    def add(self, name: str, pieces: Iterable[bytes | memoryview]) -> None:
        digest, size = hashlib.sha256(), 0
        with self.archive.open(name, "w", force_zip64=True) as member:
            for piece in pieces:
                digest.update(piece)
                size += member.write(piece)
        self._members[name] = packs.Member(size, digest.hexdigest())

    def seal(self, first_seq: int, signed: Sequence[Checkpoint], tables: list[str], **described: Any) -> packs.Manifest:
        """Adds the log from `first_seq` to the last of these checkpoints, and then the signed manifest."""
        last, key = signed[-1], signing_key()
        entries = Entry.objects.filter(seq__range=(first_seq, last.seq)).order_by("seq")
        self.add(packs.EVENTS, lines(entries))
        self.add(packs.ROWS, _rows(entries, tables))
        self.add(packs.CHECKPOINTS, (msgspec.json.encode(one) + b"\n" for one in signed))
        before = Entry.objects.filter(seq=first_seq - 1).values_list("hash", flat=True).first()
        manifest = packs.Manifest(
            format="tieout-pack-1",
            after=packs.Place(first_seq - 1, before or chain.GENESIS),
            last=packs.Place(last.seq, last.hash),
            tables=tables,
            signer=signing.public_key(key),
            checkpoint_keys=sorted(vault.trusted_keys()),
            members=dict(self._members),
            **described,
        )
        text = msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"
        self.add(packs.MANIFEST, [text])
        self.add(packs.SIGNATURE, [key.sign(text)])
        return manifest


def signing_key() -> Ed25519PrivateKey:
    if key := vault.private_key():
        return key
    raise Refused(f"The signing key is not in {vault.folder()}.")


def lines(entries: QuerySet[Entry]) -> Iterator[bytes]:
    rows = entries.values_list("seq", "hash", "payload").iterator()
    while some := list(islice(rows, 1000)):
        yield msgspec.json.Encoder().encode_lines([packs.Line(*row) for row in some])


def _rows(entries: QuerySet[Entry], tables: list[str]) -> Iterator[bytes | memoryview]:
    stored = entries.filter(kind=BatchStored.KIND).iterator()
    while some := list(islice(stored, 2000)):
        parts = [part for entry in some for part in verification.parts_of(entry) if part.table in tables]
        for part, csv in zip(parts, verification.stored_bytes(parts), strict=True):
            yield f"# {part.table} {part.first_id} {len(csv)}\n".encode()
            yield csv
