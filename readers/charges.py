"""Commission and other charges, and how they add up to a fill's `fee`."""

from collections.abc import Sequence

import polars as pl

from readers.spec import Column
from readers.values.numbers import exact, written
from readers.values.text import folded

_CHARGED_BY = (
    "sec, taf, finra, nscc, orf, occ, nfa, cat, ecn, exchange, exch, clearing, clr, regulatory, reg, other, misc, "
    "transaction, trans, trading, route, routing, liquidity, execution, ticket, platform, settlement, additional"
)
_TOTALS = (
    "total fee, total fees, total charges, fees & comm, comm/fee, comm & fees, commission and fees, "
    "commissions and fees, commission & fees, commissions & fees, fees and/or spread, "
    "fees and commissions, fees & commissions"
)

FEE = Column("fee", "number", spellings=_TOTALS, loose_spellings="fees, fee amount, gebühr, gebühren", is_lenient=True)
COMMISSION = Column(
    "commission",
    "number",
    spellings="commissions, comm, comms, commission amount, brokerage, brokerage fee, provision, courtage",
    is_lenient=True,
)
OTHER_FEES = Column(
    "other_fees",
    "number",
    spellings=", ".join(f"{by} {word}" for by in _CHARGED_BY.split(", ") for word in ("fee", "fees", "charges"))
    + ", sec, taf, nscc, orf, nasd, nasdaq, ecn add, ecn remove, "
    "tax, taxes, stamp, stamp duty, stamp tax, levy, ptm levy, ftt, stt, vat, gst",
    is_lenient=True,
    adds_up=True,
)
COLUMNS = (FEE, COMMISSION, OTHER_FEES)


def placed(found: dict[str, list[int]], header: Sequence[str]) -> dict[str, list[int]]:
    """A plain "Fee" beside other charges is one more of them. Beside Tieout's own `other_fees`, it is the total."""
    fee = found.get("fee")
    if not fee or not (found.get("commission") or found.get("other_fees")) or "other_fees" in header:
        return found
    if found.get("other_fees") == [] or folded(header[fee[0]]) in map(folded, _TOTALS.split(", ")):
        return found
    return found | {"fee": [], "other_fees": found.get("other_fees", []) + fee}


def added(parts: Sequence[pl.Series]) -> pl.Series:
    """The sum of the charges that each row states, or null if it states none."""
    stated = [part for part in parts if part.count()]
    if len(stated) < 2:
        return (stated or parts)[0]
    frame = pl.DataFrame({str(at): part for at, part in enumerate(stated)})
    total = pl.sum_horizontal(exact(pl.col(name)) for name in frame.columns)
    is_sum = pl.sum_horizontal(pl.all().is_not_null()) > 1
    return frame.select(pl.when(is_sum).then(written(total)).otherwise(pl.coalesce(pl.all()))).to_series()


def with_total(rows: pl.DataFrame) -> pl.DataFrame:
    """`has_unread_charge` marks a row with a charge that could not be read, whose total is therefore unknown."""
    if not (rows["commission"].count() or rows["other_fees"].count()):
        return rows
    fee, commission, other_fees = map(pl.col, ("fee", "commission", "other_fees"))
    total = pl.lit(added([rows["commission"], rows["other_fees"]]))
    is_known = ~pl.col("has_unread_charge") if "has_unread_charge" in rows else pl.lit(True)
    rest = written(exact(fee) - exact(commission)) if rows["fee"].count() else pl.lit(None)
    return rows.with_columns(fee.fill_null(pl.when(is_known).then(total)), other_fees.fill_null(rest))
