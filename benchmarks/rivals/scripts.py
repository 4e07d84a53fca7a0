"""Two scripts that compare the sides in pandas. Each prints the orders that it flags, and stores nothing.

Both get the same help first: replace chains and venue ids are resolved, repeats dropped, busts and corrections
applied, and unknown ids, orphan corrections and totals above an order's largest size flagged. Both are tuned as a
user in a hurry would tune them: PyArrow reads only the columns that are needed, and ids become whole numbers.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

ORDER_IDS = ["client_order_id", "orig_client_order_id", "venue_order_id"]
TERMS = ["symbol", "side", "currency"]
ORDER_COLUMNS = ["venue", *ORDER_IDS, "qty"]
FILL_COLUMNS = [
    *("venue", "exec_id", "client_order_id", "venue_order_id", *TERMS),
    *("qty", "price", "time", "action", "ref_exec_id"),
]
TYPES = {
    **dict.fromkeys([*ORDER_IDS, "exec_id", "ref_exec_id", "venue", "action", *TERMS], pa.string()),
    **dict.fromkeys(["qty", "price"], pa.float64()),
    "time": pa.timestamp("us", "UTC"),
}
ASSUMED_DISPERSION_SECONDS = 0.05
NONE = -1
# A venue and an order's first id or, for a fill with no order, its exec id.
Flags = set[tuple[str, str]]


def read(folder: Path, kind: str, columns: list[str]) -> pd.DataFrame:
    options = pyarrow.csv.ConvertOptions(include_columns=columns, column_types=TYPES, strings_can_be_null=True)
    return pyarrow.csv.read_csv(folder / f"{kind}.csv", convert_options=options).to_pandas()


def numbered(columns: list[tuple[pd.DataFrame, str]]) -> pd.Index:
    """Puts a number in place of each id, within its venue, and returns the ids in the order of their numbers."""
    numbers, ids = pd.factorize(pd.concat([frame["venue"] + " " + frame[column] for frame, column in columns]))
    ends = np.cumsum([len(frame) for frame, _ in columns])
    for (frame, column), part in zip(columns, np.split(numbers, ends[:-1]), strict=True):
        frame[column] = part
    return ids


def table(size: int, keys: pd.Series, values: pd.Series | np.ndarray) -> np.ndarray:
    """For looking up by number. The first value of a key stands, and NONE gives NONE."""
    found = np.full(size + 1, NONE)
    given = (np.asarray(values) != NONE) & (keys.to_numpy() != NONE)
    found[keys.to_numpy()[given][::-1]] = np.asarray(values)[given][::-1]
    return found


def follow(numbers: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """The start of each one's chain."""
    while ((step := earlier[numbers]) != NONE).any():
        numbers = np.where(step == NONE, numbers, step)
    return numbers


def flag(ids: pd.Series | pd.Index) -> Flags:
    return {tuple(scoped.split(" ")) for scoped in ids.dropna().unique()}


