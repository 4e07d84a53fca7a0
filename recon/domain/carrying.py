"""An order that is restated on a later day under the same ids, before it has filled or ended, is the same order."""

from collections import defaultdict

import polars as pl

from journal.domain.frames import no_rows
from recon.domain import frames
from recon.domain.events import day
from recon.domain.registry import Carried, Registry

_IDS = ("client", "venue_name", "symbol", "side")


def restatements(registry: Registry) -> pl.DataFrame:
    """Each order whose ids an order of an earlier day had: its `book`, and the latest such `earlier` one."""
    events = _with_both_ids(registry)
    if events.select(day("valid_us").n_unique() < 2).item():
        return pl.DataFrame()
    uses = events.group_by(*_IDS, "book").agg(day=day("valid_us").min())
    uses = uses.filter(pl.len().over(_IDS) > 1).join(registry.orders.select("book", "opened_us", "last_day"), on="book")
    uses = uses.sort("opened_us", "book").with_columns(
        pl.col("book", "last_day").shift().over(_IDS).name.prefix("earlier_")
    )
    is_later = (pl.col("earlier_last_day") < pl.col("day")) & (pl.col("day") == day("opened_us"))
    return (
        uses.filter(is_later).unique("book", keep="first", maintain_order=True).select("book", earlier="earlier_book")
    )


def may_carry(registry: Registry, live: pl.DataFrame) -> pl.DataFrame:
    """The `book` and venue id's `name` of each order that has neither filled nor ended, as far as these fills show."""
    if not registry.events["venue_name"].count():
        return no_rows(frames.ALIASES)
    named = _with_both_ids(registry)[["book", "venue_name"]].unique()
    theirs = live[["book", "firm", "source", "leg", "qty"]].filter(pl.col("book").is_in(named["book"].implode()))
    filled = theirs.filter(~pl.col("leg")).group_by("book", "firm", "source").agg(done=pl.col("qty").sum())
    sizes = registry.versions.group_by("book").agg(pl.col("qty").last()).filter(pl.col("qty") != 0)
    finished = filled.join(sizes, on="book").filter(pl.col("done") >= pl.col("qty"))
    working = named.join(sizes, on="book", how="semi").join(finished, on="book", how="anti")
    return working.rename({"venue_name": "name"})


def _with_both_ids(registry: Registry) -> pl.DataFrame:
    events = registry.events[["book", "inferred", "status", "valid_us", *_IDS]]
    return events.filter(~pl.col("inferred"), pl.col("status") == "accepted").drop_nulls(_IDS)


def carried_over(restated: pl.DataFrame, registry: Registry, fills: pl.DataFrame) -> list[Carried]:
    """`fills` are placed as if each restatement were a new order."""
    is_involved = pl.col("book").is_in(pl.concat([restated["book"], restated["earlier"]]).implode())
    standing = fills.filter(is_involved, pl.col("id") == pl.col("stands_for"), ~pl.col("void"), ~pl.col("leg"))
    filled: dict[int, dict[tuple[bool, str], int]] = defaultdict(dict)
    for book, firm, source, qty in standing.group_by("book", "firm", "source").agg(pl.col("qty").sum()).iter_rows():
        filled[book][firm, source] = qty
    sizes = dict(registry.versions.filter(is_involved).group_by("book").agg(pl.col("qty").last()).iter_rows())
    events = registry.events.filter(is_involved).sort("index").group_by("book", maintain_order=True)
    heads = events.agg(
        pl.col("id", "qty").first(), key=pl.col("key").first(ignore_nulls=True), versions=pl.col("is_version").sum()
    )
    first_ids, stated, keys, versions = ({row[0]: row[at] for row in heads.rows()} for at in range(1, 5))
    found = []
    for book, earlier in restated.iter_rows():
        size, done = sizes.get(earlier), max(filled[earlier].values(), default=0)
        if not size or done >= size or (keys[book] and keys[earlier] and keys[book] != keys[earlier]):
            continue
        # A system may restate what is left of the order rather than its whole size.
        keeps_size = stated[book] in (size, size - done)
        found.append(Carried(first_ids[book], first_ids[earlier], keeps_size))
        if keeps_size and versions[book] == 1:
            sizes[book] = size
        for record, qty in filled[earlier].items():
            filled[book][record] = filled[book].get(record, 0) + qty
        keys[book] = keys[book] or keys[earlier]
    return found
