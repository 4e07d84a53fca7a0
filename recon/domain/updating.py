"""Changes a few rows of a large frame. `DataFrame.update` would join and rebuild each of the changed columns whole."""

import polars as pl


def updated(rows: pl.DataFrame, changes: pl.DataFrame, *, include_nulls: bool = False) -> pl.DataFrame:
    """Both have a unique `id`. Unless `include_nulls`, a null among the changes leaves the value as it was."""
    if changes.is_empty():
        return rows
    places = rows["id"].is_in(changes["id"].implode()).arg_true()
    before = rows[changes.columns][places]
    after = before.update(changes, on="id", include_nulls=include_nulls)
    return rows.with_columns(
        rows[column.name].scatter(places, column) for column in after if not column.equals(before[column.name])
    )
