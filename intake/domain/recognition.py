"""Which earlier upload a new file follows, so that the second day's load asks nothing."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

_MONTHS = (
    "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?"
)
_CHANGES_DAILY = re.compile(f"{_MONTHS}|(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?|copy|t|z")


@dataclass(frozen=True)
class Earlier:
    """A file that was uploaded and still stands, with all that was said or proved about it."""

    id: int
    name: str
    kind: str
    source: str
    reading: Mapping[str, Any]
    infer_orders: bool = False
    complete: bool = True


def name_pattern(name: str) -> tuple[str, ...]:
    """What stays the same from day to day: fills_2026-06-03 (1).csv gives fills, csv."""
    return tuple(word for word in re.findall(r"[^\W\d_]+", name.lower()) if not _CHANGES_DAILY.fullmatch(word))


def followed(name: str, kind_by_name: str, alike: Sequence[Earlier], beside: Sequence[str] = ()) -> Earlier | None:
    """`alike` are the earlier files with this one's whole header, newest first. `beside` names the rest of its upload.

    Two records may share a header, so the names decide between them. Where they cannot, only what all agree on holds.
    """
    pattern = name_pattern(name)
    spoken_for = set(map(name_pattern, beside))
    candidates = [each for each in alike if name_pattern(each.name) == pattern] or [
        each for each in alike if kind_by_name in ("", each.kind) and name_pattern(each.name) not in spoken_for
    ]
    if len({each.kind for each in candidates}) != 1:
        return None
    latest, *others = _latest_of_each_source(candidates)
    reading = {key: value for key, value in latest.reading.items() if all(o.reading.get(key) == value for o in others)}
    if name != latest.name:
        reading = _without_partner(reading)
    return replace(
        latest, reading=reading, source="" if any(o.source != latest.source for o in others) else latest.source
    )


def _latest_of_each_source(candidates: Sequence[Earlier]) -> list[Earlier]:
    found: list[Earlier] = []
    for each in candidates:
        at_venue = [newer for newer in found if newer.reading.get("venue") == each.reading.get("venue")]
        # A source that had no name at first is the one that was named later.
        if not any(each.source in ("", newer.source) for newer in at_venue):
            found.append(each)
    return found


def _without_partner(reading: dict[str, Any]) -> dict[str, Any]:
    """Every account's report has the same header, and crediting one to the last one's partner would pay wrongly."""
    defaults = {key: value for key, value in reading.pop("defaults", {}).items() if key != "partner"}
    return reading | ({"defaults": defaults} if defaults else {})
