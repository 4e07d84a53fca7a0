"""The open positions of an Interactive Brokers Flex report."""

from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

from journal.errors import Refused
from readers.tables import flex, xml
from readers.tables.records import Record, table_of
from readers.tables.table import Table

_READ = (
    *("accountId", "symbol", "position", "markPrice", "currency", "positionValue", "levelOfDetail"),
    *("assetCategory", "multiplier", "expiry", "strike", "putCall", "isin", "cusip"),
)


def open_xml(stream: BinaryIO, encoding: str | None) -> Table:
    return table_of("xml", partial(_positions, stream, encoding))


def _positions(stream: BinaryIO, encoding: str | None) -> Iterator[Record]:
    count, statement = 0, dict[str, str]()
    for name, attributes, _ in xml.elements(stream, encoding):
        if name == "FlexStatement":
            statement = {"accountId": attributes.get("accountId", ""), "reportDate": attributes.get("toDate", "")}
        elif name in ("OpenPositions", "OpenPosition"):
            # The section itself gives a row of nothing, so that an account with no positions is still reported.
            held = {key: attributes[key] for key in (*_READ, "reportDate") if attributes.get(key)}
            fields = {**statement, "symbol": "", **({"position": "0"} if name == "OpenPositions" else held)}
            count += 1
            yield Record(count, fields, partial(flex.as_tag, name, attributes))
    if not count:
        raise Refused("it is not a Flex report with an Open Positions section; add that section to the query")


def open_sections(stream: BinaryIO, encoding: str | None) -> Table:
    return table_of("csv", lambda: flex.section_rows(stream, encoding, {"POST", "Open Positions"}, "positions"))
