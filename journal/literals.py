"""Values as the text that PostgreSQL reads, for the types that psycopg is slow to adapt row by row."""

from collections.abc import Sequence

import msgspec

_encode = msgspec.json.Encoder().encode


def array(values: Sequence[str] | Sequence[int] | None) -> str | list[object] | None:
    """An array is written as in JSON but for its brackets, unless something in it has to be escaped."""
    if values is None:
        return None
    text = _encode(values).decode()
    return list(values) if "\\" in text else f"{{{text[1:-1]}}}"


def json(value: object) -> str | None:
    return None if value is None else _encode(value).decode()
