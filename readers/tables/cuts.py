"""A file that stops inside its last cell still has all of its separators. Only the cell's form gives it away."""

import re

import polars as pl

COMPARED_ROWS = 200
CUT = "the file has no line end here and its last cell is unlike the others, so it may be cut short"


def with_last_row_checked(frame: pl.DataFrame, last_column: str, last_line: int) -> pl.DataFrame:
    *others, last = [(cell or "").strip() for cell in frame[last_column].tail(COMPARED_ROWS)] or [""]
    if not frame.height or frame["line"][-1] != last_line or not _is_cut(last, others):
        return frame
    is_last = pl.col("line") == last_line
    has_cells = pl.any_horizontal(pl.col("^[1-9][0-9]*$").str.contains(r"\w"))
    return frame.with_columns(fault=pl.coalesce(pl.col("^fault$"), pl.when(is_last, has_cells).then(pl.lit(CUT))))


def _is_cut(cell: str, others: list[str]) -> bool:
    """Whether the others all have one form, of which this cell has only the start."""
    if not others or not all(others):
        return False
    if not cell:
        return len(others) > 2
    if all(re.fullmatch(r"[-+$]*[0-9]+[.,][0-9]+", other) for other in others):
        places = {len(re.split("[.,]", other)[1]) for other in others}
        decimals = re.fullmatch(r"[-+$]*[0-9]*(?:[.,]([0-9]*))?", cell)
        fewest = places.pop() if len(places) == 1 and len(others) > 1 else 1
        return decimals is not None and len(decimals[1] or "") < fewest
    if any(other.startswith(cell) for other in others) and cell not in others and not re.search("[0-9]", cell):
        return len(set(map(len, others))) == 1
    forms = {_form(other) for other in others}
    is_long = len(others[0]) > 6 and bool(re.search("[0-9]", others[0]))
    return len(forms) == 1 and is_long and len(cell) < len(others[0]) and forms.pop().startswith(_form(cell))


def _form(cell: str) -> str:
    return re.sub("[0-9]", "9", cell)
