"""What every reader gives the ledger, whatever the format."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import polars as pl

from journal.domain.frames import no_rows
from readers import schemas

Kind = Literal["orders", "firm", "exchange", "clearing", "clock", "positions", "firm-positions"]
MAX_KINDS = 40
FIX_FORMATS = ("fix", "fixml")


def in_words(counts: Mapping[str, int]) -> str:
    """The commonest first: "dividend (3), interest (1)"."""
    return ", ".join(f"{kind} ({count:,})" for kind, count in Counter(counts).most_common())


@dataclass(frozen=True)
class Chunk:
    """A bounded part of a file. Each row that is meant as data is in exactly one of these frames."""

    fills: pl.DataFrame = field(default_factory=partial(no_rows, schemas.FILLS))
    orders: pl.DataFrame = field(default_factory=partial(no_rows, schemas.ORDERS))
    clock: pl.DataFrame = field(default_factory=partial(no_rows, schemas.CLOCK))
    holdings: pl.DataFrame = field(default_factory=partial(no_rows, schemas.HOLDINGS))
    rejects: pl.DataFrame = field(default_factory=partial(no_rows, schemas.REJECTS))


@dataclass
class Notes:
    """What a reading found besides its rows. It is complete once the last chunk has been taken."""

    # The rows or messages that are known not to be trades, by kind.
    non_trades: Counter[str] = field(default_factory=Counter)
    # By column, the cells that could not be read in rows that were kept.
    unread: Counter[str] = field(default_factory=Counter)
    # The settings that the file's own values proved, such as its date_order.
    proved: dict[str, str] = field(default_factory=dict)
    # The `timezone` in which its times were read, which a header, a title or a layout may have given.
    applied: dict[str, str] = field(default_factory=dict)
    # Those of the non-trades that move a position.
    adjustments: list[pl.DataFrame] = field(default_factory=list)

    def count(self, rows: pl.DataFrame, kind: pl.Expr) -> None:
        """Counts these rows as non-trades."""
        if rows.height:
            for name, count in rows.with_columns(kind=kind)["kind"].value_counts().sort("kind").rows():
                self.non_trades[name if name in self.non_trades or len(self.non_trades) < MAX_KINDS else "other"] += (
                    count
                )

    def non_trades_in_words(self) -> str:
        return in_words(self.non_trades)

    def as_details(self) -> dict[str, object]:
        return {name: dict(found) for name, found in vars(self).items() if found and name != "adjustments"}

    def start_again(self) -> None:
        for found in (self.non_trades, self.unread, self.proved, self.applied, self.adjustments):
            found.clear()


@dataclass(frozen=True)
class Reading:
    """An input whose format is known. Each callable starts again from the top; run one at a time."""

    format: str
    chunks: Callable[[], Iterator[Chunk]]
    # The input's bytes in blocks, verbatim but for masked secrets.
    original: Callable[[], Iterator[bytes]]
    notes: Notes = field(default_factory=Notes)
