"""Reads any table by a declared spec."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, BinaryIO

import msgspec
import polars as pl

from journal.errors import Refused
from readers import charges, content, headers, holdings, layouts, schemas, specs
from readers.contract import Notes
from readers.layouts.quirks import QUIRKS
from readers.non_trades import RowRules, kind_of
from readers.options import ReadOptions
from readers.questions import Question, Questions, Unanswered
from readers.sides import sides_of
from readers.spec import Spec
from readers.tables import delimited, flex, flex_positions, jsons, ntp, sections, web_page
from readers.tables.table import Table
from readers.typed import PART_MARK, TextOf, Typer
from readers.values.numbers import negated
from readers.values.text import NO_VALUE, PADDING, folded
from readers.witnesses import Witnesses

PARQUET, OLD_OFFICE = b"PAR1", b"\xd0\xcf\x11\xe0"
TOTALS = r"(?i)^((grand|sub)[ -]?)?(totals?|sum|summe|gesamt|gesamtsumme)\b|\btotals?:?$"
NOTE = "title, note or total"
# A line that is all in one cell is a note if it starts with words, and is not a trade with other separators.
PROSE, TRADE_WORDS = r"^\W*\p{L}+(\W+\p{L}|\W*$)", r"(?i)[;\t|].*[;\t|]|\b(buy|sell|bought|sold|bot|sld)\b.*[0-9]"
OWN_COLUMNS = ("venue", "source", "key", "clearer")


def open_table(stream: BinaryIO, spec: Spec, options: ReadOptions) -> Table:
    def score(cells: Iterable[str]) -> int:
        return headers.recognised(cells, spec, options)

    wanted = sections.Wanted(score, lambda cells: headers.fits(cells, spec, options), spec.titles, options.header_row)

    # The libraries behind the two binary formats are slow to load, and most runs never need them.
    mark = content.start_of(stream, 4)
    if mark == PARQUET:
        from readers.tables import parquet

        return parquet.open_table(stream)
    if mark == content.ZIP:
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
    flex_part = flex_positions if spec is holdings.POSITIONS else flex
    if head.startswith("<"):
        return flex_part.open_xml(stream, options.encoding)
    if flex.SECTIONED.match(head):
        return flex_part.open_sections(stream, options.encoding)
    if clock_format := ntp.format_of(head):
        return ntp.open_table(stream, options.encoding, clock_format)
    return delimited.open_table(stream, options.encoding, wanted)


def _has_non_trades(frame: pl.DataFrame) -> bool:
    return "non_trade" in frame and frame["non_trade"].count() > 0


class MappedTable:
    """A table whose columns are placed: by the source's settings, then by a known layout or by their headers.

    The rows of a feed are read `row_by_row`: nobody is there to ask, and how they were batched is chance.
    """

    def __init__(self, table: Table, spec: Spec, options: ReadOptions, *, row_by_row: bool = False) -> None:
        options = options.for_orders() if spec.name == "orders" else options
        self.table, self.spec, self.row_by_row, self.notes = table, spec, row_by_row, Notes()
        self.layout_name = layouts.layout_of(table.header) if spec.holds_fills else None
        self.layout = layouts.known().get(self.layout_name or "", layouts.Layout())
        self.options = self.layout.beneath(options)
        self._adjusting: list[pl.DataFrame] = []
        self._doubts: list[Question] = []
        self._filled_place: int | None = None
        if self.layout_name:
            # A desk may have added some of Tieout's own columns to the broker's.
            own = {name: [table.header.index(name)] for name in OWN_COLUMNS if name in table.header}
            found = self.layout.places(table.header) | own | headers.chosen(table.header, spec, options)
        else:
            found = headers.candidates(table.header, spec, options)
        self.places = {name: places for name, places in found.items() if places}
        if spec.is_by_day:
            self.places.pop("venue", None)
            self.options = msgspec.structs.replace(self.options, venue=options.venue or specs.UNNAMED_CLEARER)
            self._default_venue(self.options.venue)
        if not self.layout_name and not row_by_row and (sample := table.first_rows()) is not None:
            heard = Witnesses(table.header, self._data_rows(sample), self.places, spec, self.options)
            self.places, self.options = heard.places, heard.options
            self._doubts, self._filled_place = heard.questions, heard.filled_place
        lacks_ids = not row_by_row and not self.places.keys() & set(schemas.ORDER_IDS)
        self.has_no_ids = spec.holds_fills and (lacks_ids or spec.is_by_day or options.own_order_ids)
        if (
            self.has_no_ids
            and "venue" not in self.places
            and not options.venue
            and "venue" not in self.options.defaults
        ):
            self._default_venue(specs.UNNAMED_VENUE)

    def _default_venue(self, venue: str | None) -> None:
        self.options = msgspec.structs.replace(self.options, defaults=self.options.defaults | {"venue": venue or ""})

    @property
    def format(self) -> str:
        return self.layout_name or self.table.format

    def check(self) -> None:
        """Asks whatever the headers leave open, and with it whatever the first rows' values would."""
        if self.table.is_empty:
            return
        header = self.table.header
        questions = Questions(headers.missing_columns(self.places, header, self.spec, self.options))
        questions.asked += self._doubts
        if not self.layout_name:
            questions.asked += headers.rival_columns(self.places, header, self.spec)
        if questions.asked:
            with suppress(Refused), questions.noting():
                next(self.typed_rows(), None)
        questions.ask()

    def typed_rows(self) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        """Each chunk's good rows, and its quarantined ones."""
        self.notes.start_again()
        typer = Typer(
            replace(self.spec, derive=self._derive),
            self._options_for_values(),
            self.notes,
            comma_is_likely=self.table.comma_is_likely,
            has_no_ids=self.has_no_ids,
            row_by_row=self.row_by_row,
        )
        quirk, memory = QUIRKS.get(self.layout_name or ""), dict[Any, str]()
        has_rules = self.spec.holds_fills and not self.row_by_row
        rules = RowRules(self.table.header, self.places, self.options, self._filled_place) if has_rules else None
        has_any = False
        for rows in self.table.rows():
            frame = self._counted(self._skipped(self._data_rows(self._counted(rows.frame))))
            if frame.height:
                frame = frame.with_columns(**self._mapped_columns())
                if quirk:
                    lacking = (c.name for c in self.spec.columns if c.required and c.name not in frame)
                    frame = frame.with_columns(pl.lit(None, pl.String).alias(name) for name in lacking)
                    frame = self._counted(quirk(frame, self._cell, memory))
                frame = self._counted(rules(frame)) if rules else frame
            if frame.height:
                has_any = True
                yield typer(frame, rows.text_of, rows.is_tidy and not quirk)
            self._note_adjustments(typer, rows.text_of)
        if (
            not has_any
            and not self.notes.adjustments
            and self.notes.non_trades.keys() - {NOTE}
            and self.spec.name != "clock samples"
        ):
            what = "an execution" if self.spec.holds_fills else f"one of the {self.spec.name}"
            raise Refused(f"none of its rows is {what}; it has only: {self.notes.non_trades_in_words()}")

    def _counted(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Without the rows that have been marked as non-trades."""
        if not _has_non_trades(frame):
            return frame
        self.notes.count(frame.select("non_trade").drop_nulls(), pl.col("non_trade"))
        if self.spec.holds_fills:
            self._adjusting += holdings.adjusting(frame.drop_nulls("non_trade"))
        return frame.filter(pl.col("non_trade").is_null())

    def _note_adjustments(self, of_trades: Typer, text_of: TextOf) -> None:
        """One that cannot be read stays counted as a non-trade, and shows as a difference in its position."""
        while self._adjusting:
            proved = {"date_order": of_trades.parse_time.date_order, "decimal_mark": of_trades.decimal_mark}
            options = msgspec.structs.replace(of_trades.options, **proved)
            typer = Typer(holdings.ADJUSTING_ROWS, options, Notes(), comma_is_likely=self.table.comma_is_likely)
            with suppress(Unanswered):
                self.notes.adjustments.append(typer(self._adjusting.pop(0), text_of)[0])

    def _derive(self, frame: pl.DataFrame, options: ReadOptions) -> pl.DataFrame:
        frame = self.spec.derive(frame, options)
        if not self.layout.negative_fees:
            return frame
        return frame.with_columns(negated(pl.col(column.name)) for column in charges.COLUMNS)

    def _options_for_values(self) -> ReadOptions:
        options = self.options
        times = [self.table.header[at].strip() for at in self.places.get("date", []) + self.places.get("time", [])[:1]]
        zones = [self.table.timezone, *(zone[1] for zone in map(headers.ZONE_IN_HEADER.search, times) if zone)]
        if zone := zones[-1]:
            options = msgspec.structs.replace(options, timezone=zone.upper().replace("GMT", "UTC"))
        # Parquet's numbers were not written by anyone.
        return msgspec.structs.replace(options, decimal_mark=None) if self.table.format == "parquet" else options

    def _mapped_columns(self) -> dict[str, pl.Expr]:
        mapped = {name: self._column(places) for name, places in self.places.items()}
        for column in self.spec.columns:
            if column.adds_up and not self.layout_name:
                further = self.places.get(column.name, [])[1:]
                mapped |= {f"{column.name}{PART_MARK}{place}": pl.col(str(place)) for place in further}
        return mapped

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

    def _skipped(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Marks the rows that the settings or the layout say are not trades."""
        for rules, is_wanted in ((self.options.skip, False), (self.layout.only, True)):
            for header, values in rules.items():
                cell, listed = self._cell(header), set(map(folded, values))
                words = frame.select(cell).to_series().drop_nulls().unique()
                is_other = cell.is_in([word for word in words if (folded(word) in listed) != is_wanted])
                frame = frame.with_columns(
                    non_trade=pl.coalesce(pl.col("^non_trade$"), pl.when(is_other).then(kind_of(cell)))
                )
        return frame

    def _data_rows(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Without empty rows, rules, repeats of the header, titles and totals."""
        header, first_place = self.table.header, {name: places[0] for name, places in self.places.items()}
        frame = frame.filter(pl.col("non_trade").is_null()) if _has_non_trades(frame) else frame
        if self.table.format.startswith("json") or not first_place:
            return frame
        # A row with a date where its time belongs is always data, so few rows need a closer look.
        suspects = frame
        if "time" in first_place:
            suspects = frame.filter(~pl.col(str(first_place["time"])).str.contains("^[0-9]").fill_null(False))
        if not suspects.height:
            return frame
        cells = [pl.col(str(place)).str.strip_chars(PADDING + "-=_").replace("", None) for place in range(len(header))]
        first, is_faulty = pl.coalesce(cells), pl.coalesce(pl.col("^fault$"), None).is_not_null()
        is_broken = is_faulty & (first.is_null() if self.table.format == "csv" else True)
        is_header = pl.all_horizontal(cells[place].eq_missing(header[place].strip()) for place in first_place.values())
        is_note = first.str.contains(TOTALS) & pl.lit("time" in first_place)
        if self.table.header_row and "time" in first_place:
            # A title, a line of results such as "Balance:", or totals with no label.
            is_alone = pl.sum_horizontal(cell.is_not_null() for cell in cells) == 1
            needed = [cells[first_place[c.name]] for c in self.spec.columns if c.required and c.name in first_place]
            is_note |= first.str.ends_with(":") | (
                is_alone & first.str.contains(PROSE) & ~first.str.contains(TRADE_WORDS)
            )
            is_note |= ~is_faulty & ~is_alone & pl.all_horizontal(cell.is_null() for cell in needed)
        if "side" in first_place:
            # Total is also the name of a company.
            is_note &= ~pl.lit(sides_of(suspects[str(first_place["side"])], self.options)).is_not_null()
        found = suspects.select(
            "line", is_blank=~is_broken & (first.is_null() | is_header), is_note=~is_broken & is_note
        )
        self.notes.count(found.filter(~pl.col("is_blank"), "is_note"), pl.lit(NOTE))
        return frame.filter(
            ~pl.col("line").is_in(found.filter(pl.col("is_blank") | pl.col("is_note"))["line"].implode())
        )
