"""From columns of text, under Tieout's names, to typed rows and quarantined ones."""

from collections.abc import Callable, Sequence

import polars as pl

from readers import schemas
from readers.headers import spelled
from readers.options import ReadOptions
from readers.spec import Column, Spec
from readers.values import numbers, text
from readers.values.parsed import Parsed, by_distinct, first_fault
from readers.values.spellings import EXCEL_DAYS_TO_1970
from readers.values.times import TimeParser, zone_named

MAX_QUOTED_CHARS = 60
MAX_KEPT_CHARS = 10_000
ISO_FORMS = {1: "%FT%T%.6fZ", 1000: "%FT%T%.3fZ", 1_000_000: "%FT%TZ", 60_000_000: "%FT%RZ"}
TextOf = Callable[[Sequence[int]], Sequence[str]]


class Typer:
    """Types one file, chunk by chunk. Frames have `line`, any of the spec's columns, and perhaps a `fault`."""

    def __init__(self, spec: Spec, options: ReadOptions, *, comma_is_likely: bool = False) -> None:
        self.spec, self.options, self.comma_is_likely = spec, options, comma_is_likely
        self.decimal_mark: str | None = options.decimal_mark
        zone = zone_named(options.timezone) if options.timezone else None
        self.parse_time = TimeParser(options, zone, options.date_order)

    def __call__(
        self, found: pl.DataFrame, text_of: TextOf, is_tidy: bool = False
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        cells = self._cells(found, is_tidy)
        numeric = [cells[column.name] for column in self.spec.columns if column.type == "number"]
        if numeric and not self.decimal_mark:
            self.decimal_mark = numbers.find_decimal_mark(numeric, comma_is_likely=self.comma_is_likely)
        typed = {"line": found["line"]}
        faults = [pl.lit(found["fault"])] if "fault" in found.columns else []
        for column in self.spec.columns:
            if column.type == "date":
                continue
            written = cells[column.name]
            parsed = self._parse(column, written, is_tidy and not self._is_reworded(column))
            if column.type == "time":
                typed |= {"valid_us": parsed.values, "resolution_us": parsed.resolution_us}  # type: ignore[dict-item]
            else:
                typed[column.name] = parsed.values
            if parsed.faults is not None and parsed.faults.count():
                quoted = _printable(pl.lit(written).str.head(MAX_QUOTED_CHARS))
                faults.append(pl.format("{} '{}' {}", pl.lit(column.name), quoted, pl.lit(parsed.faults)))
            if column.required and not column.may_be_empty and written.has_nulls():
                faults.append(first_fault((pl.lit(written).is_null(), f"{column.name} is empty")))
        rows = self.spec.derive(pl.DataFrame(typed), self.options)
        broken = rows.select(check.any().alias(str(at)) for at, (check, _) in enumerate(self.spec.checks))
        faults += [first_fault(check) for check, held in zip(self.spec.checks, broken, strict=True) if held.item()]
        reasons = rows.select(pl.coalesce(faults)).to_series() if faults and rows.height else pl.Series()
        if not reasons.count():
            return rows, schemas.REJECTS.to_frame()
        bad = reasons.is_not_null()
        understood = _as_understood(cells.filter(bad), rows.filter(bad))
        return rows.filter(~bad), rejects(understood, found["line"].filter(bad), reasons.filter(bad), text_of)

    def _cells(self, found: pl.DataFrame, is_tidy: bool) -> pl.DataFrame:
        """Every column of the spec as trimmed text, with the source's own words and defaults applied."""
        defaults = {"venue": self.options.venue} | self.options.defaults
        cells = {}
        for column in self.spec.columns:
            if column.name in found.columns:
                cell = found[column.name] if is_tidy else text.trimmed(found[column.name])
                if not column.required or (column.may_be_empty and column.name != "symbol"):
                    cell = _without_placeholders(cell, column)
            else:
                cell = pl.repeat(None, found.height, dtype=pl.String, eager=True)
            if own_words := self.options.words.get(column.name):
                meanings = {word.casefold(): meaning or None for word, meaning in own_words.items()}
                cell = by_distinct(cell, {w: meanings.get(w.casefold(), w) for w in cell.drop_nulls().unique()})
            default = (defaults.get(column.name) or "").strip() or column.default
            cells[column.name] = cell.fill_null(default) if default else cell
        frame = pl.DataFrame(cells)
        if "date" not in found.columns:
            return frame.drop("date", strict=False)
        time, date = pl.col("time"), pl.col("date").str.replace(r"[ T]00:00:00(\.0+)?$", "")
        date = date.str.replace(r"\.0$", "")
        serial = (date.cast(pl.Int32, strict=False) - EXCEL_DAYS_TO_1970).cast(pl.Date)
        date = pl.when(date.str.contains("^[0-9]{5}$")).then(serial).cast(pl.String).fill_null(date)
        clock_only = time.str.contains(r"^([0-9]{1,2}:[0-9]{2}|[0-9]{6}($|\.))")
        return frame.with_columns(pl.when(clock_only).then(date + " " + time).otherwise(time).alias("time")).drop(
            "date"
        )

    def _is_reworded(self, column: Column) -> bool:
        is_named = column.name == "venue" and self.options.venue
        return bool(is_named or column.name in self.options.words or column.name in self.options.defaults)

    def _parse(self, column: Column, written: pl.Series, is_tidy: bool) -> Parsed:
        if column.type == "time":
            return self.parse_time(written)
        if not written.count():
            return Parsed(written)
        if column.type == "number":
            return numbers.parse_number(written, self.decimal_mark)
        if column.type == "choice":
            choices = {word: name for name, others in column.choices.items() for word in spelled(f"{name}, {others}")}
            return text.parse_choice(written, choices, column.name)
        return (text.parse_currency if column.type == "currency" else text.parse_text)(written, is_tidy)


def _without_placeholders(cell: pl.Series, column: Column) -> pl.Series:
    # A quantity or price of NaN is reported as what it is.
    return cell if column.required and column.type == "number" else text.without_placeholders(cell)


def _as_understood(cells: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Each cell in its plain form, or as written if it has none. A correction then needs nothing else of its file."""
    plain = {name: rows[name] for name in cells.columns if rows.schema.get(name) == pl.String}
    if "valid_us" in rows.columns:
        instant, resolution = pl.col("valid_us").cast(pl.Datetime("us")), pl.col("resolution_us")
        forms = (pl.when(resolution == step).then(instant.dt.to_string(form)) for step, form in ISO_FORMS.items())
        plain["time"] = rows.select(pl.coalesce(forms)).to_series()
    return cells.with_columns(values.fill_null(cells[name]).alias(name) for name, values in plain.items())


def _printable(value: pl.Expr) -> pl.Expr:
    return value.str.replace_all(r"\p{Cc}", "\ufffd")


def rejects(cells: pl.DataFrame, lines: pl.Series, reasons: pl.Series, text_of: TextOf) -> pl.DataFrame:
    fields = cells.select(pl.struct(_printable(pl.all().str.head(text.MAX_TEXT_CHARS + 1))).struct.json_encode())
    # PostgreSQL cannot store a NUL in text.
    originals = pl.Series(text_of(lines.to_list()), dtype=pl.String).str.replace_all("\x00", "\ufffd", literal=True)
    columns = [lines, reasons, originals.str.head(MAX_KEPT_CHARS), fields.to_series()]
    return pl.DataFrame(dict(zip(schemas.REJECTS, columns, strict=True)), schema=schemas.REJECTS)
