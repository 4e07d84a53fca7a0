"""Deals stored rows into rounds of bounded size, whatever order their files had them in."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping
from copy import copy
from itertools import accumulate
from math import ceil

import polars as pl
from django.db import connection

from journal import bulk
from journal.domain.frames import no_rows
from journal.models import Part, Row
from journal.spool import Spool
from recon.domain.events import Events
from recon.models import ChildFill, OrderEvent, Work
from recon.operations.work import SAMPLED_ONE_IN
from recon.queries import pending, statements
from recon.queries.stored import View

# This bounds the memory of a fold, however large the load.
ROWS_PER_ROUND = 330_000
_WORTH_SHARING = 20_000  # Rows.

_SPANS = """
SELECT stored.* FROM journal_part part, LATERAL (
    SELECT part.first_id, venue, count(*), min(valid_us), max(valid_us),
           coalesce(array_agg(valid_us) FILTER (WHERE mod(id, %s) = 0), '{{}}')
    FROM {table} WHERE id >= part.first_id AND id < part.first_id + part.count GROUP BY venue
) AS stored WHERE part."table" = %s
"""


def everything() -> list[Work]:
    """Unsaved work for every stored fill and order event."""
    parts, work = Part.objects.in_bulk(), []
    with connection.cursor() as cursor:
        for model in (OrderEvent, ChildFill):
            cursor.execute(_SPANS.format(table=model._meta.db_table), [SAMPLED_ONE_IN, model.LOG_NAME])
            work += [
                Work(part=parts[part_id], venue=venue, rows=rows, first_us=first_us, last_us=last_us, sampled_us=times)
                for part_id, venue, rows, first_us, last_us, times in cursor.fetchall()
            ]
    return work


def venues_first(rows: Mapping[str, int], most: int | None = None) -> list[str]:
    """As many whole venues as fit in a round, and at least one. No row of one venue bears on another's orders."""
    chosen, total = [], 0
    for venue, count in Counter(rows).most_common():
        if not (total and count) or total + count <= (most or ROWS_PER_ROUND):
            chosen.append(venue)
            total += count
    return chosen


