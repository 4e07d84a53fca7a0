"""Words for the parts of a log entry that its event does not word itself."""

from collections.abc import Mapping
from typing import Any

from journal.domain.words import spaced

_ACTORS = {"system": "Tieout", "command-line": "The command line", "gate": "The gate"}


def who(actor: str) -> str:
    return _ACTORS.get(actor, actor)


def action(kind: str) -> str:
    return spaced(kind.replace(".", " ")).replace("sign off", "sign-off").capitalize()


def of(kind: str, subject: str, body: Mapping[str, Any]) -> str:
    """The log is for ever, so an entry of a kind or shape that this version does not know must still be readable."""
    said = (body.get(name) for name in ("reason", "note"))
    return fallback(kind, subject) + "".join(f" “{words}”" for words in said if words and isinstance(words, str))


def fallback(kind: str, subject: str) -> str:
    return action(kind) + (f": {subject.replace(':', ' ')}." if subject else ".")
