"""Reads any table by a declared spec."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, BinaryIO

import msgspec
import polars as pl

from journal.errors import Refused
from readers import content, headers, layouts
from readers.layouts.quirks import QUIRKS
from readers.options import ReadOptions
from readers.spec import Spec
from readers.tables import delimited, flex, jsons, ntp, sections, web_page
from readers.tables.table import Table
from readers.typed import Typer
from readers.values.numbers import negated
from readers.values.text import NO_VALUE, PADDING, folded

PARQUET, ZIP, OLD_OFFICE = b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
TOTALS = r"(?i)^((grand|sub)[ -]?)?(totals?|sum|summe|gesamt|gesamtsumme)\b"


def open_table(stream: BinaryIO, spec: Spec, options: ReadOptions) -> Table:
    def score(cells: Iterable[str]) -> int:
        return headers.recognised(cells, spec, options)

    wanted = sections.Wanted(score, lambda cells: headers.fits(cells, spec, options), spec.titles, options.header_row)

    # The libraries behind the two binary formats are slow to load, and most runs never need them.
    mark = content.start_of(stream, 4)
    if mark == PARQUET:
        from readers.tables import parquet

        return parquet.open_table(stream)
    if mark == ZIP:
        from readers.tables import workbook

        return workbook.open_table(stream, options.sheet, wanted)
    if mark == OLD_OFFICE:
        raise Refused("it is an old or password-protected Excel file; save it as .xlsx or CSV")
    head = content.head_of(stream, options.encoding).lstrip()
    if not head:
        raise Refused("it is empty")
    if jsons.OPENING.match(head):
        return jsons.open_table(stream, options.encoding, score, spec.name)
    if head[:20].lower().startswith(web_page.OPENINGS):
        return web_page.open_table(stream, options.encoding, wanted)
    if head.startswith("<"):
        return flex.open_xml(stream, options.encoding)
    if flex.SECTIONED.match(head):
        return flex.open_sections(stream, options.encoding)
    if clock_format := ntp.format_of(head):
        return ntp.open_table(stream, options.encoding, clock_format)
    return delimited.open_table(stream, options.encoding, wanted)


class MappedTable:
    """A table whose columns are placed: by the source's settings, then by a known layout or by their headers."""

    def __init__(self, table: Table, spec: Spec, options: ReadOptions) -> None:
        options = options.for_orders() if spec.name == "orders" else options
        self.table, self.spec = table, spec
        self.layout_name = layouts.layout_of(table.header) if spec.name == "fills" else None
        self.layout = layouts.known().get(self.layout_name or "", layouts.Layout())
        self.options = self.layout.beneath(options)
        if self.layout_name:
            # A desk may have added some of Tieout's own columns to the broker's.
            own = {name: [table.header.index(name)] for name in ("venue", "source", "key") if name in table.header}
            found = self.layout.places(table.header) | own | headers.chosen(table.header, spec, options)
        else:
            found = headers.candidates(table.header, spec, options)
        self.places = {name: places for name, places in found.items() if places}

    @property
    def format(self) -> str:
        return self.layout_name or self.table.format

    def check(self) -> None:
        if not self.table.is_empty:
            headers.check_complete(self.places, self.table.header, self.spec, self.options)
        if not self.layout_name:
            headers.check_unambiguous(self.places, self.table.header)

    def typed_rows(self) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        """Each chunk's good rows, and its quarantined ones."""
        spec = replace(self.spec, derive=self._derive)
        typer = Typer(spec, self._options_for_values(), comma_is_likely=self.table.comma_is_likely)
        quirk, memory = QUIRKS.get(self.layout_name or ""), dict[Any, str]()
        row_count = trade_count = 0
        for rows in self.table.rows():
            frame = rows.frame.filter(pl.col("non_trade").is_null()) if "non_trade" in rows.frame else rows.frame
            frame = self._data_rows(frame)
            row_count += frame.height
            frame = self._trades(frame)
            trade_count += frame.height
            if frame.height:
                frame = frame.with_columns(self._column(places).alias(name) for name, places in self.places.items())
                yield typer(
                    quirk(frame, self._cell, memory) if quirk else frame, rows.text_of, rows.is_tidy and not quirk
                )
        if row_count and not trade_count:
            marks = ", ".join(self.options.skip | self.layout.only)
            raise Refused(f"none of its {row_count} rows is an execution, going by {marks}")

    def _derive(self, frame: pl.DataFrame, options: ReadOptions) -> pl.DataFrame:
        frame = self.spec.derive(frame, options)
        return frame.with_columns(negated(pl.col("fee"))) if self.layout.negative_fees else frame

    def _options_for_values(self) -> ReadOptions:
        options = self.options
        for place in self.places.get("date", []) + self.places.get("time", [])[:1]:
            if zone := headers.ZONE_IN_HEADER.search(self.table.header[place].strip()):
                options = msgspec.structs.replace(options, timezone=zone[1].upper().replace("GMT", "UTC"))
        # Parquet's numbers were not written by anyone.
        return msgspec.structs.replace(options, decimal_mark=None) if self.table.format == "parquet" else options

    def _column(self, places: list[int]) -> pl.Expr:
        if not self.layout_name:
            return pl.col(str(places[0]))
        cells = [pl.col(str(place)).str.strip_chars(PADDING) for place in places]
        return pl.coalesce(
            *(pl.when(~cell.is_in(NO_VALUE)).then(cell) for cell in cells[:-1]), cells[-1].replace("", None)
        )

    def _cell(self, header: str) -> pl.Expr:
        place = headers.place_of(header, self.table.header)
        return pl.repeat(None, pl.len(), dtype=pl.String) if place is None else self._column([place])

    def _trades(self, frame: pl.DataFrame) -> pl.DataFrame:
        def holds(header: str, values: list[str]) -> pl.Expr:
            words, wanted = frame.select(self._cell(header)).to_series().drop_nulls().unique(), set(map(folded, values))
            return self._cell(header).is_in([word for word in words if folded(word) in wanted])

        marks = [~holds(*rule) for rule in self.options.skip.items()] + [
            holds(*rule) for rule in self.layout.only.items()
        ]
        return frame.filter(mark.fill_null(True) for mark in marks) if marks else frame

    def _data_rows(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Without empty rows, rules, totals and repeats of the header."""
        header, first_place = self.table.header, {name: places[0] for name, places in self.places.items()}
        # A row with a date where its time belongs is always data, so few rows need a closer look.
        suspects = frame
        if "time" in first_place:
            suspects = frame.filter(~pl.col(str(first_place["time"])).str.contains("^[0-9]").fill_null(False))
        if not suspects.height or self.table.format.startswith("json"):
            return frame
        cells = [pl.col(str(place)).str.strip_chars(PADDING + "-=_").replace("", None) for place in range(len(header))]
        first = pl.coalesce(cells)
        is_broken = pl.coalesce(pl.col("^fault$"), None).is_not_null() & pl.lit(self.table.format != "csv")
        is_header = pl.all_horizontal(cells[place].eq_missing(header[place].strip()) for place in first_place.values())
        is_total = first.str.contains(TOTALS) & pl.lit("time" in first_place)
        if "side" in first_place:
            # Total is also the name of a company.
            is_total &= cells[first_place["side"]].fill_null(first) == first
        # A title, a line of results such as "Balance:", or totals with no label.
        is_note = pl.lit(bool(self.table.header_row)) & (
            first.str.ends_with(":")
            | ((pl.sum_horizontal(cell.is_not_null() for cell in cells) == 1) & ~first.str.contains("[0-9]"))
            | pl.all_horizontal(
                cells[first_place[c.name]].is_null() for c in self.spec.columns if c.required and c.name in first_place
            )
        )
        not_data = suspects.filter(~is_broken & (first.is_null() | is_header | is_total | is_note))["line"]
        return frame.filter(~pl.col("line").is_in(not_data.implode()))