def side_by_side() -> list[list[str]]:
    """The venues with work, in groups that processes may take one each: the largest first, so that all end together."""
    if statements.exist():
        return []
    rows = {venue: count for venue, count in pending.rows_by_venue().items() if count}
    total, groups = sum(rows.values()), []
    while rows and total >= _WORTH_SHARING:
        groups.append(venues_first(rows, min(ROWS_PER_ROUND // 2, total // 3)))
        rows = {venue: count for venue, count in rows.items() if venue not in groups[-1]}
    return groups


def earliest(work: list[Work]) -> tuple[list[Work], list[Work]]:
    """The earliest rows that make a round, and the rest. An item that is cut in two is in both."""
    total = sum(item.rows for item in work)
    # Two processes may each be cutting a venue into rounds, so these are of half the size, down to the last.
    half = ROWS_PER_ROUND // 2 or 1
    is_a_remainder = any(at < item.first_us for item in work for at in item.sampled_us)
    if total <= (half if is_a_remainder else ROWS_PER_ROUND):
        return work, []
    wanted = total / ceil(total / half)
    samples = [_samples(item) for item in work]
    # By position as well as time, so that a file whose rows all have one time is still divided.
    in_order = sorted((at, position) for position, times in enumerate(samples) for at in times)
    counted = list(accumulate(work[position].rows / len(samples[position]) for _, position in in_order))
    cut_us, cut_position = in_order[bisect_left(counted, wanted)]
    now, later = [], []
    for position, item in enumerate(work):
        last_us = cut_us if position <= cut_position else cut_us - 1
        if item.last_us <= last_us:
            now.append(item)
        elif item.first_us > last_us:
            later.append(item)
        else:
            before, after = copy(item), copy(item)
            before.last_us, after.first_us = last_us, last_us + 1
            now.append(before)
            later.append(after)
    return now, later


def _samples(item: Work) -> list[int]:
    return [at for at in item.sampled_us if at >= item.first_us] or [item.last_us]


def keep_at_hand(spool: Spool, part: pl.DataFrame) -> None:
    given = pl.DataFrame([column for column in part if column.null_count() < part.height])
    for (venue,), rows in given.partition_by("venue", as_dict=True).items():
        spool.keep((part["id"][0], venue), rows)


def spooled(work: list[Work]) -> Spool:
    """Reads these parts once, for work that takes many rounds, each of which would read most of them again."""
    spool = Spool()
    for model in (OrderEvent, ChildFill):
        for part in {item.part for item in work if item.part and item.part.table == model.LOG_NAME}:
            keep_at_hand(spool, bulk.select_parts(model, [part]).sort("id"))
    return spool


def read(view: View, work: list[Work], left: list[Work], at_hand: Spool | None = None) -> Events:
    """The rows of this work. Those of an item that was cut in two are taken off the count of what is `left`."""
    fills, orders = (rows_of(model, work, left, at_hand) for model in (ChildFill, OrderEvent))
    return view.prepared(fills, orders)


def rows_of(model: type[Row], work: list[Work], left: list[Work], at_hand: Spool | None) -> pl.DataFrame:
    work = [item for item in work if item.part and item.part.table == model.LOG_NAME]
    schema, parts = bulk.schema_of(model), sorted({item.part for item in work if item.part}, key=lambda part: part.pk)
    if not work:
        return no_rows(schema)
    rest = {(item.part_id, item.venue): item for item in left}
    counts = {(item.part_id, item.venue): item.rows for item in work}
    if rest.keys().isdisjoint(counts) and sum(counts.values()) == sum(part.count for part in parts) and not at_hand:
        return bulk.compact(bulk.select_parts(model, parts))
    spans: dict[tuple[int | None, str], tuple[int, int]] = {}
    for item in work:
        first_us, last_us = spans.get((item.part_id, item.venue), (item.first_us, item.last_us))
        spans[item.part_id, item.venue] = min(first_us, item.first_us), max(last_us, item.last_us)
    if at_hand and all(key in at_hand for key in spans):
        pieces = {key: _between(at_hand.read(key), *spans[key]) for key in sorted(spans)}
    else:
        pieces = _read_back(model, parts, spans)
    for key in rest.keys() & pieces.keys():
        rest[key].rows = max(0, rest[key].rows - pieces[key].height)
    rows = pl.concat(pieces.values(), how="diagonal", rechunk=True) if pieces else pl.DataFrame()
    return bulk.compact(rows, schema) if rows.height else no_rows(schema)


def _between(rows: pl.DataFrame, first_us: int, last_us: int) -> pl.DataFrame:
    inside = rows["valid_us"].is_between(first_us, last_us)
    return rows if inside.all() else detached(rows.filter(inside))


def detached(rows: pl.DataFrame) -> pl.DataFrame:
    """Gathered into new buffers, or a few rows would keep all of their part's text in memory."""
    return pl.DataFrame.deserialize(rows.serialize())


def _read_back(
    model: type[Row], parts: list[Part], spans: dict[tuple[int | None, str], tuple[int, int]]
) -> dict[tuple[int | None, str], pl.DataFrame]:
    venues = bulk.array(pl.Series(sorted({venue for _, venue in spans})))
    times_us = [min(first_us for first_us, _ in spans.values()), max(last_us for _, last_us in spans.values())]
    rows = bulk.select_parts(model, parts, "venue = ANY(%s) AND valid_us BETWEEN %s AND %s", [venues, *times_us])
    first_ids = pl.Series([part.first_id for part in parts])
    rows = rows.with_columns(part=first_ids.gather(first_ids.search_sorted(rows["id"], side="right") - 1))
    found = bulk.compact(rows).partition_by("part", "venue", as_dict=True)
    return {key: _between(found[key].drop("part"), *spans[key]) for key in spans if key in found}
