"""Names, identifiers and words from a short list."""

import unicodedata
from collections.abc import Mapping

import polars as pl

from readers.currencies import MINOR_UNITS
from readers.values.parsed import Parsed, by_distinct, first_fault

MAX_TEXT_CHARS = 200
PADDING = " \t\n\r\x0b\x0c\x1a\u00a0\u2007\u202f\u3000\u200b\u200e\u200f\ufeff"
# What databases and data frames write into a cell that has no value.
NO_VALUE = ["", "NULL", "null", "None", "nan", "NaN", "N/A", "n/a", "#N/A", "<NA>", "\\N", "-", "--"]


def trimmed(column: pl.Series) -> pl.Series:
    if not column.count():
        return column
    # One search of the whole column costs far less than trimming each value.
    if column.str.join("").str.contains("[^!-~]").item():
        column = column.str.strip_chars(PADDING)
    empty = column == ""
    return column.set(empty, None) if empty.any() else column


def without_placeholders(column: pl.Series) -> pl.Series:
    shortest = column.str.len_bytes().min()
    if not isinstance(shortest, int) or shortest > max(map(len, NO_VALUE)):
        return column
    return column.set(column.is_in(NO_VALUE), None)


def parse_text(column: pl.Series, is_tidy: bool) -> Parsed:
    unusual = not is_tidy and column.str.join("").str.contains(r"[^ -*,-<>-~]").item()
    if not unusual and not (column.str.len_bytes() > MAX_TEXT_CHARS).any():
        return Parsed(column)
    # ="0992" is how an export stops Excel from dropping the zero.
    column = trimmed(column.str.normalize("NFC").str.replace(r'^="(.*)"$', "${1}"))
    value = pl.first()
    faults = first_fault(
        (value.str.len_chars() > MAX_TEXT_CHARS, f"is longer than {MAX_TEXT_CHARS} characters"),
        (value.str.contains(r"\p{Cc}"), "holds a control character"),
        (value.str.contains("\ufffd"), "holds a character that could not be decoded; set `encoding`"),
        (
            value.str.contains(r"^[0-9]([.,][0-9]+)?[Ee]\+[0-9]+$"),
            "was rounded by a spreadsheet and its digits are lost; export that column as text, "
            "or leave it unread with the setting `columns`",
        ),
    )
    return Parsed(column, column.to_frame().select(faults).to_series())


def parse_currency(column: pl.Series, is_tidy: bool) -> Parsed:
    text = parse_text(column, is_tidy)
    if text.faults is not None:
        text = Parsed(text.values.str.normalize("NFKC"), text.faults)
    codes = text.values.drop_nulls().unique()
    if all(code == code.upper() for code in codes):
        return text
    meanings = {code: code if code in MINOR_UNITS else code.upper() for code in codes}
    return Parsed(by_distinct(text.values, meanings), text.faults)


def folded(word: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFKC", word).casefold() if letter.isalnum())


def parse_choice(column: pl.Series, choices: Mapping[str, str], name: str) -> Parsed:
    """`choices` maps each folded spelling to its meaning."""
    # Folding would turn -1 into 1.
    meanings = {word: choices.get(word if word[0] == "-" else folded(word)) for word in column.drop_nulls().unique()}
    if all(word == meaning for word, meaning in meanings.items()):
        return Parsed(column)
    values = by_distinct(column, meanings)
    known = ", ".join(dict.fromkeys(choices.values()))
    reason = f"is not one of {known}; if it means one of them, say which in the setting `words.{name}`"
    return Parsed(
        values, by_distinct(column, {word: None if meaning else reason for word, meaning in meanings.items()})
    )
