"""The hash chain. These bytes are a stored format: every past entry must go on verifying."""

import hashlib
from collections.abc import Iterable, Sequence

import msgspec

GENESIS = "0" * 64

_canonical = msgspec.json.Encoder(order="sorted")


class Hashed(msgspec.Struct, frozen=True, gc=False):
    """All of an entry that its hash covers."""

    seq: int
    at: str
    kind: str
    version: int  # Of the body's shape. The first release wrote none.
    actor: str
    subject: str
    tags: Sequence[str]
    body: msgspec.Struct


def payload_of(entry: Hashed) -> str:
    return _canonical.encode(entry).decode()


def link(previous_hash: str, payload: str) -> str:
    return hashlib.sha256(bytes.fromhex(previous_hash) + payload.encode()).hexdigest()


def first_fault(entries: Iterable[tuple[int, str, str]], after: tuple[int, str] = (0, GENESIS)) -> str | None:
    """The first break in a run of (seq, payload, hash) that should follow the entry `after`."""
    previous_seq, previous_hash = after
    for seq, payload, stored_hash in entries:
        if seq != previous_seq + 1:
            return f"Log entry {previous_seq + 1} is missing: the next one is {seq}."
        if link(previous_hash, payload) != stored_hash:
            return f"Log entry {seq} does not match its hash."
        previous_seq, previous_hash = seq, stored_hash
    return None
