"""Which of a file's columns is which of Tieout's."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import product

from journal.errors import Refused
from readers import charges
from readers.options import ReadOptions
from readers.questions import Question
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

    A header that this file lacks is passed over here: see `missing_columns`.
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
    # Rare columns come last, so that a bare "Amount" or "Trade ID" first goes to the column that needs it more.
    for is_rare, rank in product((False, True), range(3)):
        taken = {place for places in found.values() for place in places}
        for column in spec.columns:
            if column.is_rare == is_rare and column.name not in found:
                fitting = (f"{column.spellings}, {column.name}", column.loose_spellings, column.last_spellings)[rank]
                if places := [at for at, key in enumerate(keys) if key in spelled(fitting) and at not in taken]:
                    found[column.name] = _narrowed(places, header, column, fitting)
    _borrow(found, spec, options)
    if options.venue and "venue" not in options.columns and [keys[at] for at in found.get("venue", [])] != ["venue"]:
        found.pop("venue", None)
    return charges.placed(found, header) if spec.holds_fills else found


def _narrowed(places: list[int], header: Sequence[str], column: Column, fitting: str) -> list[int]:
    # Tieout's own name settles it, but not for a number: beside LastPx, `price` is the order's limit.
    if column.type != "number" and (exact := [place for place in places if header[place].strip() == column.name]):
        return exact
    if (column.is_rare or column.is_lenient) and not column.adds_up:
        best_first = list(map(folded, fitting.split(", ")))
        return [min(places, key=lambda place: best_first.index(header_key(header[place])))]
    return places


def _borrow(found: Places, spec: Spec, options: ReadOptions) -> None:
    """Lets one column stand in for another that the file lacks."""
    if spec.has("side") and "side" not in found and found.get("action") and "action" not in options.columns:
        # Many blotters say Buy or Sell under "Action". Any other word there is quarantined.
        found["side"] = found.pop("action")
    if "symbol" not in found and (codes := [found[name] for name in ("isin", "cusip", "sedol") if found.get(name)]):
        found["symbol"] = codes[0]
    if not spec.has("time"):
        return
    if "time" not in found and found.get("trade_date"):
        found["date"] = found.pop("trade_date")
    if "date" not in found and found.get("trade_date"):
        found["date"] = found["trade_date"]
    if "time" not in found and found.get("date"):
        found["time"] = found["date"]


def _is_supplied(column: Column, options: ReadOptions) -> bool:
    return bool(
        column.name in options.defaults
        or (column.name == "venue" and options.venue)
        or (column.name == "side" and options.signed_quantities)
    )


def missing_columns(found: Places, header: Sequence[str], spec: Spec, options: ReadOptions) -> Iterator[Question]:
    for column in spec.columns:
        wanted, places = options.columns.get(column.name), found.get(column.name)
        # A source's mapping is for its fills, and it may also send them under Tieout's own names.
        if (
            wanted
            and spec.holds_fills
            and place_of(wanted, header) is None
            and not (places and header[places[0]] == column.name)
        ):
            setting = f"columns.{column.name}"
            yield Question(setting, f"it has no column {wanted!r}", f"change the setting `{setting}`, which names it")
    missing = [c.name for c in spec.columns if c.required and not found.get(c.name) and not _is_supplied(c, options)]
    if missing and not any(found.values()):
        raise Refused("its format is not one that Tieout reads, or it has no header that Tieout knows")
    shown = f" (its columns are {', '.join(cell.strip()[:30] for cell in header[:20] if cell.strip())!r})"
    for name in missing:
        if name == "venue":
            yield Question("venue", "it has no venue column", "name the venue with --venue")
            continue
        problem = f"it has no column for {name}, which {spec.name} need"
        if name == "time" and spec.is_by_day:
            name, problem = "trade_date", "it has no trade date, and a statement is tied out day by day"
        signed = ", or set `signed_quantities` if the quantity's sign is the side" if name == "side" else ""
        if name == "date":
            signed = ", or give the date of the whole file in the setting `defaults.date`"
        yield Question(f"columns.{name}", problem + shown, f"name it in the setting `columns.{name}`{signed}")
        shown = ""


def rival_columns(found: Places, header: Sequence[str], spec: Spec) -> Iterator[Question]:
    for column in spec.columns:
        places, setting = found.get(column.name, []), f"columns.{column.name}"
        if len(places) > 1 and not column.adds_up and not (column.name == "date" and places == found.get("time")):
            either = " or ".join(repr(header[place].strip()[:40]) for place in places[:5])
            yield Question(
                setting, f"{column.name} could be the column {either}", f"choose with the setting `{setting}`"
            )
