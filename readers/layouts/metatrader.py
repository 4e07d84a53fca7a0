"""MetaTrader 5's deals: the terminal's history report (HTML, XLSX or CSV), or a flat export of the same table."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import msgspec
import polars as pl

from readers.headers import header_key
from readers.options import ReadOptions
from readers.tables.table import Rows, Table

# ENUM_DEAL_TYPE, as words and as numbers. A deal that the broker cancels keeps its ticket and changes its type.
ACTIONS = {
    **dict.fromkeys(("buy", "sell", "0", "1"), "new"),
    **dict.fromkeys(("buycanceled", "sellcanceled", "canceledbuy", "canceledsell", "13", "14"), "cancel"),
}
MOVES_MONEY = (
    r"balance|credit|charge|correction|bonus|commission|agent|interest|dividend|tax|compensation|^([2-9]|1[0-25-9]|20)$"
)


def is_deals_header(cells: Sequence[str]) -> bool:
    keys = set(map(header_key, cells))
    return keys >= {"time", "type", "volume"} and bool(keys & {"deal", "ticket"}) and "action" not in keys


def deal_type(written: pl.Expr) -> pl.Expr:
    return written.str.to_lowercase().str.replace_all(r"^deal_(type_)?|[\s_]", "")


def server_time(written: pl.Expr) -> pl.Expr:
    """A number of seconds since 1970 is counted on the server's clock, so it needs a zone like any local time."""
    seconds, milliseconds = (written.str.extract(f"^ *([0-9]{{{n}}}) *$").cast(pl.Int64) for n in (10, 13))
    return pl.coalesce(
        (seconds * 1000).cast(pl.Datetime("ms")).dt.to_string("%F %T"),
        milliseconds.cast(pl.Datetime("ms")).dt.to_string("%F %T%.3f"),
        written,
    )


class Trades:
    """A table of deals without its balance rows, which it counts. A type that is not known is quarantined."""

    def __init__(self, table: Table) -> None:
        self.balance_rows = 0
        self._all_rows = table.rows
        self._type, self._time = map(list(map(header_key, table.header)).index, ("type", "time"))
        self.table = replace(table, format="metatrader-5", rows=self._rows)

    def options(self, options: ReadOptions) -> ReadOptions:
        columns = options.columns | {"action": self.table.header[self._type]}
        words = options.words | {"action": ACTIONS | options.words.get("action", {})}
        return msgspec.structs.replace(options, columns=columns, words=words)

    def _rows(self) -> Iterator[Rows]:
        kind = pl.col(str(self._type))
        for rows in self._all_rows():
            frame = rows.frame.with_columns(
                deal_type(kind), server_time(pl.col(str(self._time))).alias(str(self._time))
            )
            trades = frame.filter(~kind.str.contains(MOVES_MONEY).fill_null(False))
            self.balance_rows += frame.height - trades.height
            yield Rows(trades, rows.text_of)
