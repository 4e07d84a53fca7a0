"""Values as PostgreSQL reads them, for the types that psycopg is slow to adapt row by row."""

import struct
from collections.abc import Sequence

import msgspec

_encode = msgspec.json.Encoder().encode
_TEXT_OID = 25


def array(values: Sequence[str] | Sequence[int] | None) -> str | list[object] | None:
    """An array is written as in JSON but for its brackets, unless something in it has to be escaped."""
    if values is None:
        return None
    text = _encode(values).decode()
    return list(values) if "\\" in text else f"{{{text[1:-1]}}}"


def binary_array(values: Sequence[str]) -> bytes:
    """A text[] for a binary COPY: one dimension, no nulls, the type, the length, the first index, then each element."""
    elements = [len(each).to_bytes(4) + each for each in map(str.encode, values)]
    return struct.pack("!5i", 1, 0, _TEXT_OID, len(elements), 1) + b"".join(elements)


def json(value: object) -> str | None:
    return None if value is None else _encode(value).decode()
