"""Reading settings written as NAME=VALUE, which answer a reader's question for one run."""

from collections.abc import Iterable
from typing import Any

import msgspec

from journal.errors import Refused
from readers.options import ReadOptions

_KINDS = ("orders", "firm", "exchange", "clearing", "clock", "positions", "firm-positions")
# How many names follow a table's own. The last may hold dots, as a header can.
_DEPTHS = {"columns": 1, "order_columns": 1, "defaults": 1, "skip": 1, "words": 2}


def applied(options: ReadOptions, kind: str, answers: Iterable[str]) -> ReadOptions:
    """`date_order=dmy` holds for every file, and `exchange.columns.price=Px` for files of one kind."""
    for answer in answers:
        name, equals, value = answer.partition("=")
        if not equals:
            raise Refused(f"{answer}: write it as NAME=VALUE, such as date_order=dmy.")
        first, _, rest = name.partition(".")
        only_for, name = (first, rest) if first in _KINDS else (kind, name)
        try:
            changed = msgspec.convert(_with(msgspec.to_builtins(options), name, value), ReadOptions, strict=False)
        except msgspec.ValidationError as error:
            raise Refused(f"{answer}: {error}") from None
        if only_for == kind:
            options = changed
    return options


def form_of(setting: str) -> str:
    if isinstance(getattr(ReadOptions(), setting, None), bool):
        return f"{setting}=true"
    return f"{setting}{'.NAME' * (_DEPTHS.get(setting.partition('.')[0], 0) - setting.count('.'))}=VALUE"


def _with(settings: dict[str, Any], name: str, value: str) -> dict[str, Any]:
    depth = _DEPTHS.get(name.partition(".")[0], 0)
    *tables, last = name.split(".", depth)
    if len(tables) < depth:
        raise Refused(f"{name}: it is a table, so name an entry, as in columns.price=Px or words.side.K=buy.")
    table = settings
    for key in tables:
        table = table.setdefault(key, {})
    table[last] = [*table.get(last, ()), value] if tables == ["skip"] else value
    return settings
