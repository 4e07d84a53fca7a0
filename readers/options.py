"""How to read one source's files."""

from typing import Annotated, Literal

import msgspec

Covers = Literal["whole", "part"]


class ReadOptions(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    venue: str | None = None
    timezone: str | None = None
    # A bare date is then read as noon of that day in `timezone`; otherwise it is ambiguous.
    dates_only: bool = False
    # Tieout's column name to the file's header (or FIX tag). An empty header leaves the column unread.
    columns: dict[str, str] = {}
    # The same for the source's order files, where their headers differ from its fills'.
    order_columns: dict[str, str] = {}
    # Values for the columns that the file lacks, and for their empty cells.
    defaults: dict[str, str] = {}
    # By column, the file's own words and what they mean: {"side": {"K": "buy"}}.
    words: dict[str, dict[str, str]] = {}
    # By header, the values that mark a row as something other than a trade: {"Type": ["Dividend"]}.
    skip: dict[str, list[str]] = {}
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal_mark: Literal[".", ","] | None = None
    # Which of the two a local time means when the clocks went back over it.
    repeated_hour: Literal["first", "second"] | None = None
    # A negative quantity is a sale.
    signed_quantities: bool = False
    # What 110'165 means, where nothing in the file shows it.
    price_fractions: Literal["32nds", "64ths", "thousands"] | None = None
    # The price column holds the cash for one contract, negative on a purchase.
    price_is_cash: bool | None = None
    # Its order ids are the broker's own, so it is tied out as a record that has none.
    own_order_ids: bool = False
    # Whether it lists all of its accounts' trades on its days, where its rows and the earlier files' leave that open.
    covers: Covers | None = None
    # A file of positions may have one holding on several lines, which are added up.
    add_repeated_holdings: bool = False
    encoding: str | None = None
    sheet: str | None = None
    # The line or row that holds the headers, counting from 1, where Tieout takes another for it.
    header_row: Annotated[int, msgspec.Meta(ge=1)] | None = None
    # The CompID to read from a FIX log that has several.
    counterparty: str | None = None

    def for_orders(self) -> "ReadOptions":
        return msgspec.structs.replace(self, columns=self.order_columns or self.columns)
