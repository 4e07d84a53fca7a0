"""How stored rows differ from what their original says."""

from typing import Any

import polars as pl

from journal.domain.time import from_us, iso

_NAMED = 3
_NAMES = ("exec_id", "client_order_id")


def missing(stored: pl.DataFrame, first_id: int, count: int) -> str:
    gone = sorted(set(range(first_id, first_id + count)) - set(stored["id"]))
    if not gone:
        return ""
    before = stored.filter(pl.col("id") < gone[0])["line"].max()
    place = f", which came after line {before!s} of the original," if before else ""
    return f"Row {gone[0]}{place} has been removed" + (f", with {len(gone) - 1:,} more." if gone[1:] else ".")


def between(stored: pl.DataFrame, original: pl.DataFrame) -> str:
    """Rows are paired by their line, in order where one line gave several."""
    nth = pl.int_range(pl.len()).over("line").alias("nth")
    paired = stored.with_columns(nth).join(
        original.with_columns(nth, is_found=True), on=["line", "nth"], how="left", suffix="_was", maintain_order="left"
    )
    compared = [name for name in original.columns if name != "line"]
    # A row that names no source is given one when it is stored.
    paired = paired.with_columns(pl.col("source_was").fill_null(pl.col("source"))) if "source" in compared else paired
    altered = paired.filter(pl.any_horizontal(pl.col(name).ne_missing(pl.col(f"{name}_was")) for name in compared))
    told = [_told(row, compared) for row in altered.head(_NAMED).to_dicts()]
    return " ".join(told) + (f" So do {altered.height - _NAMED:,} more." if altered.height > _NAMED else "")


def _told(row: dict[str, Any], compared: list[str]) -> str:
    if not row["is_found"]:
        return f"Row {row['id']} gives line {row['line']}, where the original has no such row."
    name = next((f"{row[f'{each}_was']}, " for each in _NAMES if row.get(f"{each}_was")), "")
    changes = (
        f"{_label(column)} {_shown(column, row[column])} where the original has {_shown(column, row[f'{column}_was'])}"
        for column in compared
        if row[column] != row[f"{column}_was"]
    )
    return f"Row {row['id']} ({name}line {row['line']}) has {', and '.join(changes)}."


def _label(column: str) -> str:
    return "time" if column == "valid_us" else column


def _shown(column: str, value: Any) -> str:
    if column == "valid_us" and 0 <= value < 2**57:
        return iso(from_us(value))
    return "nothing" if value is None else str(value)[:60]
