"""Interactive Brokers' Flex XML, and its CSV files that hold several sections."""

import csv
import re
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO
from xml.parsers import expat
from xml.sax.saxutils import quoteattr

from journal.errors import Refused
from readers import content
from readers.tables.records import Record, table_of
from readers.tables.table import Table

MAX_DEPTH = 20
LEVELS = {"Trade": "EXECUTION", "TradeConfirm": "EXECUTION", "Order": "ORDER"}
SECTIONED = re.compile(r'\s*"?(Statement"?,"?Header|Trades"?,"?Header|BOF"?,|HEADER"?,"?[A-Z]{4}"?,)')


def open_xml(stream: BinaryIO, encoding: str | None) -> Table:
    if "<FlexQueryResponse" not in content.head_of(stream, encoding):
        raise Refused("it is XML or HTML, and not an Interactive Brokers Flex report")
    return table_of("xml", partial(_elements, stream, encoding))


def _elements(stream: BinaryIO, encoding: str | None) -> Iterator[Record]:
    parser, found, depth, count, fed = expat.ParserCreate("utf-8"), list[Record](), 0, 0, 0

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal depth, count
        depth += 1
        if depth > MAX_DEPTH:
            raise Refused("its XML is nested too deeply")
        if name in LEVELS:
            count += 1
            found.append(Record(count, {"levelOfDetail": LEVELS[name]} | attributes, partial(_tag, name, attributes)))

    def end(name: str) -> None:
        nonlocal depth
        depth -= 1

    def refuse_doctype(*declaration: object) -> None:
        raise Refused("its XML has a DOCTYPE, which can expand without end and which Flex reports never have")

    parser.StartElementHandler, parser.EndElementHandler, parser.StartDoctypeDeclHandler = start, end, refuse_doctype
    try:
        for block in content.utf8_blocks(stream, encoding, content.MIB):
            piece = block if fed else block.lstrip()
            parser.Parse(piece)
            fed += len(piece)
            if fed - parser.CurrentByteIndex > 2 * content.MIB:
                raise Refused("its XML has an element longer than 1 MiB")
            yield from found
            found.clear()
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise Refused(f"it is not well-formed XML ({error})") from error
    yield from found


def _tag(name: str, attributes: dict[str, str]) -> str:
    return f"<{name} {' '.join(f'{key}={quoteattr(value)}' for key, value in attributes.items())} />"


def open_sections(stream: BinaryIO, encoding: str | None) -> Table:
    return table_of("csv", lambda: _without_summaries(_section_rows(stream, encoding)))


def _section_rows(stream: BinaryIO, encoding: str | None) -> Iterator[Record]:
    """An activity statement's rows start "Trades,Data"; a Flex file's start "DATA,TRNT" or follow "BOS,TRNT"."""
    header: list[str] = []
    in_trades = False
    for number, line in content.numbered_lines(stream, encoding):
        try:
            cells = [cell.strip() for cell in next(csv.reader([line]))]
        except csv.Error as error:
            raise Refused(f"line {number} cannot be split into cells ({error})") from error
        marks = set(cells[:2])
        is_marked = bool(marks & {"Trades", "TRNT", "TCF"})
        if cells[0] in ("BOS", "EOS"):
            header, in_trades = [], cells[0] == "BOS" and is_marked
        elif (is_marked and marks & {"Header", "HEADER"}) or (in_trades and not header):
            header = cells
        elif in_trades or (is_marked and marks & {"Data", "DATA"}):
            fault = None if header and len(cells) >= len(header) else "it has fewer cells than its section's header"
            yield Record(number, dict(zip(header, cells, strict=False)), line.strip, fault)


def _without_summaries(records: Iterator[Record]) -> Iterator[Record]:
    """An order's line stands for its executions only where the statement does not list them beneath it."""
    order = None
    for record in records:
        level = record.fields.get("DataDiscriminator")
        if order and level != "Trade":
            yield order
        order = record if level == "Order" else None
        if not order:
            yield record
    if order:
        yield order
