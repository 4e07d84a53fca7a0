"""What this package puts on the log, and what it reads from others' entries."""

from collections.abc import Sequence

import msgspec


class Directive(msgspec.Struct, frozen=True):
    """What a decision tells the fold to do with some fills."""

    kind: str  # A value of Ruling.Kind.
    fill_ids: Sequence[int]
    key: str | None = None  # For a link or an alias.


class Binding(msgspec.Struct, frozen=True):
    """The fields that an event of any kind must have to bind the fold, so that its rulings can be verified."""

    directives: Sequence[Directive] = ()
    revokes: int | None = None  # The entry whose directives no longer hold.