def amended(fills: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    """The fills that stand after repeats, busts and corrections, and the orders that have an orphan correction."""
    size = len(numbered([(fills, "exec_id"), (fills, "ref_exec_id")]))
    fills = fills.drop_duplicates(["exec_id", "qty", "price"], ignore_index=True)
    events = fills[fills.action.notna()]
    row_of = table(size, fills.exec_id, fills.index)
    origins = row_of[follow(events.exec_id.to_numpy(), table(size, events.exec_id, events.ref_exec_id))]
    fills.loc[events.index, "time"] = fills.time.iloc[np.where(origins == NONE, events.index, origins)].array
    orphaned = events.order[row_of[events.ref_exec_id] == NONE]
    return fills[(fills.action != "bust") & ~fills.exec_id.isin(events.ref_exec_id)], orphaned


def prepare(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame, pd.Index, Flags]:
    orders = read(folder, "orders", ORDER_COLUMNS)
    firm, exchange = (read(folder, kind, FILL_COLUMNS) for kind in ("firm", "exchange"))
    ids = numbered([(frame, column) for frame in (orders, firm, exchange) for column in ORDER_IDS if column in frame])
    replaced = table(len(ids), orders.client_order_id, orders.orig_client_order_id)
    orders["order"] = follow(orders.client_order_id.to_numpy(), replaced)
    by_client_id = table(len(ids), orders.client_order_id, orders.order)
    links = pd.concat([frame[["client_order_id", "venue_order_id"]] for frame in (orders, firm)])
    by_venue_id = table(len(ids), links.venue_order_id, by_client_id[links.client_order_id])
    largest = orders.groupby("order").qty.max()
    terms = pd.concat([firm[TERMS], exchange[TERMS]]).groupby(TERMS, dropna=False, sort=False).ngroup().to_numpy()
    firm["terms"], exchange["terms"] = np.split(terms, [len(firm)])
    flags: Flags = set()
    sides = []
    for fills in (firm, exchange):
        named, also_named = by_client_id[fills.client_order_id], by_venue_id[fills.venue_order_id]
        agree = (named == NONE) | (also_named == NONE) | (named == also_named)
        fills["order"] = np.where(agree, np.maximum(named, also_named), NONE)
        strays = fills[fills.order == NONE]
        flags |= flag(strays.venue + " " + strays.exec_id)
        fills, orphaned = amended(fills[fills.order != NONE].drop(columns=TERMS))
        totals = fills.groupby("order").qty.sum()
        flags |= flag(ids[orphaned]) | flag(ids[totals.index[totals > largest.reindex(totals.index) * (1 + 1e-12)]])
        sides.append(fills)
    return sides[0], sides[1], ids, flags


def merge_asof(folder: Path) -> Flags:
    """Looks, from each side, for the nearest fill with the same terms inside the venue's widest window."""
    firm, exchange, ids, flags = prepare(folder)
    dispersions = read(folder, "clock", ["venue", "dispersion"]).groupby("venue").dispersion.max()
    alike = ["order", "terms", "qty", "price"]
    both = pd.concat([firm.assign(is_firm=True), exchange.assign(is_firm=False)])[["venue", "time", "is_firm", *alike]]
    both["twin"] = both.groupby(alike, sort=False).ngroup()
    for venue, fills in both.groupby("venue"):
        fills = fills[["time", "twin", "order", "is_firm"]].sort_values("time")
        sides = [fills[fills.is_firm], fills[~fills.is_firm]]
        resolution = 0.001 if sides[1].time.head(100).dt.microsecond.any() else 1
        window = pd.Timedelta(seconds=3 * dispersions.get(venue, ASSUMED_DISPERSION_SECONDS) + resolution).as_unit("us")
        for left, right in (sides, sides[::-1]):
            paired = right[["time", "twin"]].assign(paired=1)
            pairs = pd.merge_asof(left, paired, on="time", by="twin", tolerance=window, direction="nearest")
            flags |= flag(ids[pairs.order[pairs.paired.isna()].unique()])
    return flags


def order_totals(folder: Path) -> Flags:
    """Has datacompy compare each order's quantity and average price."""
    from datacompy import PandasCompare

    firm, exchange, ids, flags = prepare(folder)
    group, totals = ["order", "terms"], []
    for fills in (firm, exchange):
        total = fills.assign(notional=fills.qty * fills.price).groupby(group)[["qty", "notional"]].sum()
        totals.append(total.assign(average=total.pop("notional") / total.qty).reset_index())
    # Just wide enough for the rounding of the simulated summaries.
    comparison = PandasCompare(*totals, join_columns=group, abs_tol=1e-9, rel_tol={"qty": 1e-12, "average": 3e-8})
    for differing in (comparison.all_mismatch(), comparison.df1_unq_rows, comparison.df2_unq_rows):
        flags |= flag(ids[differing.order.astype(int)])
    return flags


if __name__ == "__main__":
    script = {"merge_asof": merge_asof, "order_totals": order_totals}[sys.argv[1]]
    json.dump(sorted(script(Path(sys.argv[2]))), sys.stdout)
