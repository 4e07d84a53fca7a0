"""Empty frames. Polars takes as long to make a wide one as to sort a small one, and a live round needs a dozen."""

from functools import cache

import polars as pl

# Polars learns how to make a frame of a list of columns on its first one, and a second thread may fail meanwhile.
pl.DataFrame([pl.Series()])


def no_rows(schema: pl.Schema) -> pl.DataFrame:
    return _no_rows(tuple(schema.items())).clone()


@cache
def _no_rows(columns: tuple[tuple[str, pl.DataType], ...]) -> pl.DataFrame:
    return pl.DataFrame(schema=dict(columns))
