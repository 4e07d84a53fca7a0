from contextlib import suppress
from dataclasses import replace
from typing import BinaryIO

import msgspec
import polars as pl

from journal.errors import Refused
from readers import content, headers, schemas, tabular
from readers.contract import Notes
from readers.files import TableReading
from readers.layouts import metatrader
from readers.options import ReadOptions
from readers.preview import Preview
from readers.spec import Column, Spec
from readers.values.numbers import is_negative, is_zero
from readers.values.text import MAX_TEXT_CHARS
from rebates.domain.files import plain_deals
from rebates.domain.files.parsed import USUAL, ParsedFile, parse, preview_of

_IS_DEAL = pl.col("action") == "new"

DEALS = Spec(
    "deals",
    (
        Column("deal_id", required=True, spellings="deal, deal ticket", loose_spellings="ticket, id"),
        Column(
            "partner",
            required=True,
            may_be_empty=True,
            spellings="partner id, ib, introducing broker, agent",
            loose_spellings="login",
        ),
        Column("lots", "number", required=True, may_be_empty=True, spellings="lot", loose_spellings="volume"),
        Column("time", "time", required=True, spellings="deal time, timestamp, datetime"),
        Column("date", "date"),
        Column("symbol", spellings="instrument"),
        Column("action", "choice", default="new", choices={"new": "", "cancel": "cancelled, canceled"}),
    ),
    checks=(
        (_IS_DEAL & pl.col("partner").is_null(), "partner is empty"),
        (_IS_DEAL & pl.col("lots").is_null(), "lots is empty"),
        (_IS_DEAL & (is_zero(pl.col("lots")) | is_negative(pl.col("lots"))), "lots must be above zero"),
    ),
    titles="(?i)deal",
)
CANCELLATIONS = replace(
    DEALS, columns=tuple(replace(each, required=each.name in ("deal_id", "time")) for each in DEALS.columns)
)
SCHEMA = pl.Schema(
    {
        "line": pl.Int64,
        "valid_us": pl.Int64,
        **dict.fromkeys(("deal_id", "partner", "lots", "symbol", "action"), pl.String),
    }
)


def read_deals(
    stream: BinaryIO,
    name: str,
    *,
    timezone: str | None = None,
    partner: str | None = None,
    reading: ReadOptions = USUAL,
    live: bool = False,
) -> ParsedFile:
    """`partner` is for a file that names none, and takes the place of a MetaTrader login.

    `live` deals are read each by itself, because how a feed's rows were batched is chance.
    """
    partner = partner or reading.defaults.get("partner")
    if partner and (not partner.isprintable() or len(partner) > MAX_TEXT_CHARS):
        raise Refused(f"A partner's name is at most {MAX_TEXT_CHARS} printable characters.")
    defaults = reading.defaults | ({"partner": partner} if partner else {})
    options = msgspec.structs.replace(reading, timezone=timezone or reading.timezone, defaults=defaults)
    if live and options == ReadOptions(timezone=timezone):
        body = content.start_of(stream, content.size_of(stream))
        if (rows := plain_deals.rows_of(body)) is not None:
            rejects = schemas.REJECTS.to_frame()
            return ParsedFile(
                name, "deals", "json", options, lambda: iter([body]), rows[SCHEMA.names()], rejects, Notes()
            )
    try:
        return _read(stream, name, DEALS, options, live)
    except Refused:
        # A file of cancellations alone needs no column for partners or lots.
        with suppress(Refused):
            file = _read(stream, name, CANCELLATIONS, options, live)
            if file.rows.height and (file.rows["action"] == "cancel").all():
                return file
        raise


def _read(stream: BinaryIO, name: str, spec: Spec, options: ReadOptions, live: bool) -> ParsedFile:
    partner = options.defaults.get("partner")
    with content.naming(name):
        plain = content.unpacked(stream)
        table = tabular.open_table(plain, spec, options)
        trades = metatrader.Trades(table) if metatrader.is_deals_header(table.header) else None
        table, own_options = (trades.table, trades.options(options)) if trades else (table, options)
        mapped = tabular.MappedTable(table, spec, own_options, row_by_row=live)
        named_by = [headers.header_key(table.header[place]) for place in mapped.places.get("partner", [])]
        if partner and named_by == ["login"]:
            del mapped.places["partner"]
        if trades and not partner and not named_by:
            raise Refused("a MetaTrader report names no partner; say whose deals these are with --partner")
        mapped.check()
        typed = TableReading(table.format, mapped.typed_rows, lambda: content.byte_blocks(plain), mapped.notes)
        parsed = parse(name, "deals", typed, SCHEMA, options)
    return replace(parsed, not_data=trades.balance_rows) if trades else parsed


def preview(stream: BinaryIO, name: str, options: ReadOptions) -> Preview:
    return preview_of(stream, name, DEALS, options, lambda: read_deals(stream, name, reading=options))


def read_settings(stream: BinaryIO, name: str) -> ReadOptions:
    try:
        return msgspec.toml.decode(stream.read(content.MIB), type=ReadOptions)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise Refused(f"{name}: {error}") from None
