"""JSON and JSON Lines. Numbers never pass through a float."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from itertools import count
from typing import Any, BinaryIO

import msgspec

from journal.errors import Refused
from readers import content
from readers.tables.records import Record, table_of
from readers.tables.table import HeaderScore, Table
from readers.values.text import folded

MAX_DOCUMENT_BYTES = 64 * content.MIB
MAX_WRAPPERS = 4
OPENING = re.compile(r'\s*(\{\s*["}]|\[\s*([\[{\]"]|$)|\[(-?[0-9.]+|null|true|false)\s*[,\]])')
# Matches every escape, so that an escaped backslash is not taken for the start of another.
HALF_A_CHARACTER = re.compile(r"(?i)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.")
DECODER = json.JSONDecoder(parse_float=Decimal, parse_constant=str)
ENCODER = msgspec.json.Encoder(decimal_format="number")
# Where an order lists its fills, and the order's fields that are not true of each fill.
NESTED_FILLS = ("fills", "executions", "trades")
FILLED = ("filled", "filledqty", "filledquantity", "executedqty", "cumqty")
FIGURES = r"qty|quantity|size|shares|amount|price|px|fee|commission|cost|value|filled|status|state|average|remaining"
TIMES = r"time|date|(ed|ion)at$|^ts$"
UNREADABLE = (ValueError, ArithmeticError)


def open_table(stream: BinaryIO, encoding: str | None, score: HeaderScore, wanted: str) -> Table:
    lines = [line.strip() for line in content.head_of(stream, encoding).split("\n", 50)[:50] if line.strip()]
    # The first line of JSON Lines may be the damaged one, but it does not open a list or stand for the whole.
    is_open = not lines or not lines[0].startswith("{") or lines[0].endswith(("{", "[", ",", ":"))
    if len(lines) > 1 and not is_open and any(map(_is_whole_record, lines[:2])):
        return table_of("jsonl", partial(_line_records, stream, encoding))
    if content.size_of(stream) > MAX_DOCUMENT_BYTES:
        raise Refused(f"it is a JSON document of more than {MAX_DOCUMENT_BYTES // content.MIB} MiB; send JSON Lines")
    try:
        document = _decode(b"".join(content.utf8_blocks(stream, encoding)).decode())
    except UNREADABLE as error:
        raise Refused(f"it is not valid JSON ({str(error)[:100]})") from error
    items = _items(document, score, wanted)
    if wanted == "fills" and any(map(_nested_fills, items)):
        return table_of("json", partial(_fills_of_orders, items))
    return table_of("json", lambda: (_record(at, item) for at, item in enumerate(items, 1)))


def _nested_fills(item: object) -> list[dict[str, Any]]:
    if not isinstance(item, dict) or item.keys().isdisjoint(NESTED_FILLS):
        return []
    lists = map(item.get, NESTED_FILLS)
    return next(
        (fills for fills in lists if fills and isinstance(fills, list) and all(isinstance(f, dict) for f in fills)), []
    )


def _fills_of_orders(orders: list[Any]) -> Iterator[Record]:
    """Each fill takes its order's symbol, side and ids, and none of its figures. The order's own line is no fill."""
    lines = count(1)
    for order in orders:
        if not isinstance(order, dict):
            yield _record(next(lines), order)
            continue
        if not (fills := _nested_fills(order)):
            line = next(lines)
            said = {folded(name): str(value).lower() for name, value in order.items()}
            is_filled = any(re.search("[1-9]", said.get(name, "")) for name in FILLED) or said.get("status") == "filled"
            record = _record(line, order)._replace(fields={})
            yield (
                record._replace(fault="this order was filled, and lists no fills")
                if is_filled
                else record._replace(non_trade="unfilled order")
            )
        for fill in fills:
            has_time = any(re.search(TIMES, folded(name)) for name in fill)
            inherited = {
                "order id" if folded(name) == "id" else name: value
                for name, value in order.items()
                if not isinstance(value, list)
                and not re.search(FIGURES, folded(name))
                and not (has_time and re.search(TIMES, folded(name)))
            }
            yield _record(next(lines), inherited | fill)


def _decode(text: str) -> Any:
    if "\\ud" in text or "\\uD" in text:
        text = HALF_A_CHARACTER.sub(lambda escape: "\ufffd" if escape[1] else escape[0], text)
    try:
        return DECODER.decode(text)
    except RecursionError as error:
        raise Refused("its JSON is nested too deeply") from error


def _is_whole_record(line: str) -> bool:
    try:
        return isinstance(_decode(line), dict)
    except UNREADABLE:
        return False


def _line_records(stream: BinaryIO, encoding: str | None) -> Iterator[Record]:
    for number, line in content.numbered_lines(stream, encoding):
        try:
            yield _record(number, _decode(line))._replace(text=line.strip)
        except UNREADABLE as error:
            yield Record(number, {}, line.strip, f"it is not valid JSON ({str(error)[:100]})")


def _record(line: int, item: object) -> Record:
    text = partial(_text, item)
    if not isinstance(item, dict):
        return Record(line, {}, text, "it is not a JSON object")
    if dict in map(type, item.values()):
        objects = [(name, inner) for name, inner in item.items() if isinstance(inner, dict)]
        item = item | {f"{name}.{part}": value for name, inner in objects for part, value in inner.items()}
    return Record(line, item, text)


def _text(item: object) -> str:
    try:
        return ENCODER.encode(item).decode()
    except RecursionError as error:
        raise Refused("its JSON is nested too deeply") from error


def _collections(value: object, name: str = "", depth: int = 0) -> Iterator[tuple[str, list[Any]]]:
    if isinstance(value, list):
        yield name, value
    elif isinstance(value, dict) and depth < MAX_WRAPPERS:
        if name == "trades" and all(isinstance(item, dict) for item in value.values()):
            # Kraken files each trade under its id.
            yield name, [{"txid": key} | item for key, item in value.items()]
        else:
            for key, inner in value.items():
                yield from _collections(inner, key, depth + 1)


def _items(document: object, score: HeaderScore, wanted: str) -> list[Any]:
    """The records, wherever an API's response has wrapped them."""
    if isinstance(document, list):
        return document
    found = [(name, items) for name, items in _collections(document) if name not in ("error", "errors")]
    filled = [(name, items) for name, items in found if items and isinstance(items[0], dict) and score(items[0]) > 1]
    if len(filled) > 1:
        filled = [(name, items) for name, items in filled if name == wanted] or filled
    if len(filled) > 1:
        raise Refused(f"it holds several lists of records ({', '.join(repr(name[:30]) for name, _ in filled[:5])})")
    if filled:
        return filled[0][1]
    if isinstance(document, dict) and score(list(document)) > 2:
        return [document]
    if not found:
        raise Refused("its JSON holds no list of records")
    return max((items for _, items in found), key=len)
