"""From a file's bytes to blocks of whole lines, within stated limits."""

import codecs
import gzip
import json
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, BinaryIO, cast

import polars as pl

from journal.errors import Refused
from readers.questions import Unanswered

MIB = 1 << 20
BLOCK_BYTES = 24 * MIB
HEAD_BYTES = MIB // 4
MAX_LINE_BYTES = MIB
MAX_FILE_BYTES = 16 * 1024 * MIB
# Real trade files shrink 5 to 40 times.
MAX_EXPANSION = 200
GZIP, ZIP = b"\x1f\x8b", b"PK\x03\x04"


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    """Text that is not UTF-8 comes from Excel on Windows, unless the source's `encoding` says otherwise."""
    stray = cast(UnicodeDecodeError, error)
    return stray.object[stray.start : stray.end].decode("cp1252", "replace"), stray.end


codecs.register_error("windows-1252", _as_windows_1252)


@contextmanager
def naming(name: str) -> Iterator[None]:
    try:
        yield
    except Unanswered as unanswered:
        raise Unanswered(*unanswered.questions, file=name) from unanswered
    except Refused as refusal:
        raise Refused(f"{name}: {refusal}") from refusal


def size_of(stream: BinaryIO) -> int:
    return stream.seek(0, 2)


def start_of(stream: BinaryIO, size: int) -> bytes:
    stream.seek(0)
    return stream.read(size)


def check_expansion(packed_bytes: int, unpacked_bytes: int) -> None:
    if unpacked_bytes > MAX_FILE_BYTES:
        raise Refused(f"it is larger than {MAX_FILE_BYTES >> 30} GiB; split it")
    if unpacked_bytes > max(16 * MIB, packed_bytes * MAX_EXPANSION):
        raise Refused(f"it unpacks to more than {MAX_EXPANSION} times its size, which no trade file does")


def unpacked(stream: BinaryIO) -> BinaryIO:
    size = size_of(stream)
    check_expansion(size, size)
    mark = start_of(stream, 4)
    stream.seek(0)
    try:
        if mark.startswith(GZIP):
            return _spooled(gzip.GzipFile(fileobj=stream, mode="rb"), size)
        if mark == ZIP:
            with zipfile.ZipFile(stream) as archive:
                if "xl/workbook.xml" not in archive.namelist():
                    return _spooled(archive.open(_only_file(archive)), size)
    except (OSError, EOFError, ValueError, RuntimeError, zlib.error, zipfile.BadZipFile) as error:
        kind = "zip archive or workbook is locked," if mark == ZIP else "gzip data is"
        raise Refused(f"its {kind} damaged or cut short ({str(error)[:100]!r})") from error
    return stream


def _only_file(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    # macOS adds files of its own to an archive.
    parts = [
        part for part in archive.infolist() if not part.is_dir() and not re.search(r"(^|/)(\.|__MACOSX)", part.filename)
    ]
    if len(parts) != 1:
        names = ", ".join(repr(part.filename[:40]) for part in parts[:5])
        raise Refused(f"it is a zip archive of {len(parts)} files ({names}); unpack it, and load each file")
    if parts[0].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Refused("it is a zip archive with an unusual kind of compression; unpack it first")
    return parts[0]


def _spooled(packed: IO[bytes] | gzip.GzipFile, packed_bytes: int) -> BinaryIO:
    plain = tempfile.SpooledTemporaryFile(BLOCK_BYTES)  # noqa: SIM115 - it lives as long as the reading does.
    with packed:
        while block := packed.read(MIB):
            plain.write(block)
            check_expansion(packed_bytes, plain.tell())
    return cast(BinaryIO, plain)


def byte_blocks(stream: BinaryIO, size: int = BLOCK_BYTES) -> Iterator[bytes]:
    stream.seek(0)
    while block := stream.read(size):
        yield block


def encoding_of(stream: BinaryIO, chosen: str | None) -> str:
    try:
        "".encode(chosen or "utf-8")
    except (LookupError, ValueError) as error:
        raise Refused(f"the setting `encoding` names no known encoding: {chosen!r}") from error
    marked = json.detect_encoding(start_of(stream, 4))
    return chosen if chosen and marked == "utf-8" else marked


def utf8_blocks(stream: BinaryIO, chosen: str | None, size: int = BLOCK_BYTES) -> Iterator[bytes]:
    """The file as UTF-8 with \\n for each line end, cut anywhere between characters."""
    encoding = encoding_of(stream, chosen)
    decoder = codecs.getincrementaldecoder(encoding)("windows-1252" if encoding == "utf-8" else "replace")
    held = b""
    for raw in byte_blocks(stream, size):
        plain = encoding == "utf-8" and raw.isascii() and not decoder.getstate()[0]
        block = held + (raw if plain else decoder.decode(raw).encode())
        block, held = (block[:-1], b"\r") if block.endswith(b"\r") else (block, b"")
        yield block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block
    yield decoder.decode(b"", final=True).encode() + (b"\n" if held else b"")


def head_of(stream: BinaryIO, encoding: str | None) -> str:
    return next(utf8_blocks(stream, encoding, HEAD_BYTES)).decode()


def whole_lines(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """The same bytes, cut at line ends. Only the last block may lack one."""
    held = b""
    for block in filter(None, blocks):
        cut = held.rfind(b"\n") + 1
        if cut:
            yield held[:cut]
        held = held[cut:] + block
        if len(held) - held.rfind(b"\n") > MAX_LINE_BYTES:
            raise Refused(f"it has a line longer than {MAX_LINE_BYTES // MIB} MiB")
    if held:
        yield held


def lines_of(block: bytes) -> pl.Series:
    return pl.Series("text", [block.decode().removesuffix("\n")]).str.split("\n").explode(empty_as_null=False)


def numbered_lines(stream: BinaryIO, encoding: str | None) -> Iterator[tuple[int, str]]:
    """The lines that are not blank."""
    blocks = whole_lines(utf8_blocks(stream, encoding, MIB))
    lines = (line for block in blocks for line in block.decode().removesuffix("\n").split("\n"))
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())
