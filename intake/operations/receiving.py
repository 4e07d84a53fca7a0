"""Takes a batch from a feed."""

from dataclasses import dataclass, field, replace
from io import BytesIO

import msgspec
import polars as pl
from django.db import transaction

import readers.files
from access.domain.roles import DEALS_SIDE, Actor, FeedScope, require
from intake.domain import limits
from intake.operations import heartbeats
from journal.errors import Forbidden, Refused, TooLarge
from readers.contract import Chunk, Kind
from readers.options import ReadOptions
from recon.domain.settings import EXCHANGE, FIRM
from recon.operations import ingest
from recon.queries import arrivals
from recon.queries import settings as stored_settings

_RECORDS = msgspec.json.Decoder(list[msgspec.Raw])


@dataclass(frozen=True)
class Accepted:
    batch: int | None = None
    already_stored: bool = False
    stored: int = 0
    quarantined: list[dict[str, object]] = field(default_factory=list)


def scope_of(actor: Actor) -> FeedScope:
    require(actor, "send")
    if actor.feed is None:
        raise Forbidden("Only a feed token may send batches.")
    if actor.feed.side == DEALS_SIDE:
        raise Forbidden("This feed token is for clients' deals, and not for the firm's orders or fills.")
    return actor.feed


def accept(actor: Actor, what: str, body: bytes, delivery_id: str | None = None) -> Accepted:
    """Stores a JSON array of `orders`, `fills` or `clock` samples, and returns once it is committed.

    An empty array is a heartbeat. The same body again changes nothing, unless it has another `delivery_id`.
    """
    feed = scope_of(actor)
    count = _count_records(body)
    kind = _kind(what, feed)
    if not count:
        heartbeats.note(feed, is_sign_of_life=kind != "clock")
        return Accepted()
    name = f"{what} from {actor.name}"
    # No saved way of reading applies: what a feed sends is stored as it says, whatever any person has set.
    options = ReadOptions(venue=feed.venue, dates_only=what == "fills" and _sends_daily_summaries(feed))
    reading = readers.files.read(BytesIO(body), name, kind, options, row_by_row=True)
    item = ingest.Input(name, kind, reading, options, feed.source or None, pinned=True, delivery_id=delivery_id)
    chunks = list(item.reading.chunks())
    crowded = _crowded_order(chunks)
    with transaction.atomic():
        [receipt] = ingest.store([already_read(item, chunks)], actor.name, live=True).receipts
        if crowded and not receipt.already_stored:
            raise TooLarge(f"Order {crowded} would have more than {limits.FILLS_PER_ORDER:,} fills.")
        heartbeats.note(feed, is_sign_of_life=kind != "clock")
    return Accepted(
        batch=receipt.batch.id,
        already_stored=receipt.already_stored,
        stored=sum(receipt.batch.details[name] for name in ("orders", "fills", "samples")),
        quarantined=[row for chunk in chunks for row in chunk.rejects.select("line", "reason").to_dicts()],
    )


def _sends_daily_summaries(feed: FeedScope) -> bool:
    side = FIRM if feed.side == FIRM else EXCHANGE
    return stored_settings.in_force().source(feed.venue, side, feed.source or None).summary_time == "day"


def already_read(item: ingest.Input, chunks: list[Chunk]) -> ingest.Input:
    return replace(item, reading=replace(item.reading, chunks=lambda: iter(chunks)))


def _kind(what: str, feed: FeedScope) -> Kind:
    if what == "orders" and feed.side != FIRM:
        raise Forbidden("Orders are the firm's own record, so they need a token for the trading-system side.")
    kinds: dict[str, Kind] = {
        "orders": "orders",
        "clock": "clock",
        "fills": "firm" if feed.side == FIRM else "exchange",
    }
    return kinds[what]


def _count_records(body: bytes) -> int:
    try:
        count = len(_RECORDS.decode(body))
    except (msgspec.DecodeError, RecursionError, UnicodeDecodeError) as error:
        raise Refused(f"The body must be a JSON array of rows: {error}") from None
    if count > limits.ROWS_PER_BATCH:
        raise TooLarge(f"A batch holds at most {limits.ROWS_PER_BATCH:,} rows, and this one has {count:,}.")
    return count


def _crowded_order(chunks: list[Chunk]) -> str | None:
    frames = [chunk.fills for chunk in chunks if chunk.fills.height]
    return arrivals.crowded_order(pl.concat(frames), limits.FILLS_PER_ORDER) if frames else None
