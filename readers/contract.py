"""What every reader gives the ledger, whatever the format."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from readers import schemas

Kind = Literal["orders", "firm", "exchange", "clock"]


@dataclass(frozen=True)
class Chunk:
    """A bounded part of a file. Each row that is meant as data is in exactly one of these frames."""

    fills: pl.DataFrame = field(default_factory=schemas.FILLS.to_frame)
    orders: pl.DataFrame = field(default_factory=schemas.ORDERS.to_frame)
    clock: pl.DataFrame = field(default_factory=schemas.CLOCK.to_frame)
    rejects: pl.DataFrame = field(default_factory=schemas.REJECTS.to_frame)


@dataclass(frozen=True)
class Reading:
    """An input whose format is known. Each callable starts again from the top; run one at a time."""

    format: str
    chunks: Callable[[], Iterator[Chunk]]
    # The input's bytes in blocks, verbatim but for masked secrets.
    original: Callable[[], Iterator[bytes]]
