"""Inputs as they came, kept in the database so that one backup holds everything."""

import hashlib
from collections.abc import Iterable, Iterator
from operator import methodcaller

import zstandard

from journal.background import Submit
from journal.models import Block

BLOCK_BYTES = 1 << 20


def sha256(pieces: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(piece)
    return digest.hexdigest()


def store(batch_id: int, pieces: Iterable[bytes], submit: Submit) -> str:
    """Keeps the bytes and returns their SHA-256."""
    digest, compressor, line = hashlib.sha256(), zstandard.ZstdCompressor(level=1), 1
    blocks = (piece[start : start + BLOCK_BYTES] for piece in pieces for start in range(0, len(piece), BLOCK_BYTES))
    statement = "INSERT INTO journal_block (batch_id, number, first_line, data) VALUES (%s, %s, %s, %b)"
    for number, block in enumerate(blocks):
        digest.update(block)
        packed = compressor.compress(block)
        submit(methodcaller("execute", statement, (batch_id, number, line, packed), prepare=True), len(packed))
        line += block.count(b"\n")
    return digest.hexdigest()


def read(batch_id: int) -> Iterator[bytes]:
    for _, block in read_from_line(batch_id, 1):
        yield block


def read_from_line(batch_id: int, line: int) -> Iterator[tuple[int, bytes]]:
    """Each block and the line of its first byte, from the block in which `line` starts. Stop when you have enough."""
    blocks = list(Block.objects.filter(batch_id=batch_id).order_by("number").values_list("id", "first_line"))
    start = max((index for index, (_, first_line) in enumerate(blocks) if first_line < line), default=0)
    for block_id, first_line in blocks[start:]:
        yield first_line, zstandard.decompress(Block.objects.values_list("data", flat=True).get(id=block_id))
