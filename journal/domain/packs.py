"""Checks an audit pack, with nothing but the file. docs/pack-format.md describes what is read here.

A pack comes from outside, so it is never unpacked, and every read has a bound.
"""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, Annotated, Any, Literal

import msgspec

from journal.domain import chain, signing
from journal.domain.log_events import BatchStored
from journal.domain.signing import Checkpoint, Hex32

MANIFEST, SIGNATURE = "manifest.json", "manifest.sig"
EVENTS, ROWS, CHECKPOINTS = "events.jsonl", "rows.txt", "checkpoints.jsonl"


SMALL_BYTES = 1 << 20  # For the zip's directory, and for the manifest.
LINE_BYTES = 64 << 20
EXPANSION = 200

Count = Annotated[int, msgspec.Meta(ge=0)]


class Place(msgspec.Struct, frozen=True):
    seq: Count
    hash: Hex32


class Member(msgspec.Struct, frozen=True):
    size: Count
    sha256: Hex32


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    format: Literal["tieout-pack-1"]
    made_at: str
    made_by: str
    first_day: str | None
    last_day: str | None
    after: Place  # The entry before the first of the pack's events.
    last: Place
    tables: list[str]  # Those whose rows are in the pack.
    signer: Hex32
    checkpoint_keys: list[Hex32]
    members: dict[str, Member]


class Line(msgspec.Struct, frozen=True):
    seq: int
    hash: str
    payload: str


class Broken(Exception):
    """The first thing that is wrong with a pack."""


class _Header(msgspec.Struct):
    seq: int
    kind: str
    body: msgspec.Raw


class _Part(msgspec.Struct):
    table: str
    first_id: int
    sha256: str


class _Batch(msgspec.Struct):
    id: int
    parts: list[_Part]


class _Sips(io.BufferedReader):
    """zipfile reads a directory whole, at whatever size the file claims for it."""

    def read(self, size: int | None = -1) -> bytes:
        if size is not None and size > 2 * SMALL_BYTES:
            raise Broken("It lists far more members than a pack has.")
        return super().read(size)


def verify(file: io.RawIOBase, pinned_fingerprint: str | None = None) -> Manifest:
    """Returns the manifest of a pack that is whole, and raises Broken for any other file."""
    size, reader = file.seek(0, io.SEEK_END), _Sips(file)
    try:
        with zipfile.ZipFile(reader) as archive:
            _check_bounds(archive, size)
            manifest = _signed_manifest(archive, pinned_fingerprint)
            _check_members(archive, manifest)
            with archive.open(EVENTS) as events, archive.open(ROWS) as rows, archive.open(CHECKPOINTS) as signed:
                _check_events(manifest, io.BufferedReader(events), rows, signed)  # type: ignore[type-var]
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, OverflowError) as error:
        raise Broken(f"It is not a sound zip file: {error}.") from None
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise Broken(f"It does not follow the pack format: {error}.") from None
    finally:
        reader.detach()
    return manifest


