"""Interactive Brokers' Flex XML, and its CSV files that hold several sections."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Set
from functools import partial
from typing import BinaryIO
from xml.sax.saxutils import quoteattr

from journal.errors import Refused
from readers import content
from readers.tables import xml
from readers.tables.records import Record, table_of
from readers.tables.table import Table
from readers.values.text import folded

# FlexQueryResponse holds FlexStatements, then each statement, then its sections, and then their rows.
SECTION_DEPTH = 4
FRAMING = {"BOF", "EOF", "BOA", "EOA", "BOS", "EOS"}
TRADE_SECTIONS = {"Trades", "TRNT", "TCF"}
# Sections that have a quantity and a price, and are not trades.
OTHER_SECTIONS = re.compile(r"OPTT|TRFR|TRTR|UNBC|CORP|POST|STFU|SLB.|.*(Positions|Transfers|Exercises|Borrow|Lent).*")
LEVELS = {"Trade": "EXECUTION", "TradeConfirm": "EXECUTION", "Order": "ORDER"}
ADJUSTING = {"CorporateAction": "corporate action", "Transfer": "transfer"}
SECTIONED = re.compile(r'\s*"?(Statement"?,"?Header|Trades"?,"?Header|BOF"?,|HEADER"?,"?[A-Z]{4}"?,)')


def open_xml(stream: BinaryIO, encoding: str | None) -> Table:
    if "<FlexQueryResponse" not in content.head_of(stream, encoding):
        raise Refused("it is XML, and neither FIXML nor an Interactive Brokers Flex report")
    return table_of("xml", partial(_elements, stream, encoding))


def _elements(stream: BinaryIO, encoding: str | None) -> Iterator[Record]:
    """Trades are numbered among themselves. A report's other rows follow them, so that they can be counted."""
    count, others, has_trades, adjusting = 0, Counter[str](), False, []
    for name, attributes, depth in xml.elements(stream, encoding):
        has_trades |= name in ("Trades", "TradeConfirms")
        if name in LEVELS:
            count += 1
            yield Record(count, {"levelOfDetail": LEVELS[name]} | attributes, partial(as_tag, name, attributes))
        elif name in ADJUSTING and attributes.get("symbol"):
            adjusting.append((name, attributes))
        elif depth > SECTION_DEPTH:
            others[name[:60]] += 1
    has_details = any(attributes.get("levelOfDetail") == "DETAIL" for _, attributes in adjusting)
    for name, attributes in adjusting:
        if has_details and attributes.get("levelOfDetail") == "SUMMARY":
            others[name] += 1
        else:
            count += 1
            yield Record(count, _as_trade(name, attributes), partial(as_tag, name, attributes))
    if not count and not has_trades:
        raise Refused("it is a Flex report with no Trades section; add that section to the query")
    for line, name in enumerate(others.elements() if count else (), count + 1):
        yield Record(line, {}, name.strip, non_trade=name)


def _as_trade(name: str, attributes: dict[str, str]) -> dict[str, str]:
    """In the fields of a trade, with the kind of adjustment as its type."""
    kept = ("accountId", "symbol", "quantity", "assetCategory", "expiry", "strike", "putCall", "isin", "cusip")
    day = attributes.get("reportDate") or attributes.get("date", "")
    kind = "split" if attributes.get("type") in ("FS", "RS", "FI") else ADJUSTING[name]
    fields = {"levelOfDetail": "EXECUTION", "transactionType": kind, "tradeDate": day, "tradePrice": "", "buySell": ""}
    return {key: attributes.get(key, "") for key in kept} | fields


def as_tag(name: str, attributes: dict[str, str]) -> str:
    return f"<{name} {' '.join(f'{key}={quoteattr(value)}' for key, value in attributes.items())} />"


def open_sections(stream: BinaryIO, encoding: str | None) -> Table:
    return table_of("csv", lambda: _without_summaries(section_rows(stream, encoding)))


def section_rows(
    stream: BinaryIO, encoding: str | None, wanted: Set[str] = TRADE_SECTIONS, what: str = "trades"
) -> Iterator[Record]:
    """An activity statement's rows start "Trades,Data"; a Flex file's start "DATA,TRNT" or follow "BOS,TRNT"."""
    headers: dict[str, list[str]] = {}
    section = ""
    for number, line in content.numbered_lines(stream, encoding):
        try:
            cells = [cell.strip() for cell in next(csv.reader([line]))]
        except csv.Error as error:
            raise Refused(f"line {number} cannot be split into cells ({error})") from error
        first, second = [*cells, ""][:2]
        if first in FRAMING:
            section = second if first == "BOS" else ""
            headers.pop(section, None)
            continue
        name, role = (second, first) if first in ("HEADER", "DATA") else (section, "") if section else (first, second)
        if role.lower() == "header" or (not role and name not in headers):
            headers[name] = cells
        elif role.lower() in ("data", ""):
            yield _section_row(number, line, name, headers.get(name, []), cells, wanted)
    if not headers.keys() & wanted and not any(_may_hold_trades(*section) for section in headers.items()):
        raise Refused(f"it has no section of {what}, only {', '.join(map(repr, list(headers)[:10])) or 'empty ones'}")


def _section_row(number: int, line: str, section: str, header: list[str], cells: list[str], wanted: Set[str]) -> Record:
    fields = dict(zip(header, cells, strict=False))
    if section in wanted:
        is_whole = header and len(cells) >= len(header)
        return Record(number, fields, line.strip, None if is_whole else "it has fewer cells than its section's header")
    if wanted is TRADE_SECTIONS and _may_hold_trades(section, header):
        fault = f"it has a quantity and a price, in a section that Tieout does not know ({section[:20]!r})"
        return Record(number, fields, line.strip, fault)
    return Record(number, {}, line.strip, non_trade=section[:60] or "other section")


def _may_hold_trades(section: str, header: list[str]) -> bool:
    names = set(map(folded, header))
    return (
        "quantity" in names
        and bool(names & {"tradeprice", "tprice", "price"})
        and not OTHER_SECTIONS.fullmatch(section)
    )


def _without_summaries(records: Iterator[Record]) -> Iterator[Record]:
    """An order's line stands for its executions only where the statement does not list them beneath it."""
    order = None
    for record in records:
        level = record.fields.get("DataDiscriminator")
        if order:
            yield order._replace(non_trade="order line") if level == "Trade" else order
        order = record if level == "Order" else None
        if not order:
            yield record
    if order:
        yield order
