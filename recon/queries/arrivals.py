"""What can be told a sender about its rows before any worker has folded them."""

from typing import Any

import polars as pl

from journal import bulk, sql
from journal.models import Part
from journal.queries import snapshot
from recon.domain.events import IdKind, day, name
from recon.domain.registry import register
from recon.models import OrderEvent
from recon.queries import neighbourhood
from recon.queries.stored import View, no_ids

_LINES = """
SELECT event.id, event.line FROM journal_part part
JOIN recon_orderevent event ON event.id BETWEEN part.first_id AND part.first_id + part.count - 1
WHERE part.batch_id = %s AND part.table = %s
"""
_CROWDED = """
SELECT asked.id FROM unnest(%s::text[], %s::text[], %s::bigint[], %s::bigint[]) AS asked (name, id, day, fills)
JOIN recon_alias alias ON alias.name = asked.name COLLATE "C" AND alias.last_day >= asked.day
JOIN recon_book book ON book.id = alias.book_id AND book.first_us < (asked.day + 1) * 86400000000
WHERE octet_length(book.states) + asked.fills > %s LIMIT 1
"""
_ORDER_IDS = {"key": IdKind.KEY, "client_order_id": IdKind.CLIENT_ORDER, "venue_order_id": IdKind.VENUE_ORDER}
_ORDER_NAME = pl.coalesce(name(column, kind) for column, kind in _ORDER_IDS.items()).alias("name")
_ORDER_ID = pl.coalesce(list(_ORDER_IDS)).alias("id")


def keys_of_batch(batch_id: int, venue: str) -> list[dict[str, Any]]:
    """The line, client order id and key of each order row of a batch, as the fold will have them."""
    orders = Part.objects.filter(table=OrderEvent.LOG_NAME)
    with snapshot():
        view = View.at()
        parts = {*orders.filter(batch_id=batch_id), *orders.filter(work__venue=venue)}
        lines = bulk.read(_LINES, [batch_id, OrderEvent.LOG_NAME], pl.Schema({"id": pl.Int64, "line": pl.Int64}))
        unfolded = view.events_of_parts({part: [venue] for part in parts})
        rows = neighbourhood.gather(view, unfolded, no_ids()).events.orders.filter("counts")
    registry = register(rows)
    mine = registry.events.select("id", "client_order_id", "book").join(lines, on="id")
    keyed = mine.join(registry.orders.select("book", "key"), on="book")
    return keyed.select("line", "client_order_id", "key").sort("line").to_dicts()


def crowded_order(fills: pl.DataFrame, limit: int) -> str | None:
    """The id of an order that these new fills would take past `limit`, counting those already folded."""
    new = fills[["action", "venue", "valid_us", *_ORDER_IDS]].filter(pl.col("action") == "new")
    asked = new.group_by(_ORDER_NAME, _ORDER_ID).agg(day=day("valid_us").max(), fills=pl.len()).drop_nulls()
    order_id: str | None = sql.value(_CROWDED, *map(bulk.array, asked), limit)
    return order_id