def _check_bounds(archive: zipfile.ZipFile, size: int) -> None:
    members = archive.infolist()
    if len({member.filename for member in members}) < len(members):
        raise Broken("It holds two members of one name.")
    if any(m.flag_bits & 1 or m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
        raise Broken("It holds a member that is encrypted, or packed by a method other than deflate.")
    if sum(member.file_size for member in members) > EXPANSION * size + SMALL_BYTES:
        raise Broken(f"It would unpack to more than {EXPANSION} times its size.")


def _signed_manifest(archive: zipfile.ZipFile, pinned_fingerprint: str | None) -> Manifest:
    text, signature = _small(archive, MANIFEST), _small(archive, SIGNATURE)
    manifest = msgspec.json.decode(text, type=Manifest)
    if not signing.is_signed(manifest.signer, text, signature.hex()):
        raise Broken(f"{MANIFEST} does not match its signature.")
    if pinned_fingerprint not in (None, signer := signing.fingerprint(manifest.signer)):
        raise Broken(f"It was signed by the key {signer}, not by the one expected.")
    return manifest


def _small(archive: zipfile.ZipFile, name: str) -> bytes:
    if name not in archive.namelist():
        raise Broken(f"{name} is missing.")
    if archive.getinfo(name).file_size > SMALL_BYTES:
        raise Broken(f"{name} is larger than {SMALL_BYTES:,} bytes.")
    with archive.open(name) as member:
        return member.read(SMALL_BYTES)


def _check_members(archive: zipfile.ZipFile, manifest: Manifest) -> None:
    present = set(archive.namelist()) - {MANIFEST, SIGNATURE}
    if missing := {*manifest.members, EVENTS, ROWS, CHECKPOINTS} - present:
        raise Broken(f"{min(missing)} is missing.")
    if extra := present - set(manifest.members):
        raise Broken(f"{min(extra)} is not in the manifest.")
    for name, told in manifest.members.items():
        with archive.open(name) as member:
            if archive.getinfo(name).file_size != told.size or _sha256(member, told.size) != told.sha256:
                raise Broken(f"{name} does not match its digest in the manifest.")


def _check_events(manifest: Manifest, events: IO[bytes], rows: IO[bytes], signed: IO[bytes]) -> None:
    checkpoints = _records(signed, Checkpoint)
    coming = next(checkpoints, None)
    previous, covered = (manifest.after.seq, manifest.after.hash), None
    if manifest.after.seq == 0 and manifest.after.hash != chain.GENESIS:
        raise Broken("The log does not start where every log starts.")
    for line in _records(events, Line):
        _refuse(chain.first_fault([(line.seq, line.payload, line.hash)], previous))
        previous = (line.seq, line.hash)
        header = msgspec.json.decode(line.payload, type=_Header)
        if header.seq != line.seq:
            raise Broken(f"Log entry {line.seq} was written as entry {header.seq}.")
        if header.kind == BatchStored.KIND:
            _check_rows(msgspec.json.decode(header.body, type=_Batch), manifest.tables, rows)
        while coming and coming.seq <= line.seq:
            _refuse(signing.checkpoint_fault(coming, manifest.checkpoint_keys) or signing.mismatch(coming, line.hash))
            covered, coming = previous, next(checkpoints, None)
    _refuse(coming and signing.mismatch(coming, None))
    if not covered == previous == (manifest.last.seq, manifest.last.hash):
        raise Broken(f"The events do not end in a checkpoint of entry {manifest.last.seq}, as the manifest says.")
    if rows.read(1):
        raise Broken(f"{ROWS} holds rows that belong to no batch.")


def _check_rows(batch: _Batch, tables: list[str], rows: IO[bytes]) -> None:
    for part in batch.parts:
        if part.table in tables:
            named, _, size = rows.readline(1000).rpartition(b" ")
            if named != f"# {part.table} {part.first_id}".encode() or _sha256(rows, int(size)) != part.sha256:
                raise Broken(f"Batch {batch.id} has rows in {part.table} that do not match their digest.")


def _records(file: IO[bytes], kind: type) -> Iterator[Any]:
    decoder: msgspec.json.Decoder[Any] = msgspec.json.Decoder(kind)
    while line := file.readline(LINE_BYTES + 1):
        if len(line) > LINE_BYTES:
            raise Broken(f"It holds a line of more than {LINE_BYTES:,} bytes.")
        yield decoder.decode(line)


def _sha256(file: IO[bytes], size: int) -> str:
    digest = hashlib.sha256()
    while size > 0 and (piece := file.read(min(size, SMALL_BYTES))):
        digest.update(piece)
        size -= len(piece)
    # A member that ends before its stated size has no digest.
    return "" if size > 0 else digest.hexdigest()


def _refuse(fault: str | None) -> None:
    if fault:
        raise Broken(fault)
