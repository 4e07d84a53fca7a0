"""Which ways of reading a file one person may choose.

A row that is skipped, or a figure that is replaced, leaves no exception behind for the check on effects to see.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from escalation.domain.edits import Edit, leaves
from readers.options import ReadOptions

# What a row is worth, or whether it counts.
FIGURES = frozenset(
    {
        "qty",
        "price",
        "amount",
        "multiplier",
        "strike",
        "fee",
        "commission",
        "other_fees",
        "dispersion",
        "lots",
        "action",
    }
)
# A file that lacks one of these may be given it. A file that has one may not have it left unread.
_TERMS = FIGURES | {"symbol", "side", "currency", "account", "settle_date", "status"}
_MAPPINGS = ("columns", "order_columns")
# These decide which cell or row a figure comes from, or what it means.
_BEAR_ON_FIGURES = ("words", "decimal_mark", "signed_quantities", "sheet", "header_row", "counterparty")


def alterations(options: ReadOptions) -> Iterator[str]:
    """Each way in which these options leave out or replace a figure, to follow "it"."""
    for header, values in options.skip.items():
        yield from (f"skips the rows whose {header} is “{value}”" for value in values)
    for column, value in options.defaults.items():
        if column in FIGURES:
            yield f"takes {column} to be {value}"
    for column, header in (*options.columns.items(), *options.order_columns.items()):
        if column in _TERMS and not header:
            yield f"leaves {column} unread"
    if options.covers == "part":
        yield "passes over the earlier rows that the file omits"


def substitutions(options: ReadOptions, recognised: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """Each figure that is read from another column than the file's own for it."""
    for column, header in (*options.columns.items(), *options.order_columns.items()):
        if column in FIGURES and header and (own := recognised.get(column)) and header not in own:
            yield f"reads {column} from “{header}” and not from “{own[0]}”"


def sources_reread(edits: Sequence[Edit]) -> set[str] | None:
    """None unless the edits only say how files are read, and leave out or replace no figure.

    Otherwise the sources whose figures could come out differently, which matters for one that is already sending.
    """
    reread = set()
    for edit in leaves(edits):
        if edit.path[0] != "sources" or edit.path[2:3] != ("reading",):
            return None
        option, column = (*edit.path[3:], None, None)[:2]
        if _alters(option, column, edit.after):
            return None
        if option in _BEAR_ON_FIGURES or (option in (*_MAPPINGS, "defaults") and column in _TERMS):
            reread.add(edit.path[1])
    return reread


def _alters(option: str | None, column: str | None, value: Any) -> bool:
    is_unread = option in _MAPPINGS and column in _TERMS and value == ""
    return option in ("skip", "covers") or is_unread or (option == "defaults" and column in FIGURES)
