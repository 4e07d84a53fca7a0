"""A change to policy or settings, as the values that it alters.

Proposals are kept as edits and not as whole documents, so that one can still be approved after another that
touched something else, and cannot undo it.
"""

import copy
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import msgspec

from escalation.domain.policy import Policy
from journal.errors import Conflict, Refused
from recon.domain.settings import Settings, check_id_rules, parse

Name = Literal["policy", "settings"]
Tree = dict[str, Any]

_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")
_SCOPE = ("side", "name", "venue")


class Edit(msgspec.Struct, frozen=True):
    """None stands for no value: the default, or no such entry."""

    path: tuple[str, ...]
    before: Any
    after: Any


def name_of(document: Policy | Settings) -> Name:
    return "policy" if isinstance(document, Policy) else "settings"


def source_key(side: str, name: str | None, venue: str | None) -> str:
    return json.dumps([side, name, venue])


def tree_of(document: Policy | Settings) -> Tree:
    """The document as plain data, with each source under its scope so that it has a path."""
    tree: Tree = msgspec.json.decode(msgspec.json.encode(document))
    if isinstance(document, Policy):
        return tree
    entries = zip(document.sources, tree.get("sources", []), strict=True)
    sources = {
        source_key(*source.scope): {k: v for k, v in data.items() if k not in _SCOPE} for source, data in entries
    }
    return {"venues": tree.get("venues", {}), "sources": sources, "instruments": tree.get("instruments", {})}


def parsed(name: Name, data: Any) -> Policy | Settings:
    if any(_UNSTORABLE.search(text) for text in _texts(data)):
        raise Refused("A name or value holds a NUL, or half of a Unicode character.")
    if name == "policy":
        return parse(data, Policy, "Policy")
    settings = parse(data, Settings, "Settings")
    for source in settings.sources:
        check_id_rules(source.id_rules)
    if len({source.scope for source in settings.sources}) < len(settings.sources):
        raise Refused("Two entries of the sources have the same side, venue and name.")
    return settings


def _texts(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list):
        for item in [*data, *data.values()] if isinstance(data, dict) else data:
            yield from _texts(item)


def document_of(name: Name, tree: Tree) -> Policy | Settings:
    if name == "settings":
        sources = [dict(zip(_SCOPE, json.loads(key), strict=True), **data) for key, data in tree["sources"].items()]
        tree = {**tree, "sources": sources}
    return parsed(name, tree)


def between(old: Policy | Settings, new: Policy | Settings) -> list[Edit]:
    return list(_differences((), tree_of(old), tree_of(new)))


def _differences(path: tuple[str, ...], old: Any, new: Any) -> Iterator[Edit]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences((*path, key), old.get(key), new.get(key))
    elif old != new:
        yield Edit(path, old, new)


def applied(document: Policy | Settings, edits: Sequence[Edit]) -> Policy | Settings:
    tree = tree_of(document)
    for edit in edits:
        *parents, last = edit.path
        holder = value_at(tree, parents)
        if holder is None or holder.get(last) != edit.before:
            raise Conflict("What this change alters has itself changed since it was proposed. Propose it again.")
        if edit.after is None:
            del holder[last]
        else:
            holder[last] = copy.deepcopy(edit.after)
    return document_of(name_of(document), tree)


def value_at(tree: Tree, path: Sequence[str]) -> Any:
    found: Any = tree
    for key in path:
        found = None if found is None else found.get(key)
    return found


def leaves(edits: Sequence[Edit]) -> Iterator[Edit]:
    """The same edits, with each whole entry that is added or removed spelt out value by value."""
    for edit in edits:
        whole = edit.before or edit.after
        if isinstance(whole, dict) and whole:
            yield from leaves(list(_differences(edit.path, edit.before or {}, edit.after or {})))
        else:
            yield edit
