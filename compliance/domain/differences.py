"""How a day differs from what was signed. Nothing marks a day as changed: it is compared each time that it is shown."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from compliance.domain.log_events import SignOffRequested
from escalation.domain.state import CaseState, Resolution, Status
from journal.domain.time import to_us
from journal.domain.words import counted, price, spaced
from recon.domain.findings import Cause

_NAMED_ROWS = 5
_NOUNS = {"new": "fill", "bust": "bust", "correct": "correction"}
_PLACE_IN_STORE = ("id", "batch_id", "line")


@dataclass(frozen=True)
class Difference:
    sentence: str
    case_id: int | None = None


def in_rows(arrived: pl.DataFrame, withdrawn: pl.DataFrame) -> Iterator[Difference]:
    """Both hold stored fills of the day. A row that was withdrawn and then loaded again, unaltered, is no change."""
    for rows, others, verb in ((arrived, withdrawn, "Arrived"), (withdrawn, arrived, "Withdrawn")):
        for (action,), alike in _without(rows, others).sort("id").group_by("action", maintain_order=True):
            ids = alike.select(pl.coalesce("ref_exec_id", "exec_id")).to_series().drop_nulls()
            names = ids.unique(maintain_order=True)
            listed = ", ".join(names.head(_NAMED_ROWS)) + (" and others" if len(names) > _NAMED_ROWS else "")
            yield Difference(f"{verb}: {counted(alike.height, _NOUNS[action])}" + (f" ({listed})." if listed else "."))


def _without(rows: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    content = [name for name in rows.columns if name not in _PLACE_IN_STORE]
    copy_number = pl.int_range(pl.len()).over(content).alias("copy")
    mine, theirs = rows.with_columns(copy_number), others.with_columns(copy_number)
    return mine.join(theirs, on=[*content, "copy"], how="anti", nulls_equal=True)


def in_exception(signed: SignOffRequested, carried: CaseState | None, now: CaseState) -> Difference | None:
    """`carried` is the exception as it was signed for, if it was. Its shrinking or closing is no change."""
    if now.first_us >= signed.end_us and not carried:
        return None
    if now.status == Status.RESOLVED:
        is_decided = now.resolution not in tuple(Resolution)
        is_new = not carried and to_us(now.raised_at) > signed.covers_us
        if is_new and is_decided and now.first_us >= signed.first_us:
            return Difference(f"Exception {now.id} was raised, and then {spaced(now.resolution or '')}.", now.id)
        return None
    if not carried:
        whose = ", of an earlier day," if now.first_us < signed.first_us else ""
        return Difference(f"Exception {now.id}{whose} is open at {_worth(now)}, and was not carried forward.", now.id)
    if _is_only_revalued(signed, carried, now):
        return None
    if now.value > carried.value:
        return Difference(f"Exception {now.id} has grown from {_worth(carried)} to {_worth(now)}.", now.id)
    if abs(now.cash) > abs(carried.cash) or abs(now.position) > abs(carried.position):
        return Difference(f"Exception {now.id} puts more at risk than when it was carried forward.", now.id)
    if gained := [spaced(cause) for cause in now.causes if cause not in carried.causes]:
        return Difference(f"Exception {now.id} has a new cause: {', '.join(gained)}.", now.id)
    return None


def _is_only_revalued(signed: SignOffRequested, then: CaseState, now: CaseState) -> bool:
    """A position's value moves with its price. The first release knew no multipliers, so the upgrade applied them."""
    same = ("causes", "qty", "position", "firm_fill_ids", "exchange_fill_ids")
    is_upgraded = now.multiplier != then.multiplier and not signed.carried[0].kind
    has_new_measure = is_upgraded or now.causes == [Cause.POSITION]
    return has_new_measure and all(getattr(then, name) == getattr(now, name) for name in same)


def _worth(case: CaseState) -> str:
    return f"{price(case.value)} {case.currency or ''}".rstrip()
