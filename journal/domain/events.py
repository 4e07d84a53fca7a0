"""Typed events. Each package declares its own in `domain/log_events.py`.

An event's kind and the names of its fields are a stored format. A new field with a default needs nothing more.
For any other change, raise `VERSION` and add a step to `journal.domain.upgrades`.
"""

from collections.abc import Mapping, Sequence
from types import ModuleType
from typing import Any, ClassVar, Generic, TypeVar

import msgspec

from journal.domain import upgrades


class LogEvent(msgspec.Struct, frozen=True, kw_only=True):
    """Something that happened. Its fields are the body of its entry; the log adds who, when and a number."""

    KIND: ClassVar[str]  # noun.verb, such as batch.stored
    VERSION: ClassVar[int] = 1

    def log_subject(self) -> str:
        """What it is about, such as exception:12."""
        return ""

    def log_tags(self) -> Sequence[str]:
        """What else it can be found by, such as venue:XNYS."""
        return ()

    def sentence(self) -> str:
        """What happened, to follow the name of whoever acted: "Withdrew fills.csv." """
        raise NotImplementedError

    def remarks(self) -> Sequence[str | None]:
        """People's own words, such as a reason or a note."""
        return ()

    def in_words(self) -> str:
        return self.sentence() + "".join(f" “{remark}”" for remark in self.remarks() if remark)


E = TypeVar("E", bound=LogEvent)


class Unreadable(ValueError):
    """An entry of a kind, version or shape that this release does not know."""


def decode(event_type: type[E], kind: str, version: int, body: Mapping[str, Any], tags: Sequence[str]) -> E:
    if kind != event_type.KIND or version > event_type.VERSION:
        raise Unreadable(f"Version {version} of {kind} cannot be read as {event_type.__name__}.")
    try:
        return msgspec.convert(upgrades.upgraded(kind, body, tags, version, event_type.VERSION), event_type)
    except (msgspec.ValidationError, LookupError, TypeError) as fault:
        raise Unreadable(f"An entry of kind {kind} has an unknown shape: {fault}") from fault


class Catalogue(Generic[E]):
    """The events that some modules declare, for a reader that may meet any of them."""

    def __init__(self, base: type[E], *modules: ModuleType) -> None:
        self.types: dict[str, type[E]] = {}
        for declared in (value for module in modules for value in vars(module).values()):
            is_event = isinstance(declared, type) and issubclass(declared, base) and "KIND" in vars(declared)
            if is_event and self.types.setdefault(declared.KIND, declared) is not declared:
                raise TypeError(f"Two events have the kind {declared.KIND}.")

    def type_of(self, kind: str) -> type[E]:
        if kind not in self.types:
            raise Unreadable(f"No event has the kind {kind}.")
        return self.types[kind]
