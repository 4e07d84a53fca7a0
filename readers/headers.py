"""Which of a file's columns is which of Tieout's."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

from journal.errors import Refused
from readers.options import ReadOptions
from readers.spec import Column, Spec
from readers.values.text import folded

ZONE_IN_HEADER = re.compile(r"(?i)[\s_(\[]((?:UTC|GMT)(?:[-+]\d\d?(?::\d\d)?)?)[)\]]? ?$")
Places = dict[str, list[int]]


@lru_cache(4096)
def header_key(header: str) -> str:
    return folded(ZONE_IN_HEADER.sub("", header.strip()[:200]))


@cache
def spelled(spellings: str) -> frozenset[str]:
    return frozenset(word if word[0] == "-" else folded(word) for word in spellings.split(", ") if word)


def recognised(cells: Iterable[str], spec: Spec, options: ReadOptions) -> int:
    """How many of these cells are headers that Tieout knows, which tells the header row from a title."""
    known = set(map(header_key, [*options.columns.values(), *options.order_columns.values()])).union(
        *(spelled(f"{column.name}, {column.spellings}, {column.loose_spellings}") for column in spec.columns)
    )
    return len({header_key(cell[:200]) for cell in cells} & known - {""})


def fits(header: Sequence[str], spec: Spec, options: ReadOptions) -> bool:
    """Whether rows under this header could be read. A setting can still give their venue and side."""
    try:
        found = candidates(header, spec, options)
    except Refused:
        return False
    return all(found.get(c.name) for c in spec.columns if c.required and c.name not in ("venue", "side"))


def place_of(wanted: str, header: Sequence[str]) -> int | None:
    for same in (str.strip, header_key):
        places = [place for place, cell in enumerate(header) if same(cell) == same(wanted) != ""]
        if len(places) > 1:
            raise Refused(f"it has {len(places)} columns called {wanted!r}")
        if places:
            return places[0]
    return None


def chosen(header: Sequence[str], spec: Spec, options: ReadOptions) -> Places:
    """The columns that the source's settings place, or leave unread.

    A header that this file lacks is passed over here: see `check_complete`.
    """
    found: Places = {}
    for column in spec.columns:
        wanted = options.columns.get(column.name)
        if wanted == "":
            found[column.name] = []
        elif wanted and (place := place_of(wanted, header)) is not None:
            found[column.name] = [place]
    return found


def candidates(header: Sequence[str], spec: Spec, options: ReadOptions) -> Places:
    """For each of Tieout's columns, the file's columns that could be meant."""
    found = chosen(header, spec, options)
    keys = list(map(header_key, header))
    for is_loose in (False, True):
        taken = {place for places in found.values() for place in places}
        for column in spec.columns:
            fitting = spelled(column.loose_spellings if is_loose else f"{column.name}, {column.spellings}")
            places = [place for place, key in enumerate(keys) if key in fitting and place not in taken]
            # Tieout's own name settles it, but not for an amount: beside LastPx, `price` is the order's limit.
            exact = [place for place in places if header[place].strip() == column.name and column.type != "number"]
            if places and column.name not in found:
                found[column.name] = exact or places
    lacks_side = "side" not in found and any(column.name == "side" for column in spec.columns)
    if lacks_side and found.get("action") and "action" not in options.columns:
        # Many blotters say Buy or Sell under "Action". Any other word there is quarantined.
        found["side"] = found.pop("action")
    if "time" not in found and "date" in found:
        found["time"] = found.pop("date")
    if options.venue and "venue" not in options.columns and [keys[at] for at in found.get("venue", [])] != ["venue"]:
        found.pop("venue", None)
    if len(found.get("fee", [])) > 1:
        # Fees take no part in matching, so they are not worth a question.
        del found["fee"]
    return found


def _is_supplied(column: Column, options: ReadOptions) -> bool:
    return bool(
        column.name in options.defaults
        or (column.name == "venue" and options.venue)
        or (column.name == "side" and options.signed_quantities)
    )


def check_complete(found: Places, header: Sequence[str], spec: Spec, options: ReadOptions) -> None:
    for column in spec.columns:
        wanted, places = options.columns.get(column.name), found.get(column.name)
        # A source's mapping is for its fills, and it may also send them under Tieout's own names.
        if (
            wanted
            and spec.name == "fills"
            and place_of(wanted, header) is None
            and not (places and header[places[0]] == column.name)
        ):
            raise Refused(f"it has no column {wanted!r}, which the setting `columns.{column.name}` names")
    missing = [c.name for c in spec.columns if c.required and not found.get(c.name) and not _is_supplied(c, options)]
    if missing == ["venue"]:
        raise Refused("it has no venue column; name the venue with --venue")
    if missing and not any(found.values()):
        raise Refused("its format is not one that Tieout reads, or it has no header that Tieout knows")
    if missing:
        shown = ", ".join(cell.strip()[:30] for cell in header[:20] if cell.strip())
        signed = ", or set `signed_quantities` if the quantity's sign is the side" if "side" in missing else ""
        raise Refused(
            f"it has no column for {', '.join(missing)}, which {spec.name} need (its columns are {shown!r}); "
            f"say which is which in the setting `columns`{signed}"
        )


def check_unambiguous(found: Places, header: Sequence[str]) -> None:
    for name, places in found.items():
        if len(places) > 1:
            either = " or ".join(repr(header[place].strip()[:40]) for place in places[:5])
            raise Refused(f"{name} could be the column {either}; choose with the setting `columns.{name}`")
