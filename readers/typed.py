"""From columns of text, under Tieout's names, to typed rows and quarantined ones."""

from collections.abc import Callable, Sequence
from functools import cache

import polars as pl

from journal.domain.frames import no_rows
from journal.domain.time import DAY_US, SECOND_US
from readers import charges, schemas
from readers.contract import Notes
from readers.headers import spelled
from readers.options import ReadOptions
from readers.questions import Questions, Unanswered
from readers.spec import Column, Spec
from readers.values import codes, days, fractions, numbers, spellings, text, units
from readers.values.parsed import Parsed, by_distinct, first_fault
from readers.values.times import TimeParser, with_date, zone_named

MAX_QUOTED_CHARS = 60
MAX_KEPT_CHARS = 10_000
ISO_FORMS = {1: "%FT%T%.6f", 1000: "%FT%T%.3f", SECOND_US: "%FT%T", 60 * SECOND_US: "%FT%R"}
# The further columns of one that adds up are named "other_fees+1", "other_fees+2" and so on.
PART_MARK = "+"
TextOf = Callable[[Sequence[int]], Sequence[str]]


class Typer:
    """Types one file, chunk by chunk. Frames have `line`, any of the spec's columns, and perhaps a `fault`."""

    def __init__(
        self,
        spec: Spec,
        options: ReadOptions,
        notes: Notes,
        *,
        comma_is_likely: bool = False,
        has_no_ids: bool = False,
        row_by_row: bool = False,
    ) -> None:
        self.spec, self.options, self.notes, self.comma_is_likely = spec, options, notes, comma_is_likely
        self.has_no_ids, self.row_by_row = has_no_ids, row_by_row
        self.columns = {column.name: column for column in spec.columns}
        self.decimal_mark: str | None = options.decimal_mark
        zone = zone_named(options.timezone) if options.timezone else None
        self.notes.applied |= {"timezone": options.timezone} if options.timezone else {}
        self.parse_time = TimeParser(
            options, zone, options.date_order, has_no_ids or spec.is_by_day, spec.is_by_day, row_by_row
        )

    def __call__(
        self, found: pl.DataFrame, text_of: TextOf, is_tidy: bool = False
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        questions = Questions()
        cells = self._with_plain_numbers(self._cells(found, is_tidy), questions)
        with questions.noting():
            self._find_date_order(cells)
        rows, faults = self._typed(cells, is_tidy, questions)
        questions.ask()
        faults = [pl.lit(found["fault"]), *faults] if "fault" in found and found["fault"].count() else faults
        rows = self.spec.derive(rows.with_columns(found["line"]), self.options)
        if self.spec.checks and rows.select(self.spec.is_any_check_broken).item():
            faults.append(first_fault(*self.spec.checks))
        reasons = rows.select(pl.coalesce(faults)).to_series() if faults and rows.height else pl.Series()
        if not reasons.count():
            return self.spec.finish(rows), no_rows(schemas.REJECTS)
        bad = reasons.is_not_null()
        understood = _as_understood(self._correctable(cells.filter(bad)), rows.filter(bad))
        quarantined = rejects(understood, found["line"].filter(bad), reasons.filter(bad), text_of)
        return self.spec.finish(rows.filter(~bad)), quarantined

    def _cells(self, found: pl.DataFrame, is_tidy: bool) -> pl.DataFrame:
        """Every column of the spec as trimmed text, with the source's own words and defaults applied."""
        defaults = {"venue": self.options.venue} | self.options.defaults
        # The columns that a file lacks share one, since making each would slow every read.
        nothing = pl.repeat(None, found.height, dtype=pl.String, eager=True)
        cells, given = {}, found.columns
        for name in [*self.columns, *(name for name in given if PART_MARK in name)]:
            column, cell = self.columns[name.partition(PART_MARK)[0]], nothing
            if name in given:
                cell = found[name] if is_tidy else text.trimmed(found[name])
                if not column.required or (column.may_be_empty and name != "symbol"):
                    cell = _without_placeholders(cell, column)
            if own_words := self.options.words.get(name):
                meanings = {word.casefold(): meaning or None for word, meaning in own_words.items()}
                cell = by_distinct(cell, {w: meanings.get(w.casefold(), w) for w in cell.drop_nulls().unique()})
            default = (defaults.get(name) or "").strip() or column.default
            cells[name] = cell.fill_null(default) if default and cell.has_nulls() else cell
        frame = pl.DataFrame(cells)
        if "date" in given and self.spec.has("time"):
            frame = frame.with_columns(with_date(frame["time"], frame["date"], self.parse_time.takes_days))
        return frame[[name for name in cells if name not in self.columns or self.columns[name].type != "date"]]

    def _of_type(self, cells: pl.DataFrame, *types: str) -> list[pl.Series]:
        return [cell for cell in cells if cell.count() and self._column_of(cell).type in types]

    def _column_of(self, cell: pl.Series) -> Column:
        return self.columns[cell.name.partition(PART_MARK)[0]]

    def _with_plain_numbers(self, cells: pl.DataFrame, questions: Questions) -> pl.DataFrame:
        """Sets units and fractions aside, and finds the decimal mark. Digits and points need neither."""
        numeric = self._of_type(cells, "number")
        digits = pl.concat(numeric).str.join("") if numeric else pl.Series([""])
        is_plain = not digits.str.contains("[^0-9.]").item()
        if is_plain and not self.comma_is_likely:
            if not self.decimal_mark and not self.row_by_row and digits.str.contains(".", literal=True).item():
                self.decimal_mark = "."
            return cells
        if self.spec.holds_fills and not is_plain:
            if digits.str.contains("[A-Za-z%]").item():
                cells = units.set_apart(cells, [c.name for c in numeric if self._column_of(c) in charges.COLUMNS])
            with questions.noting():
                others = None if self.row_by_row else [cell for cell in numeric if cell.name != "price"]
                cells = cells.with_columns(fractions.in_decimals(cells, self.options.price_fractions, others))
        if not self.decimal_mark and not self.row_by_row and (numeric := self._of_type(cells, "number")):
            with questions.noting():
                self._find_decimal_mark(numeric)
        return cells

    def _find_decimal_mark(self, numeric: list[pl.Series]) -> None:
        try:
            self.decimal_mark = numbers.find_decimal_mark(numeric, comma_is_likely=self.comma_is_likely)
        except Unanswered:
            # A doubt about a fee alone is not worth a question: that fee goes unread.
            if needed := [cell for cell in numeric if not self._column_of(cell).is_lenient]:
                self.decimal_mark = numbers.find_decimal_mark(needed, comma_is_likely=self.comma_is_likely)
        if self.decimal_mark:
            self.notes.proved["decimal_mark"] = self.decimal_mark

    def _find_date_order(self, cells: pl.DataFrame) -> None:
        """A file writes all of its dates one way, so each column of them is evidence for the others."""
        dated = self._of_type(cells, "day", "expiry")
        if not dated or self.parse_time.date_order or self.row_by_row:
            return
        parts = [days.distinct_dates(cell) for cell in dated]
        if any(map(spellings.depends_on_order, parts)):
            parts += [days.distinct_dates(cell) for cell in self._of_type(cells, "time")]
            self.parse_time.date_order = spellings.find_date_order(pl.concat(parts))

    def _typed(self, cells: pl.DataFrame, is_tidy: bool, questions: Questions) -> tuple[pl.DataFrame, list[pl.Expr]]:
        typed: dict[str, pl.Series] = {}
        faults = []
        for written in cells:
            column = self._column_of(written)
            if column.type == "time":
                parsed, typed_time = self.parse_time(written, questions)
                typed |= typed_time.to_dict()
            else:
                parsed = self._parse(column, written, is_tidy and not self._is_reworded(column))
                earlier = typed.get(column.name)
                typed[column.name] = parsed.values if earlier is None else charges.added([earlier, parsed.values])
            if parsed.faults is not None and parsed.faults.count():
                if column.is_lenient:
                    self._note_unread(column, parsed.faults.is_not_null(), typed)
                else:
                    quoted = _printable(pl.lit(written).str.head(MAX_QUOTED_CHARS))
                    faults.append(pl.format("{} '{}' {}", pl.lit(column.name), quoted, pl.lit(parsed.faults)))
            if column.required and not column.may_be_empty and written.has_nulls():
                faults.append(first_fault((pl.lit(written).is_null(), f"{column.name} is empty")))
        if self.parse_time.date_order and not self.options.date_order:
            self.notes.proved["date_order"] = self.parse_time.date_order
        return pl.DataFrame(typed).with_columns(no_order_ids=pl.lit(self.has_no_ids or None, pl.Boolean)), faults

    def _note_unread(self, column: Column, is_unread: pl.Series, typed: dict[str, pl.Series]) -> None:
        typed[column.name] = typed[column.name].set(is_unread, None) if column.type != "day" else typed[column.name]
        if column.type != "choice":
            self.notes.unread[column.name] += int(is_unread.sum())
        if column in charges.COLUMNS:
            typed["has_unread_charge"] = is_unread | typed.get("has_unread_charge", False)

    def _is_reworded(self, column: Column) -> bool:
        is_named = column.name == "venue" and self.options.venue
        return bool(is_named or column.name in self.options.words or column.name in self.options.defaults)

    def _parse(self, column: Column, written: pl.Series, is_tidy: bool) -> Parsed:
        if not written.count():
            return Parsed(pl.Series(dtype=pl.Date).clear(len(written)) if column.type == "day" else written)
        match column.type:
            case "number" if self.row_by_row and not self.decimal_mark:
                return numbers.parse_alone(written)
            case "number" if column.is_lenient:
                return numbers.parse_sum_of_money(written, self.decimal_mark)
            case "number":
                return numbers.parse_number(written, self.decimal_mark)
            case "choice":
                return text.parse_choice(written, _meanings(tuple(column.choices.items())), column.name)
            case "day":
                return days.parse_day(written, self.parse_time.date_order)
            case "expiry":
                return days.parse_expiry(written, self.parse_time.date_order)
            case "code":
                return codes.parse_code(written, column.name)
        return (text.parse_currency if column.type == "currency" else text.parse_text)(written, is_tidy)

    def _correctable(self, cells: pl.DataFrame) -> pl.DataFrame:
        """A correction is read as a file of its own, so it has order ids only if this file has."""
        unused = [c.name for c in cells if PART_MARK in c.name or (self._column_of(c).is_rare and not c.count())]
        return cells.drop(*unused, *(schemas.ORDER_IDS if self.has_no_ids else ()))


@cache
def _meanings(choices: tuple[tuple[str, str], ...]) -> dict[str, str]:
    return {word: name for name, others in choices for word in spelled(f"{name}, {others}")}


def _without_placeholders(cell: pl.Series, column: Column) -> pl.Series:
    # A quantity or price of NaN is reported as what it is.
    return cell if column.required and column.type == "number" else text.without_placeholders(cell)


def _as_understood(cells: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Each cell in its plain form, or as written if it has none. A correction then needs nothing else of its file."""
    plain = {
        name: rows[name].cast(pl.String) for name in cells.columns if rows.schema.get(name) in (pl.String, pl.Date)
    }
    if "valid_us" in rows.columns:
        plain["time"] = rows.select(_iso_time()).to_series()
    return cells.with_columns(values.fill_null(cells[name]).alias(name) for name, values in plain.items())


def _iso_time() -> pl.Expr:
    offset_s, resolution = pl.col("utc_offset_s"), pl.col("resolution_us")
    local = (pl.col("valid_us") + offset_s.fill_null(0) * SECOND_US).cast(pl.Datetime("us"))
    sign = pl.when(offset_s < 0).then(pl.lit("-")).otherwise(pl.lit("+"))
    zone = (sign + (offset_s.abs() * SECOND_US).cast(pl.Datetime("us")).dt.to_string("%R")).fill_null("Z")
    forms = (pl.when(resolution == step).then(local.dt.to_string(form) + zone) for step, form in ISO_FORMS.items())
    return pl.coalesce(*forms, pl.when(resolution == DAY_US).then(local.dt.to_string("%F")))


def _printable(value: pl.Expr) -> pl.Expr:
    return value.str.replace_all(r"\p{Cc}", "\ufffd")


def rejects(cells: pl.DataFrame, lines: pl.Series, reasons: pl.Series, text_of: TextOf) -> pl.DataFrame:
    fields = cells.select(pl.struct(_printable(pl.all().str.head(text.MAX_TEXT_CHARS + 1))).struct.json_encode())
    # PostgreSQL cannot store a NUL in text.
    originals = pl.Series(text_of(lines.to_list()), dtype=pl.String).str.replace_all("\x00", "\ufffd", literal=True)
    columns = [lines, reasons, originals.str.head(MAX_KEPT_CHARS), fields.to_series()]
    return pl.DataFrame(dict(zip(schemas.REJECTS, columns, strict=True)), schema=schemas.REJECTS)
