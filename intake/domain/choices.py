"""What an uploaded file probably is, and how a person's choices lie over a source's saved ones."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec

from journal.errors import Refused
from readers.options import ReadOptions
from recon.domain.settings import Settings, SourceSettings, SourceSide


def kind_by_name(name: str, patterns: Mapping[str, str]) -> str:
    """Empty unless the name points one way, since a file on the wrong side ties out with itself."""
    words = re.findall("[a-z]+", name.lower())
    kinds = {kind for kind, pattern in patterns.items() if any(re.fullmatch(pattern, word) for word in words)}
    kinds -= {"firm"} if "orders" in kinds else set()
    return kinds.pop() if len(kinds) == 1 else ""


def overlaid(saved: ReadOptions, chosen: Mapping[str, Any]) -> ReadOptions:
    merged = msgspec.to_builtins(saved)
    for name, value in chosen.items():
        is_table = isinstance(value, dict) and isinstance(merged.get(name), dict)
        merged[name] = merged[name] | value if is_table else value
    try:
        return msgspec.convert(merged, ReadOptions)
    except msgspec.ValidationError as error:
        raise Refused(f"Reading options: {error}") from None


def remembering(settings: Settings, side: SourceSide, name: str, chosen: Mapping[str, Any]) -> Settings:
    entry = next((s for s in settings.sources if s.scope == (side, name, None)), SourceSettings(side=side, name=name))
    return settings.updated(
        Settings(sources=(msgspec.structs.replace(entry, reading=overlaid(entry.reading, chosen)),))
    )
