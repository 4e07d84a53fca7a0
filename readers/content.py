"""From a file's bytes to blocks of whole lines, within stated limits."""

import codecs
import gzip
import json
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, cast

import polars as pl

from journal.errors import Refused

MIB = 1 << 20
BLOCK_BYTES = 24 * MIB
HEAD_BYTES = MIB // 4
MAX_LINE_BYTES = MIB
MAX_FILE_BYTES = 16 * 1024 * MIB
# Real trade files shrink 5 to 40 times.
MAX_EXPANSION = 200


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    """Text that is not UTF-8 comes from Excel on Windows, unless the source's `encoding` says otherwise."""
    stray = cast(UnicodeDecodeError, error)
    return stray.object[stray.start : stray.end].decode("cp1252", "replace"), stray.end


codecs.register_error("windows-1252", _as_windows_1252)


@contextmanager
def naming(name: str) -> Iterator[None]:
    try:
        yield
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
    if start_of(stream, 2) != b"\x1f\x8b":
        return stream
    stream.seek(0)
    plain = tempfile.SpooledTemporaryFile(BLOCK_BYTES)  # noqa: SIM115 - it lives as long as the reading does.
    try:
        with gzip.GzipFile(fileobj=stream, mode="rb") as packed:
            while block := packed.read(MIB):
                plain.write(block)
                check_expansion(stream.tell(), plain.tell())
    except (OSError, EOFError, zlib.error) as error:
        raise Refused(f"its gzip data is damaged or cut short ({error})") from error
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
