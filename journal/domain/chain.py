"""The hash chain. These bytes are a stored format: every past entry must go on verifying."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

GENESIS = "0" * 64

_canonical = msgspec.json.Encoder(order="sorted")


class Event(msgspec.Struct, frozen=True, kw_only=True):
    """Something that happened, before the log has given it a place and a time."""

    kind: str  # noun.verb, such as batch.stored
    actor: str
    subject: str = ""  # What it is about, such as exception:12.
    tags: Sequence[str] = ()  # What else it can be found by, such as venue:XNYS.
    body: Any = {}
    version: int | msgspec.UnsetType = msgspec.UNSET  # Of the body's shape. The first release wrote none.


def payload_of(event: Event, seq: int, at: str) -> str:
    fields = {**msgspec.structs.asdict(event), "seq": seq, "at": at}
    if event.version is msgspec.UNSET:
        del fields["version"]
    return _canonical.encode(fields).decode()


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
