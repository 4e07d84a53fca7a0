from typing import Any, TypeVar

import msgspec

from journal.errors import Refused


class Document(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Data that people write, so a misspelt name is an error."""


DocumentT = TypeVar("DocumentT", bound=Document)


def parse(data: Any, kind: type[DocumentT], label: str) -> DocumentT:
    """Checks plain data, such as parsed TOML or JSON, against one of the documents."""
    try:
        return msgspec.convert(data, kind, strict=False)
    except msgspec.ValidationError as error:
        raise Refused(f"{label}: {error}") from None
